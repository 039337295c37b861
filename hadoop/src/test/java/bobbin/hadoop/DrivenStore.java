package bobbin.hadoop;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.thirdparty.com.google.common.util.concurrent.SettableFuture;
import org.apache.hadoop.yarn.event.AsyncDispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.resourcemanager.RMFatalEvent;
import org.apache.hadoop.yarn.server.resourcemanager.RMFatalEventType;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreEvent;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationAttemptStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.mockito.Mockito;

/** The class under test, with a test in the ResourceManager's place: it queues writes and reads the events. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class DrivenStore extends BobbinRMStateStore {
    private static final long EVENT_SECONDS = 30;
    private static final long QUIET_MS = 300;

    private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
    private final AtomicInteger issued = new AtomicInteger();

    /** As a standby holds it: initialised but not started. */
    static DrivenStore standby(Workspace workspace, Configuration conf) {
        DrivenStore store = workspace.own(new DrivenStore());
        store.init(conf);
        store.sendEventsTo(store.events::add);
        return store;
    }

    static DrivenStore active(Workspace workspace, Configuration conf) throws Exception {
        DrivenStore store = standby(workspace, conf);
        store.start();
        store.checkVersion();
        return store;
    }

    void sendEventsTo(EventHandler<Event> handler) {
        setRMDispatcher(new AsyncDispatcher() {
            @Override
            public EventHandler<Event> getEventHandler() {
                return handler;
            }
        });
    }

    @Override
    protected void handleStoreEvent(RMStateStoreEvent event) {
        super.handleStoreEvent(event);
        issued.incrementAndGet();
    }

    /** How many operations have left Hadoop's queue and returned. */
    int issued() {
        return issued.get();
    }

    void awaitIssued(int count) throws InterruptedException {
        Workspace.await(count + " operations to be issued", () -> issued() >= count);
    }

    void queueNew(ApplicationStateData app) {
        getRMStateStoreEventHandler().handle(new RMStateStoreAppEvent(app));
    }

    void queueNew(ApplicationAttemptStateData attempt) {
        getRMStateStoreEventHandler().handle(new RMStateStoreAppAttemptEvent(attempt));
    }

    void queueRemoval(ApplicationStateData app) {
        RMApp live = Mockito.mock(RMApp.class);
        Mockito.when(live.getApplicationSubmissionContext()).thenReturn(app.getApplicationSubmissionContext());
        Mockito.when(live.getUser()).thenReturn(app.getUser());
        removeApplication(live);
    }

    SettableFuture<Object> updateNow(ApplicationStateData app) {
        SettableFuture<Object> result = SettableFuture.create();
        updateApplicationStateSynchronously(app, false, result);
        return result;
    }

    /** Asserts what the next event is, and returns its diagnostics. */
    String expect(Enum<?> type, int app) throws InterruptedException {
        Event event = next(type);
        if (event instanceof RMAppAttemptEvent attemptEvent) {
            assertEquals(Fixtures.attemptId(app), attemptEvent.getApplicationAttemptId());
            return attemptEvent.getDiagnosticMsg();
        }
        assertEquals(Fixtures.appId(app), ((RMAppEvent) event).getApplicationId());
        return ((RMAppEvent) event).getDiagnosticMsg();
    }

    /** Asserts that the next event is the one that no ResourceManager ignores. */
    void expectFatal(Refusal.Code cause) throws InterruptedException {
        String explanation = ((RMFatalEvent) next(RMFatalEventType.STATE_STORE_FENCED)).getExplanation();
        assertTrue(explanation, explanation.contains("(" + cause + ")"));
    }

    void expectNothing() throws InterruptedException {
        assertNull(events.poll(QUIET_MS, TimeUnit.MILLISECONDS));
    }

    Event next(Enum<?> type) throws InterruptedException {
        Event event = events.poll(EVENT_SECONDS, TimeUnit.SECONDS);
        assertNotNull("no " + type, event);
        assertEquals(event.toString(), type, event.getType());
        return event;
    }
}
