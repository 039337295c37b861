package bobbin.hadoop;

import static bobbin.hadoop.Fixtures.app;
import static bobbin.hadoop.Fixtures.appId;
import static bobbin.hadoop.Fixtures.token;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType.APP_NEW_SAVED;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMStateStoreState;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Who holds the store, and what becomes of the one who held it before. */
public class FencingTest {
    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;
    private Relay relay;
    private Configuration conf;

    @Before
    public void serve() throws Exception {
        bobbin = new Bobbin(workspace).serve("--lease", "2");
        relay = workspace.own(new Relay(bobbin));
        conf = bobbin.configuration();
        conf.set(Settings.URL, relay.url());
        conf.setBoolean(YarnConfiguration.RM_HA_ENABLED, true);
        conf.set(YarnConfiguration.RM_HA_ID, "rm1");
    }

    @Test
    public void theFirstOperationClaimsUnderTheResourceManagersName() throws Exception {
        DrivenStore store = DrivenStore.standby(workspace, conf);
        store.start();
        assertEquals(0, relay.connections());

        store.checkVersion();
        String holder = bobbin.status().get("holder").get("name").asText();
        assertTrue(holder, holder.matches("ResourceManager rm1 " + ProcessHandle.current().pid() + "@.+"));
    }

    @Test
    public void aStandbyNeverClaimsEvenIfAskedToWrite() throws Exception {
        DrivenStore standby = DrivenStore.standby(workspace, conf);
        standby.storeRMDelegationToken(token(1), 0L);
        assertThrows(ExecutionException.class, standby.updateNow(app(1))::get);
        assertEquals(RMStateStoreState.ACTIVE, standby.getRMStateStoreState());
        standby.stop();
        assertEquals(0, relay.connections());
    }

    @Test
    public void anIdleHolderLearnsWithinSecondsThatItIsFenced() throws Exception {
        DrivenStore old = DrivenStore.active(workspace, conf);
        rival();
        long start = System.nanoTime();
        old.expectFatal(Refusal.Code.FENCED);
        assertTrue(System.nanoTime() - start < TimeUnit.SECONDS.toNanos(3));

        Workspace.await("the fenced state", () -> old.getRMStateStoreState() == RMStateStoreState.FENCED);
        assertThrows(ExecutionException.class, () -> old.updateNow(app(1)).get(0, TimeUnit.SECONDS));
    }

    @Test
    public void writesOvertakenByARivalAreRefusedAndNeverAnnounced() throws Exception {
        DrivenStore old = DrivenStore.active(workspace, conf);
        relay.answers().clear();
        relay.delayWrites();
        old.queueNew(app(1));
        relay.awaitDelayedWrite();
        old.queueNew(app(2));
        rival();
        relay.letWritesPass();

        old.expectFatal(Refusal.Code.FENCED);
        old.expectNothing();
        Workspace.await("the refusal", () -> relay.answers().equals(List.of(Refusal.Code.FENCED)));
        assertEquals(List.of(), bobbin.ids("apps"));
    }

    @Test
    public void fencingFreesACallerWhoWaitsWithHadoopsLock() throws Exception {
        DrivenStore old = DrivenStore.active(workspace, conf);
        relay.delayWrites();
        old.queueNew(app(1));
        relay.awaitDelayedWrite();
        Future<?> update = Workspace.inBackground(() -> old.updateNow(app(1)).get());
        old.expectNothing();

        rival();
        assertThrows(ExecutionException.class, () -> update.get(5, TimeUnit.SECONDS));
        old.expectFatal(Refusal.Code.FENCED);
        relay.letWritesPass();
    }

    @Test
    public void withoutHighAvailabilityFencingIsStillFatalAndBlocksNoOne() throws Exception {
        DrivenStore old = DrivenStore.active(workspace, bobbin.configuration());
        rival();
        old.queueNew(app(1));
        old.expectFatal(Refusal.Code.FENCED);

        old.queueNew(app(2));
        assertThrows(ExecutionException.class, () -> old.updateNow(app(3)).get(0, TimeUnit.SECONDS));
        old.expectNothing();
        assertEquals(List.of(), bobbin.ids("apps"));
    }

    @Test
    public void theLeaseStaysLiveBehindASlowWrite() throws Exception {
        DrivenStore store = DrivenStore.active(workspace, conf);
        relay.delayWrites();
        store.queueNew(app(1));
        relay.awaitDelayedWrite();
        Thread.sleep(3000); // Longer than the lease.
        assertTrue(bobbin.isHeld());

        relay.letWritesPass();
        store.expect(APP_NEW_SAVED, 1);
    }

    @Test
    public void maintenanceIsRefusedUntilTheHolderCloses() throws Exception {
        DrivenStore holder = DrivenStore.active(workspace, conf);
        DrivenStore tool = DrivenStore.standby(workspace, bobbin.configuration());
        tool.start();
        assertEquals(Refusal.Code.HELD, assertThrows(Refusal.class, tool::deleteStore).code);
        holder.queueNew(app(1));
        holder.expect(APP_NEW_SAVED, 1);

        holder.stop();
        tool.removeApplication(appId(1));
        assertEquals(List.of(), bobbin.ids("apps"));
        assertFalse(bobbin.isHeld());
    }

    private void rival() throws Exception {
        DrivenStore.active(workspace, bobbin.configuration());
    }
}
