package bobbin.differential;

import cluster.Calls.Call;
import cluster.Calls.QueueState;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import yarn.Reports.YarnApplicationState;

/** Counts the steps in which each thing of interest really happened. */
final class Coverage {
    private static final List<Event> EVENTS = List.of(
        new Event("container placed", step -> step.appeared(container -> !container.isReserved())),
        new Event("container with a custom type", step -> step.appeared(c -> c.size().hasCustomTypes())),
        new Event("container on the exclusive partition", step -> step.grew("gpu")),
        new Event("container on the non-exclusive partition", step -> step.grew("ssd")),
        new Event("container completed", step -> step.call().hasHeartbeat() && step.vanished(c -> !c.isReserved())),
        new Event("container released", step -> step.call().hasAllocate() && step.vanished(c -> true)),
        new Event("container kept for the next attempt",
            step -> step.call().hasRegisterMaster() && !step.moment.outcome().granted().isEmpty()),
        new Event("reservation made", step -> step.appeared(State.Container::isReserved)),
        new Event("reservation met", Transition::metReservation),
        new Event("reservation given up for another node", step -> step.call().hasHeartbeat()
            && step.appeared(c -> true) && step.vanished(c -> c.isReserved() && !c.host().equals(step.host()))),
        new Event("reservation no longer wanted", step -> step.call().hasHeartbeat()
            && step.vanished(c -> c.isReserved() && c.host().equals(step.host()))),
        new Event("ask refused", step -> step.call().hasAllocate() && step.moment.outcome().refused()),
        new Event("app refused", step -> step.call().hasSubmit() && step.moment.outcome().refused()),
        rejection("the cluster is full", "Maximum system application limit"),
        rejection("its queue is full", "applications, cannot accept"),
        rejection("its user has too many", "applications from user"),
        rejection("its queue is stopped", "is STOPPED"),
        rejection("its queue is unknown", "unknown queue"),
        rejection("its queue is a parent", "non-leaf queue"),
        wait("the queue's AM limit", "Queue's AM resource limit exceeded"),
        wait("the user's AM limit", "User's AM resource limit exceeded"),
        new Event("app finished", step -> step.reached(YarnApplicationState.FINISHED)),
        new Event("app killed", step -> step.reached(YarnApplicationState.KILLED)),
        new Event("app out of attempts", step -> step.reached(YarnApplicationState.FAILED)),
        new Event("app retried", step -> step.changed((old, app) -> app.attempt() > old.attempt())),
        new Event("app moved", step -> step.changed((old, app) -> app.isLive() && !app.queue().equals(old.queue()))),
        new Event("app reprioritised", step -> step.changed((old, app) -> app.priority() > old.priority())),
        new Event("move refused", step -> step.call().hasMove() && step.moment.outcome().refused()),
        new Event("queue began to drain", step -> step.turned(QueueState.QUEUE_RUNNING, QueueState.QUEUE_DRAINING)),
        new Event("queue drained", step -> step.turned(QueueState.QUEUE_DRAINING, QueueState.QUEUE_STOPPED)),
        new Event("queue ran again", step -> step.turned(QueueState.QUEUE_STOPPED, QueueState.QUEUE_RUNNING)),
        new Event("queue added", step -> step.after().queues().size() > step.before.queues().size()),
        new Event("queue removed", step -> step.after().queues().size() < step.before.queues().size()),
        new Event("node joined a busy cluster", step -> step.call().hasRegisterNode() && step.wasBusy()),
        new Event("node left with containers", step -> step.call().hasUnregisterNode() && step.vanished(c -> true)),
        new Event("node turned unhealthy with containers",
            step -> !step.call().getHeartbeat().getHealth().getHealthy() && step.vanished(c -> true)),
        new Event("node turned healthy",
            step -> step.call().hasHeartbeat() && step.after().nodes().size() > step.before.nodes().size()));

    private final Map<String, Integer> counts = new TreeMap<>();

    private record Event(String name, Predicate<Transition> happened) {
    }

    private record Transition(State before, Run.Moment moment, Hadoop hadoop) {
        Call call() {
            return moment.step().call();
        }

        State after() {
            return moment.state();
        }

        String host() {
            return call().getHeartbeat().getId().getHost().toStringUtf8();
        }

        boolean wasBusy() {
            return !before.containers().isEmpty();
        }

        boolean appeared(Predicate<State.Container> kind) {
            return hasOwn(after(), before, kind);
        }

        boolean vanished(Predicate<State.Container> kind) {
            return hasOwn(before, after(), kind);
        }

        boolean metReservation() {
            return before.containers().stream().filter(State.Container::isReserved).anyMatch(reserved ->
                after().containers().stream().anyMatch(now -> now.id().equals(reserved.id()) && !now.isReserved()));
        }

        boolean grew(String partition) {
            return memoryUsed(after(), partition) > memoryUsed(before, partition);
        }

        boolean changed(BiPredicate<State.App, State.App> change) {
            return !before.apps().equals(after().apps())
                && before.apps().stream().anyMatch(old -> change.test(old, after().app(old.id())));
        }

        boolean reached(YarnApplicationState end) {
            return changed((old, app) -> old.isLive() && app.state() == end);
        }

        boolean turned(QueueState from, QueueState to) {
            return before.queues().stream().anyMatch(old -> old.state() == from
                && after().queues().stream().anyMatch(now -> now.state() == to && now.path().equals(old.path())));
        }

        boolean submittedAppSays(String words) {
            return call().hasSubmit() && !moment.outcome().refused()
                && hadoop.app(moment.step().app()).getDiagnostics().indexOf(words) >= 0;
        }

        private static boolean hasOwn(State one, State other, Predicate<State.Container> kind) {
            return !one.containers().equals(other.containers()) && one.containers().stream().filter(kind)
                .anyMatch(own -> other.containers().stream().noneMatch(another -> another.id().equals(own.id())));
        }

        private static long memoryUsed(State state, String partition) {
            return state.shares().stream().filter(share -> share.partition().equals(partition))
                .mapToLong(share -> share.used().memory()).sum();
        }
    }

    Coverage() {
        EVENTS.forEach(event -> counts.put(event.name, 0));
    }

    void count(State before, Run.Moment moment, Hadoop hadoop) {
        Transition transition = new Transition(before, moment, hadoop);
        EVENTS.stream().filter(event -> event.happened.test(transition))
            .forEach(event -> counts.merge(event.name, 1, Integer::sum));
    }

    Map<String, Integer> counts() {
        return counts;
    }

    private static Event rejection(String cause, String hadoopsWords) {
        return new Event("app rejected since " + cause, step -> step.submittedAppSays(hadoopsWords));
    }

    private static Event wait(String cause, String hadoopsWords) {
        return new Event("app waits for " + cause, step -> step.submittedAppSays(hadoopsWords));
    }
}
