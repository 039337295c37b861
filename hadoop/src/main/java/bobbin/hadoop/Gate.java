package bobbin.hadoop;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.resourcemanager.RMFatalEvent;
import org.apache.hadoop.yarn.server.resourcemanager.RMFatalEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands between RMStateStore and the ResourceManager's dispatcher. RMStateStore announces a write as saved when the
 * method that issued it returns; the gate holds each such event, in order, until that is true.
 */
@SuppressWarnings({"rawtypes", "unchecked"}) // Hadoop's Dispatcher is declared with raw types.
final class Gate implements Dispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(Gate.class);

    private static final class Held {
        private final Write write;
        private final Event event;

        Held(Write write, Event event) {
            this.write = write;
            this.event = event;
        }

        Event outcome() {
            if (write.refusal() == null) {
                return event;
            }
            return new RMAppEvent(((RMAppEvent) event).getApplicationId(), RMAppEventType.APP_SAVE_FAILED,
                write.refusal().getMessage());
        }
    }

    private final ThreadLocal<Write> issued = new ThreadLocal<>();
    private final Queue<Held> held = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean releasing = new AtomicBoolean();
    /** After a failure nothing more is announced as saved. */
    private final AtomicBoolean shut = new AtomicBoolean();
    /** Null under Hadoop's maintenance flags. */
    private volatile Dispatcher target;

    void leadTo(Dispatcher dispatcher) {
        target = dispatcher;
    }

    /** The next "saved" event from this thread is about this write. */
    void expectEventFor(Write write) {
        issued.set(write);
    }

    /** Passes on the events that are due. One thread does so at a time, and no other waits for it. */
    void release() {
        while (isNextDue() && releasing.compareAndSet(false, true)) {
            while (isNextDue()) {
                deliver(held.remove().outcome());
            }
            releasing.set(false);
        }
    }

    @Override
    public EventHandler<Event> getEventHandler() {
        return this::accept;
    }

    @Override
    public void register(Class<? extends Enum> eventType, EventHandler handler) {
        target.register(eventType, handler);
    }

    private void accept(Event event) {
        if (event instanceof RMFatalEvent) {
            stopResourceManager((RMFatalEvent) event);
        } else if (event.getType() == RMAppEventType.APP_SAVE_FAILED) {
            deliver(event); // The app was too large to be issued at all.
        } else {
            held.add(new Held(issued.get(), event));
            release(); // The reply may have come first.
        }
    }

    /** Without HA, Hadoop ignores STATE_STORE_OP_FAILED unless told to fail fast. It never ignores being fenced. */
    private void stopResourceManager(RMFatalEvent event) {
        if (shut.compareAndSet(false, true)) {
            deliver(new RMFatalEvent(RMFatalEventType.STATE_STORE_FENCED, event.getExplanation()));
        }
    }

    private boolean isNextDue() {
        Held next = held.peek();
        return next != null && next.write.isSettled() && !shut.get();
    }

    private void deliver(Event event) {
        try {
            if (target != null) {
                target.getEventHandler().handle(event);
            }
        } catch (RuntimeException | Error e) {
            LOG.error("The ResourceManager's dispatcher rejected {}", event, e);
        }
    }
}
