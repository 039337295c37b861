package bobbin.hadoop;

import static org.apache.hadoop.ha.HAServiceProtocol.HAServiceState.ACTIVE;
import static org.apache.hadoop.ha.HAServiceProtocol.HAServiceState.STANDBY;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.ACCEPTED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.FINISHED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.RUNNING;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.junit.Rule;
import org.junit.Test;

/** Two ResourceManagers, a NodeManager, a running job and three servers, each a process, with no ZooKeeper. */
public class HostLossTest {
    @Rule
    public final Workspace workspace = new Workspace();
    private final List<String> accepted = new ArrayList<>();
    private Members members;
    private Manager first;
    private Manager second;
    private ApplicationId job;

    @Test
    public void aJobOutlivesLeadersAndResourceManagers() throws Exception {
        startTheJob();
        changeLeaders();
        assertEquals("no ResourceManager has failed over", 1, epoch());
        pauseTheActiveOne();
        loseAHost();

        Files.createFile(workspace.path("finish"));
        ApplicationReport report = first.await(job, FINISHED);
        assertEquals(FinalApplicationStatus.SUCCEEDED, report.getFinalApplicationStatus());
        assertEquals(1, report.getCurrentApplicationAttemptId().getAttemptId());
        assertEquals(accepted, members.leader().ids("apps"));
        assertEquals(3, epoch());
    }

    private void startTheJob() throws Exception {
        members = new Members(workspace, "--lease", "3");
        Yarn yarn = new Yarn(workspace, members.configuration(), Yarn.TESTED, "rm1", "rm2");
        yarn.site.setBoolean(Settings.ELECTION, true);
        Manager rm1 = yarn.startResourceManager("rm1");
        Manager rm2 = yarn.startResourceManager("rm2");
        yarn.startNodeManager();
        first = Manager.awaitElected(rm1, rm2);
        second = first == rm1 ? rm2 : rm1;
        job = first.submit("job", yarn.waitingMaster(workspace.path("finish")));
        first.await(job, RUNNING);
        accepted.add(job.toString());
    }

    private void changeLeaders() throws Exception {
        Bobbin killed = members.leader();
        killed.kill();
        submitTo(first);
        members.restart(killed);

        Bobbin paused = members.leader();
        paused.server().freeze();
        submitTo(first);
        paused.server().signal("CONT");
        members.settle();

        for (Bobbin member : members.all()) {
            member.server().terminate();
            submitTo(first);
            members.restart(member);
        }
    }

    /** It wakes up believing itself active, with a submission waiting in its socket. */
    private void pauseTheActiveOne() throws Exception {
        ApplicationSubmissionContext late = first.identify(Manager.unmanaged("late", 0));
        first.process.freeze();
        Workspace.inBackground(() -> first.client.submitApplication(SubmitApplicationRequest.newInstance(late)));
        second.await(ACTIVE);
        submitTo(second);

        first.process.signal("CONT");
        first.await(STANDBY);
        assertTrue(first.process.log().contains("(FENCED)"));
        assertEquals(accepted, members.leader().ids("apps"));
        second.await(job, RUNNING);
    }

    private void loseAHost() throws Exception {
        Bobbin leader = members.leader();
        second.process.close();
        leader.kill();
        first.await(ACTIVE);
        first.await(job, RUNNING);
        submitTo(first);
    }

    private void submitTo(Manager manager) throws Exception {
        ApplicationId id = manager.submitUnmanaged("app");
        manager.await(id, ACCEPTED);
        accepted.add(id.toString());
    }

    /** Each activation raises it. */
    private long epoch() throws Exception {
        return members.leader().get("epoch").get("epoch").asLong();
    }
}
