package bobbin.bench;

import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.thirdparty.com.google.common.util.concurrent.SettableFuture;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.resourcemanager.RMFatalEvent;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreFactory;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;

/** Plays the ResourceManager: activates the configured store class as Hadoop does, and receives its events. */
final class Manager implements Closeable {
    private static final long PATIENCE_S = 120;

    final RMStateStore store;
    private final BlockingQueue<Event<?>> events = new LinkedBlockingQueue<>();

    Manager(Configuration conf) throws Exception {
        store = RMStateStoreFactory.getStore(conf);
        store.setResourceManager(new ResourceManager());
        store.init(conf);
        store.setRMDispatcher(new Inbox());
        store.start();
        store.checkVersion();
        store.getAndIncrementEpoch();
    }

    /** Blocks until it is stored, and causes no event. */
    void update(ApplicationStateData app) throws Exception {
        SettableFuture<Object> result = SettableFuture.create();
        store.updateApplicationStateSynchronously(app, false, result);
        result.get(0, TimeUnit.SECONDS);
    }

    Event<?> nextEvent() throws IOException, InterruptedException {
        Event<?> event = events.poll(PATIENCE_S, TimeUnit.SECONDS);
        if (event == null) {
            throw new IOException("the store sent no event for " + PATIENCE_S + " seconds");
        }
        if (event instanceof RMFatalEvent) {
            throw new IOException(((RMFatalEvent) event).getExplanation());
        }
        return event;
    }

    /** Fails if an event is left over: Hadoop reports a failed write in no other way. */
    @Override
    public void close() {
        store.stop();
        Bench.expect("events left over", "[]", events.toString());
    }

    @SuppressWarnings("rawtypes") // Hadoop's interface is raw.
    private final class Inbox implements Dispatcher {
        @Override
        public EventHandler<Event> getEventHandler() {
            return events::add;
        }

        @Override
        public void register(Class<? extends Enum> type, EventHandler handler) {
            throw new UnsupportedOperationException();
        }
    }
}
