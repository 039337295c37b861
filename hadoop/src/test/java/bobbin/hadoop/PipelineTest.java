package bobbin.hadoop;

import static bobbin.hadoop.Fixtures.MIB;
import static bobbin.hadoop.Fixtures.app;
import static bobbin.hadoop.Fixtures.appId;
import static bobbin.hadoop.Fixtures.attempt;
import static bobbin.hadoop.Fixtures.attemptId;
import static bobbin.hadoop.Fixtures.token;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType.APP_NEW_SAVED;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType.APP_UPDATE_SAVED;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType.ATTEMPT_NEW_SAVED;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType.ATTEMPT_UPDATE_SAVED;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMDTSecretManagerState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Writes are batched, yet the ResourceManager sees what it would if each had blocked. */
public class PipelineTest {
    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;
    private Relay relay;
    private DrivenStore store;

    @Before
    public void connect() throws Exception {
        bobbin = new Bobbin(workspace).serve();
        relay = workspace.own(new Relay(bobbin));
        Configuration conf = bobbin.configuration();
        conf.set(Settings.URL, relay.url());
        store = DrivenStore.active(workspace, conf);
        relay.answers().clear();
    }

    @Test
    public void noEventComesBeforeItsWriteIsDurable() throws Exception {
        relay.delayWrites();
        store.queueNew(app(1));
        store.queueNew(attempt(1));
        store.updateApplicationAttemptState(attempt(1));
        store.updateApplicationState(app(1), false);
        store.updateApplicationState(app(1, 10));
        store.awaitIssued(5);
        store.expectNothing();

        relay.letWritesPass();
        store.expect(APP_NEW_SAVED, 1);
        store.expect(ATTEMPT_NEW_SAVED, 1);
        store.expect(ATTEMPT_UPDATE_SAVED, 1);
        store.expect(APP_UPDATE_SAVED, 1);
        bobbin.kill();
        assertArrayEquals(app(1, 10).getProto().toByteArray(), bobbin.raw(appId(1)));
        assertArrayEquals(attempt(1).getProto().toByteArray(), bobbin.raw(attemptId(1)));
        store.expectNothing();
    }

    @Test
    public void writesGatherWhileOneIsInFlight() throws Exception {
        relay.delayWrites();
        store.queueNew(app(0));
        relay.awaitDelayedWrite();
        for (int number = 1; number < 500; number++) {
            store.queueNew(app(number));
        }
        store.awaitIssued(500);
        relay.letWritesPass();
        for (int number = 0; number < 500; number++) {
            store.expect(APP_NEW_SAVED, number);
        }
        assertEquals(2, relay.answers().size());
    }

    @Test
    public void eventsKeepTheirOrderWhileOtherThreadsBlock() throws Exception {
        Future<?> tokens = Workspace.inBackground(() -> {
            for (int sequence = 1; sequence <= 300; sequence++) {
                store.storeRMDelegationToken(token(sequence), 0L);
            }
            return null;
        });
        for (int number = 0; number < 5000; number++) {
            store.queueNew(app(number));
            store.queueNew(attempt(number));
            store.updateApplicationState(app(number, 1));
        }
        for (int number = 0; number < 5000; number++) {
            store.expect(APP_NEW_SAVED, number);
            store.expect(ATTEMPT_NEW_SAVED, number);
            store.expect(APP_UPDATE_SAVED, number);
        }
        tokens.get();
        store.expectNothing();
        assertEquals(300, bobbin.ids("tokens").size());
        store.loadState().getApplicationState()
            .forEach((id, app) -> assertEquals(app(id.getId(), 1).getProto(), app.getProto()));
    }

    @Test
    public void aBlockingUpdateWaitsAndLandsAfterTheQueuedWrites() throws Exception {
        relay.delayWrites();
        store.queueNew(app(1));
        store.queueNew(attempt(1));
        store.queueRemoval(app(1));
        store.queueNew(app(1, 5));
        store.awaitIssued(4);
        Future<?> update = Workspace.inBackground(() -> store.updateNow(app(1, 9)).get());
        assertThrows(TimeoutException.class, () -> update.get(300, TimeUnit.MILLISECONDS));

        relay.letWritesPass();
        update.get();
        assertArrayEquals(app(1, 9).getProto().toByteArray(), bobbin.raw(appId(1)));
        assertEquals(List.of(), bobbin.ids("attempts"));
    }

