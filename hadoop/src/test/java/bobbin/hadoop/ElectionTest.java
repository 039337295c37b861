package bobbin.hadoop;

import static org.apache.hadoop.ha.HAServiceProtocol.HAServiceState.ACTIVE;
import static org.apache.hadoop.ha.HAServiceProtocol.HAServiceState.STANDBY;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.ACCEPTED;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Election of a ResourceManager by the lease of a single server. */
public class ElectionTest {
    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;
    private Manager active;
    private Manager standby;

    @Before
    public void create() throws Exception {
        bobbin = new Bobbin(workspace);
    }

    @Test
    public void aPairOfTheOldestAndNewestReleasesAlwaysFindsOneToBeActive() throws Exception {
        bobbin.serve("--lease", "1000"); // So every change below needs a claim to be given up.
        startThePair();
        ApplicationId app = active.submitAndAwaitAttempt("app", bobbin);
        standby.process.awaitLog("Warmed up");
        assertEquals("the activation reuses the claim, and a warm-up makes none", 1, claims());

        active.standBy();
        awaitSwap();
        assertEquals(2, claims());

        failToRecover();
        failToReadTheQueues();
        active.process.terminate();
        standby.awaitActive().await(app, ACCEPTED);
    }

    @Test
    public void oneOfManyRivalsWinsEachTime() throws Exception {
        bobbin.serve();
        for (int round = 1; round <= 5; round++) {
            Holder gone = session().holder();
            assertTrue(gone.isGone());
            List<Session> rivals = List.of(session(), session(), session(), session());
            List<Future<Boolean>> claims = new ArrayList<>();
            rivals.forEach(rival -> claims.add(Workspace.inBackground(() -> rival.claimAfter(gone))));
            for (Future<Boolean> claim : claims) {
                claim.get();
            }
            assertEquals(round, claims());
            assertFalse(session().holder().isGone());
            rivals.forEach(Session::close);
        }
    }

    @Test
    public void theServersOwnSchedulerKeepsItsClaimWhileItsNodesMayReturn() throws Exception {
        bobbin.serve("--lease", "1");
        workspace.own(new OwnScheduler(bobbin)).registerNode(NodeId.newInstance("node", 1));
        Session rival = session();
        Workspace.await("the lease to run out", () -> rival.holder().leaseLeftMs == 0);
        assertFalse(rival.holder().isGone());
        assertFalse(rival.claimAfter(rival.holder()));

        bobbin.kill();
        bobbin.serve("--lease", "1000");
        assertFalse(bobbin.isHeld());
        assertFalse(rival.holder().isGone());
    }

    @Test
    public void aHolderThatIsCutOffStepsDownLongBeforeTheDeadline() throws Exception {
        Configuration conf = electing(bobbin.serve("--lease", "1").configuration());
        conf.set(Settings.DEADLINE, "1h");
        DrivenStore store = DrivenStore.active(workspace, conf);
        bobbin.server().freeze();
        Future<?> update = Workspace.inBackground(() -> store.updateNow(Fixtures.app(1)).get());
        store.expectFatal(Refusal.Code.UNAVAILABLE);
        assertThrows(Exception.class, update::get);
    }

    @Test
    public void settingsThatRuleElectionOutAreExplained() throws Exception {
        Configuration conf = electing(bobbin.serve().configuration());
        conf.unset(YarnConfiguration.AUTO_FAILOVER_ENABLED);
        assertRefused(conf, "set " + YarnConfiguration.AUTO_FAILOVER_ENABLED + " to false");
        conf.unset(YarnConfiguration.RM_HA_ENABLED);
        assertRefused(conf, "set " + YarnConfiguration.RM_HA_ENABLED + " to true");
        conf.set(Settings.ELECTION, "yes");
        assertRefused(conf, "is yes; write true or false");
    }

    private void startThePair() throws Exception {
        Yarn yarn = new Yarn(workspace, bobbin, Yarn.OLDEST, "rm1", "rm2");
        electing(yarn.site).set(YarnConfiguration.RM_STORE, FallibleStore.class.getName());
        yarn.site.setBoolean(YarnConfiguration.YARN_ACL_ENABLE, true);
        yarn.site.set(YarnConfiguration.YARN_ADMIN_ACL, "somebody-else");
        Manager first = yarn.startResourceManager("rm1");
        Manager second = yarn.upgrade(Yarn.NEWEST).startResourceManager("rm2");
        active = Manager.awaitElected(first, second);
        standby = active == first ? second : first;
    }

    /** The standby wins, fails and gives the claim up, and the other returns. */
    private void failToRecover() throws Exception {
        Path fault = Files.createFile(standby.process.folder().resolve(FallibleStore.FAULT));
        active.standBy();
        standby.process.awaitLog(FallibleStore.FAULT);
        Files.delete(fault);
        awaitEither();
        assertEquals(4, claims());
    }

    /** This failure comes before the store starts, and leaves Hadoop unable to step down when it is later fenced. */
    private void failToReadTheQueues() throws Exception {
        Path file = standby.process.folder().resolve("capacity-scheduler.xml");
        String queues = Files.readString(file);
        Files.writeString(file, queues.replace(">50<", ">70<"));
        active.standBy();
        standby.process.awaitLog("Error on refreshAll");
        Files.writeString(file, queues);
        Workspace.await("the fifth claim to be given up", () -> !bobbin.isHeld() || claims() > 5);

        standby.activate();
        awaitSwap();
        standby.activate();
        awaitSwap();
    }

    private void awaitEither() throws Exception {
        if (Manager.awaitElected(active, standby) == standby) {
            awaitSwap();
        }
    }

    private void awaitSwap() throws InterruptedException {
        Manager former = active;
        active = standby;
        standby = former;
        active.await(ACTIVE);
        standby.await(STANDBY);
    }

    private long claims() throws Exception {
        return session().holder().generation >>> Integer.SIZE;
    }

    private Session session() throws Exception {
        return workspace.own(new Session(new Servers(new Settings(bobbin.configuration()))));
    }

    private static Configuration electing(Configuration conf) {
        conf.setBoolean(YarnConfiguration.RM_HA_ENABLED, true);
        conf.setBoolean(YarnConfiguration.AUTO_FAILOVER_ENABLED, false);
        conf.set(Settings.ELECTION, " True ");
        return conf;
    }

    private void assertRefused(Configuration conf, String expected) {
        String message = assertThrows(RuntimeException.class, () -> DrivenStore.standby(workspace, conf)).getMessage();
        assertTrue(message, message.contains(expected));
    }
}
