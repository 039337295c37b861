package bobbin.differential;

import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;

/** A ResourceManager's queue of events, without its thread. */
@SuppressWarnings({"rawtypes", "unchecked"}) // Hadoop's interface is raw.
public final class Events implements Dispatcher {
    private final Map<Class<?>, EventHandler> handlers = new HashMap<>();
    private final Queue<Event> waiting = new ConcurrentLinkedQueue<>(); // A real store has a thread.

    @Override
    public EventHandler<Event> getEventHandler() {
        return waiting::add;
    }

    @Override
    public void register(Class<? extends Enum> type, EventHandler handler) {
        handlers.put(type, handler);
    }

    /** Null if there is none. */
    Event<?> next() {
        return waiting.poll();
    }

    void handle(Event<?> event) {
        handlers.get(event.getType().getDeclaringClass()).handle(event);
    }

    public void drain() {
        while (!waiting.isEmpty()) {
            handle(next());
        }
    }

    public void discard() {
        waiting.clear();
    }
}
