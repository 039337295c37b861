package bobbin.bench;

import java.util.List;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;

/** Takes apps through their six writes. As in a ResourceManager, each app waits for its event before it goes on. */
final class Traffic {
    /** The one app that is left in the store afterwards. */
    static final int CLOSING_APP = 0;
    private static final int APPS_AT_ONCE = 1000;
    private static final List<Enum<?>> EVENTS = List.of(RMAppEventType.APP_NEW_SAVED,
        RMAppAttemptEventType.ATTEMPT_NEW_SAVED, RMAppAttemptEventType.ATTEMPT_UPDATE_SAVED,
        RMAppEventType.APP_UPDATE_SAVED);

    private final Manager manager;
    private final RMStateStore store;
    private final int first;
    private final List<Life> lives;
    private final Life closing;
    private final int[] eventsSeen;
    private int submitted;

    Traffic(Manager manager, int first, int apps) {
        this.manager = manager;
        this.first = first;
        store = manager.store;
        lives = Life.range(first, apps);
        closing = Life.range(CLOSING_APP, 1).get(0);
        eventsSeen = new int[apps];
    }

    void run() throws Exception {
        run(() -> { });
    }

    /** A removal has no event, so one more write follows the last. Its event shows that all before it are done. */
    void run(Bench.Work halfway) throws Exception {
        for (int i = 0; i < APPS_AT_ONCE; i++) {
            submitNext();
        }
        int events = lives.size() * EVENTS.size();
        handleEvents(events / 2);
        halfway.run();
        handleEvents(events - events / 2);
        store.updateApplicationState(closing.finished);
        Bench.expect("closing event", closing.app.id, appOf(manager.nextEvent()));
    }

    void expectAllRemoved() throws Exception {
        Bench.expect("apps left", Set.of(closing.app.id), store.loadState().getApplicationState().keySet());
    }

    private void handleEvents(int count) throws Exception {
        for (int i = 0; i < count; i++) {
            handle(manager.nextEvent());
        }
    }

    private void submitNext() {
        if (submitted < lives.size()) {
            store.storeNewApplication(lives.get(submitted++).rmApp);
        }
    }

    private void handle(Event<?> event) {
        int index = appOf(event).getId() - first;
        Enum<?> type = event.getType();
        Bench.expect("event", EVENTS.get(eventsSeen[index]++), type);
        Life life = lives.get(index);
        if (type == RMAppEventType.APP_NEW_SAVED) {
            store.storeNewApplicationAttempt(life.rmAttempt);
        } else if (type == RMAppAttemptEventType.ATTEMPT_NEW_SAVED) {
            store.updateApplicationState(life.launched, false);
            store.updateApplicationAttemptState(life.finishedAttempt);
        } else if (type == RMAppAttemptEventType.ATTEMPT_UPDATE_SAVED) {
            store.updateApplicationState(life.finished);
        } else {
            store.removeApplication(life.rmApp);
            submitNext();
        }
    }

    private static ApplicationId appOf(Event<?> event) {
        return event instanceof RMAppEvent ? ((RMAppEvent) event).getApplicationId()
            : ((RMAppAttemptEvent) event).getApplicationAttemptId().getApplicationId();
    }
}
