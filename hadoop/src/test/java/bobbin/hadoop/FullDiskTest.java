package bobbin.hadoop;

import static org.apache.hadoop.yarn.api.records.YarnApplicationState.ACCEPTED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.FAILED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.FINISHED;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.junit.Rule;
import org.junit.Test;

/** A real pair of ResourceManagers on a server whose file system fills up. */
public class FullDiskTest {
    private static final String[] RESERVE = {"--reserve", "4M"};
    private static final int APP_BYTES = 256 << 10;

    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;

    @Test
    public void onlyNewAppsAreRefusedAndOnlyUntilThereIsRoom() throws Exception {
        SmallDisk disk = new SmallDisk(workspace);
        bobbin = new Bobbin(workspace, disk).serve(RESERVE);
        Yarn yarn = new Yarn(workspace, bobbin, Yarn.TESTED, "rm1", "rm2");
        yarn.site.setInt(YarnConfiguration.RM_STATE_STORE_MAX_COMPLETED_APPLICATIONS, 1);
        Manager first = yarn.startResourceManager("rm1");
        Manager second = yarn.startResourceManager("rm2");
        first.activate();
        ApplicationId early = first.submitAndAwaitAttempt("early", bobbin);
        ApplicationId middle = first.submitAndAwaitAttempt("middle", bobbin);
        ApplicationId late = first.submitAndAwaitAttempt("late", bobbin);

        Path filler = disk.fill();
        submitUntilRefused(first);
        assertTrue(bobbin.status().at("/alarms/0").asText().contains("is full"));
        finish(first, early);
        finish(first, middle);
        awaitRemoval(early);

        bobbin.kill();
        bobbin.serve(RESERVE);
        second.activate();
        first.await(HAServiceState.STANDBY);
        second.await(middle, FINISHED);
        finish(second, late);
        awaitRemoval(middle);
        submitUntilRefused(second);

        Files.delete(filler);
        ApplicationReport admitted = submit(second);
        assertEquals(admitted.getDiagnostics(), ACCEPTED, admitted.getYarnApplicationState());
        assertTrue(isStored(admitted.getApplicationId()));
        Workspace.await("the alarm to clear", () -> bobbin.status().get("alarms").isEmpty());
        bobbin.run("verify");
    }

    /** The store's file has some room left inside it when the disk has none. */
    private void submitUntilRefused(Manager manager) throws Exception {
        ApplicationReport report = submit(manager);
        while (report.getYarnApplicationState() == ACCEPTED) {
            report = submit(manager);
        }
        assertTrue(report.getDiagnostics(), report.getDiagnostics().contains("the disk is full"));
        assertFalse(isStored(report.getApplicationId()));
    }

    private static ApplicationReport submit(Manager manager) throws Exception {
        ApplicationId id = manager.submitUnmanaged("large", APP_BYTES);
        Workspace.await(id + " to be saved or refused",
            () -> Set.of(ACCEPTED, FAILED).contains(manager.report(id).getYarnApplicationState()));
        return manager.report(id);
    }

    private void finish(Manager manager, ApplicationId id) throws Exception {
        manager.finishUnmanaged(id);
        assertEquals("RMAPP_FINISHED", bobbin.get(id).get("application_state").asText());
    }

    private void awaitRemoval(ApplicationId id) throws Exception {
        Workspace.await("the removal of " + id, () -> !isStored(id));
    }

    private boolean isStored(ApplicationId id) throws Exception {
        return bobbin.ids("apps").contains(id.toString());
    }
}
