package bobbin.hadoop;

import static org.apache.hadoop.yarn.api.records.YarnApplicationState.ACCEPTED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.FAILED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.KILLED;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotEquals;
import static org.junit.Assert.assertTrue;

import java.util.List;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** A real ResourceManager with high availability and fail-fast both off. */
public class ResourceManagerTest {
    private static final String FORMAT = "-format-state-store";
    private static final String REMOVE = "-remove-application-from-state-store";

    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;

    @Before
    public void serve() throws Exception {
        bobbin = new Bobbin(workspace).serve("--quota", "1M");
    }

    @Test
    public void theOldestReleaseRecovers() throws Exception {
        storesAndRecovers(Yarn.OLDEST);
    }

    @Test
    public void theNewestReleaseRecovers() throws Exception {
        storesAndRecovers(Yarn.NEWEST);
    }

    @Test
    public void theMaintenanceFlagsWorkOnlyOnceItHasStopped() throws Exception {
        Yarn yarn = new Yarn(workspace, bobbin, Yarn.TESTED);
        Manager manager = yarn.startResourceManager(null).awaitActive();
        String first = manager.submitAndAwaitAttempt("first", bobbin).toString();
        assertRefusedInFavourOf(manager, yarn.runResourceManagerWith(FORMAT));
        assertRefusedInFavourOf(manager, yarn.runResourceManagerWith(REMOVE, first));
        String second = manager.submitAndAwaitAttempt("second", bobbin).toString();
        assertEquals(List.of(first, second), bobbin.ids("apps"));

        manager.process.terminate();
        assertEquals(0, yarn.runResourceManagerWith(REMOVE, first).awaitExit());
        assertEquals(List.of(second), bobbin.ids("apps"));
        assertEquals(1, bobbin.ids("attempts").size());
        assertEquals(0, yarn.runResourceManagerWith(FORMAT).awaitExit());
        bobbin.status().get("records").forEach(count -> assertEquals(0, count.asInt()));
        assertFalse(bobbin.isHeld());
    }

    @Test
    public void itOutlivesRefusedAppsButExitsWhenFenced() throws Exception {
        Manager manager = new Yarn(workspace, bobbin, Yarn.TESTED).startResourceManager(null).awaitActive();
        assertSubmissionFails(manager, 32 * Fixtures.MIB, "over the limit");
        assertSubmissionFails(manager, 2 * Fixtures.MIB, "(FULL)");
        ApplicationId small = manager.submitAndAwaitAttempt("small", bobbin);
        assertEquals(List.of(small.toString()), bobbin.ids("apps"));

        DrivenStore.active(workspace, bobbin.configuration());
        assertEquals(1, manager.process.awaitExit());
        assertTrue(manager.process.log().contains("(FENCED)"));
    }

    @Test
    public void itOutlivesItsOwnPauseButExitsWhenAWriteMissesTheDeadline() throws Exception {
        Yarn yarn = new Yarn(workspace, bobbin, Yarn.TESTED);
        yarn.site.set(Settings.DEADLINE, "4s");
        Manager manager = yarn.startResourceManager(null).awaitActive();
        bobbin.kill();
        ApplicationId waiting = manager.submitUnmanaged("waiting");
        manager.process.freeze();
        Thread.sleep(5000); // Longer than the deadline.
        bobbin.serve();
        manager.process.signal("CONT");
        manager.await(waiting, ACCEPTED);

        bobbin.kill();
        manager.submitUnmanaged("lost");
        assertEquals(1, manager.process.awaitExit());
        assertTrue(manager.process.log().contains("(UNAVAILABLE)"));
    }

    private void storesAndRecovers(String release) throws Exception {
        Yarn yarn = new Yarn(workspace, bobbin, release);
        Manager before = yarn.startResourceManager(null).awaitActive();
        assertTrue(before.process.log().contains("version = " + release));
        ApplicationId live = before.submitAndAwaitAttempt("live", bobbin);
        ApplicationId killed = before.submitAndAwaitAttempt("killed", bobbin);
        before.kill(killed);
        before.process.close();

        Manager after = yarn.startResourceManager(null).awaitActive();
        ApplicationReport report = after.await(live, ACCEPTED);
        assertEquals("live", report.getName());
        assertEquals(1, report.getCurrentApplicationAttemptId().getAttemptId());
        assertEquals("killed", after.await(killed, KILLED).getName());
    }

    private static void assertRefusedInFavourOf(Manager manager, Child flag) throws Exception {
        assertNotEquals(0, flag.awaitExit());
        String holder = "ResourceManager " + manager.process.pid() + "@";
        assertTrue(flag.log().lines().anyMatch(line -> line.contains("(HELD)") && line.contains(holder)));
    }

    private static void assertSubmissionFails(Manager manager, int size, String reason) throws Exception {
        String diagnostics = manager.await(manager.submit("large", Fixtures.padded(0, size)), FAILED).getDiagnostics();
        assertTrue(diagnostics, diagnostics.contains(reason));
    }
}