    @Test
    public void aLostReplyChangesNothingTwice() throws Exception {
        relay.loseNextWriteReply();
        assertEquals(0, store.getAndIncrementEpoch());
        assertEquals(1, store.getAndIncrementEpoch());
        relay.loseNextWriteReply();
        store.queueNew(app(1));
        store.expect(APP_NEW_SAVED, 1);
        store.expectNothing();
        assertEquals(5, relay.answers().size());
    }

    @Test
    public void aRecordIsStoredAsItWasWhenIssued() throws Exception {
        relay.delayWrites();
        store.queueNew(app(1));
        relay.awaitDelayedWrite();
        ApplicationStateData live = app(2);
        store.queueNew(live);
        store.awaitIssued(2);
        live.getApplicationSubmissionContext().setQueue("changed");

        relay.letWritesPass();
        store.expect(APP_NEW_SAVED, 1);
        store.expect(APP_NEW_SAVED, 2);
        assertArrayEquals(app(2).getProto().toByteArray(), bobbin.raw(appId(2)));
    }

    @Test
    public void aStalledServerHoldsUpTheQueueInsteadOfFillingMemory() throws Exception {
        relay.delayWrites();
        for (int number = 0; number < 20; number++) {
            store.queueNew(app(number, MIB));
        }
        store.awaitIssued(2);
        store.expectNothing();
        assertEquals(2, store.issued());

        relay.letWritesPass();
        for (int number = 0; number < 20; number++) {
            store.expect(APP_NEW_SAVED, number);
        }
    }

    @Test
    public void anInterruptEndsABlockedWrite() throws Exception {
        relay.delayWrites();
        CompletableFuture<Exception> outcome = new CompletableFuture<>();
        Future<?> write = Workspace.inBackground(() -> outcome.complete(
            assertThrows(Exception.class, () -> store.updateApplicationStateInternal(appId(1), app(1)))));
        relay.awaitDelayedWrite();
        write.cancel(true);
        assertEquals(InterruptedException.class, outcome.get(5, TimeUnit.SECONDS).getClass());
    }

    @Test
    public void closingWaitsForWritesInFlight() throws Exception {
        relay.delayWrites();
        store.queueNew(app(1));
        store.queueNew(app(2));
        Future<?> closing = CompletableFuture.runAsync(store::stop);
        assertThrows(TimeoutException.class, () -> closing.get(1500, TimeUnit.MILLISECONDS));

        relay.letWritesPass();
        closing.get();
        assertEquals(2, bobbin.ids("apps").size());
        assertFalse(bobbin.isHeld());
    }

    @Test
    public void aDispatcherThatThrowsOrIsMissingStopsNothing() throws Exception {
        AtomicInteger offered = new AtomicInteger();
        store.sendEventsTo(event -> {
            offered.incrementAndGet();
            throw new AssertionError("rejected");
        });
        store.queueNew(app(1));
        store.queueNew(app(2));
        Workspace.await("both events", () -> offered.get() == 2);

        store.setRMDispatcher(null);
        store.queueNew(app(3));
        store.awaitIssued(3);
        store.updateNow(app(4)).get();
        assertEquals(4, bobbin.ids("apps").size());
    }

    @Test
    public void onlyANewTokenMovesTheSequenceNumberAndInTheSameRequest() throws Exception {
        store.storeRMDelegationToken(token(7), 1L);
        store.storeRMDelegationToken(token(8), 1L);
        store.updateRMDelegationToken(token(7), 2L);
        store.removeRMDelegationToken(token(8));
        assertEquals(4, relay.answers().size());

        RMDTSecretManagerState tokens = store.loadState().getRMDTSecretManagerState();
        assertEquals(Map.of(token(7), 2L), tokens.getTokenState());
        assertTrue(tokens.getMasterKeyState().isEmpty());
        assertEquals(8, tokens.getDTSequenceNumber());
    }
}
