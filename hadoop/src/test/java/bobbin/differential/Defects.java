package bobbin.differential;

import cluster.Calls.Allocate;
import cluster.Calls.Call;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import yarn.Resources.Resource;
import yarn.Resources.ResourceRequest;

/** Keeps a script from the steps in which Hadoop would meet one of its defects. DefectsTest shows each of them. */
final class Defects {
    private static final String POSITIVE_WEIGHT = "[1-9]w";

    private final Hadoop hadoop;
    private final Insight insight;
    private final Set<String> miscounted = new HashSet<>(); // Parents that an app was moved into or out of.
    private final Map<Group, Resource> askedSizes = new HashMap<>();
    private State state;

    /** An attempt that waits for activation, or is about to. */
    private record Waiter(String queue, String user) {
        static Waiter of(State.App app) {
            return new Waiter(app.queue(), app.user());
        }
    }

    private record Group(int app, int priority, long request) {
        static Group of(Allocate call, ResourceRequest ask) {
            return new Group(call.getAttempt().getApplicationId().getId(), ask.getPriority().getPriority(),
                ask.getAllocationRequestId());
        }

        static Group of(State.Container container) {
            return new Group(container.id().app(), container.priority(), container.request());
        }
    }

    Defects(Hadoop hadoop) {
        this.hadoop = hadoop;
        insight = new Insight(hadoop);
    }

    void note(Run.Moment moment) {
        Step step = moment.step();
        if (step.call().hasMove()) {
            miscounted.addAll(parentsCrossed(state.app(step.app()).queue(), moment.state().app(step.app()).queue()));
        }
        Allocate allocate = step.call().getAllocate();
        if (!moment.outcome().refused()) {
            allocate.getAsksList().forEach(ask -> askedSizes.put(Group.of(allocate, ask), ask.getCapability()));
        }
        state = moment.state();
    }

    boolean lieIn(Step step) {
        Call call = step.call();
        return switch (call.getCallCase()) {
            case CALL_NOT_SET -> lieInReload(step.site());
            case SUBMIT -> insight.admitsNoApps() || mixesWeights(waitersFor(step), hadoop.site());
            case KILL, FINISH_MASTER -> insight.isHeld(step.app());
            case MOVE -> lieInMove(state.app(step.app()), insight.pathOf(call.getMove().getQueue()));
            case REPRIORITISE -> lieInPriority(state.app(step.app()), call.getReprioritise().getPriority());
            case ALLOCATE -> lieInAsks(step.app(), call.getAllocate());
            case HEARTBEAT, UNREGISTER_NODE -> lieInLosses(endingWith(call));
            default -> false;
        };
    }

    // Reloads

    private boolean lieInReload(Site next) {
        return isRefused(next) || dropsAWeight(next) || limitsAny(miscounted, next) || mixesWeights(List.of(), next);
    }

    private boolean isRefused(Site next) {
        return state.queues().stream().filter(queue -> queue.apps() > 0)
            .anyMatch(queue -> !next.queues("root").contains(queue.path()));
    }

    private boolean dropsAWeight(Site next) {
        return hadoop.site().settings().entrySet().stream().filter(share -> share.getValue().matches(POSITIVE_WEIGHT))
            .anyMatch(share -> !next.get(share.getKey(), "1w").matches(POSITIVE_WEIGHT));
    }

    // Moves and priorities

    private boolean lieInMove(State.App app, String target) {
        return target.equals(app.queue()) || insight.admitsNoApps() || holdsApps(app.queue())
            || insight.reservesAsGuest(app.id())
            || limitsAny(parentsCrossed(app.queue(), target), hadoop.site())
            || mixesWeights(List.of(new Waiter(target, app.user())), hadoop.site());
    }

    private boolean holdsApps(String leaf) {
        State.Queue queue = state.queue(leaf);
        return queue.apps() > queue.active() + queue.pending();
    }

    private static Set<String> parentsCrossed(String from, String to) {
        Set<String> parents = new HashSet<>();
        for (String leaf : List.of(from, to)) {
            for (int dot = leaf.indexOf('.'); dot >= 0; dot = leaf.indexOf('.', dot + 1)) {
                parents.add(leaf.substring(0, dot));
            }
        }
        parents.removeIf(parent -> from.startsWith(parent + ".") && to.startsWith(parent + "."));
        return parents;
    }

    private static boolean limitsAny(Set<String> parents, Site site) {
        return parents.stream().anyMatch(parent -> site.get(parent + ".max-parallel-apps", null) != null);
    }

    /** Hadoop tells whether a priority is new by comparing it with the first. */
    private boolean lieInPriority(State.App app, int asked) {
        int priority = Math.min(asked, RandomSite.MAX_PRIORITY);
        return insight.isHeld(app.id())
            || (priority == app.priority()) != (priority == insight.firstPriority(app.id()));
    }

    // Containers

    private boolean lieInAsks(int app, Allocate call) {
        return insight.waitsInFairQueue(app) || call.getAsksCount() > 0 && !insight.hasUser(app)
            || resizesReservation(call);
    }

    private boolean resizesReservation(Allocate call) {
        List<Group> reserved = state.containers().stream().filter(State.Container::isReserved).map(Group::of).toList();
        return call.getAsksList().stream().anyMatch(ask -> reserved.contains(Group.of(call, ask))
            && !ask.getCapability().equals(askedSizes.get(Group.of(call, ask))));
    }

    /** A reservation may end at any heartbeat of its node. */
    private List<State.Container> endingWith(Call call) {
        var node = call.hasHeartbeat() ? call.getHeartbeat().getId() : call.getUnregisterNode();
        boolean all = !call.hasHeartbeat() || !call.getHeartbeat().getHealth().getHealthy();
        List<Id> ended = call.getHeartbeat().getContainersList().stream().filter(status -> status.hasExitStatus())
            .map(status -> Id.of(status.getContainerId())).toList();
        return state.containersOn(node.getHost().toStringUtf8()).stream()
            .filter(container -> all || container.isReserved() || ended.contains(container.id())).toList();
    }

    private boolean lieInLosses(List<State.Container> ending) {
        List<State.App> failing = ending.stream().filter(State.Container::master)
            .map(container -> state.app(container.id().app())).filter(State.App::isLive).toList();
        return ending.stream().anyMatch(container -> insight.waitsInFairQueue(container.id().app()))
            || !failing.isEmpty() && lieInRetries(failing);
    }

    private boolean lieInRetries(List<State.App> failing) {
        return failing.stream().anyMatch(app -> app.priority() != insight.firstPriority(app.id()))
            || failing.stream().anyMatch(app -> keepsContainers(app) && mayLeaveItsUserNoAttempt(app, failing))
            || mixesWeights(failing.stream().map(Waiter::of).toList(), hadoop.site());
    }

    private boolean keepsContainers(State.App app) {
        return insight.keepsContainers(app.id())
            && state.containersOf(app.id()).stream().anyMatch(task -> !task.master() && task.isKnownToItsMaster());
    }

    /** An app that is held may take the place of the next attempt. */
    private boolean mayLeaveItsUserNoAttempt(State.App app, List<State.App> failing) {
        return state.liveApps().stream().anyMatch(other -> insight.isHeld(other.id())) || state.liveApps().stream()
            .noneMatch(other -> Waiter.of(other).equals(Waiter.of(app)) && !failing.contains(other));
    }

    // The users' AM limits

    /** A mapping may send the app to any queue. */
    private List<Waiter> waitersFor(Step submission) {
        String user = submission.call().getSubmit().getUser().toStringUtf8();
        List<String> queues = hadoop.site().get("queue-mappings", "").isEmpty()
            ? List.of(insight.pathOf(submission.submitted().getQueue())) : hadoop.site().queues("root");
        return queues.stream().map(queue -> new Waiter(queue, user)).toList();
    }

    /** Whether users of different weights would wait for activation in one queue. */
    private boolean mixesWeights(List<Waiter> newcomers, Site site) {
        List<Waiter> waiters = new ArrayList<>(newcomers);
        insight.waitingAttempts()
            .forEach(attempt -> waiters.add(new Waiter(attempt.getCSLeafQueue().getQueuePath(), attempt.getUser())));
        Map<String, Set<String>> weights = waiters.stream().collect(Collectors.groupingBy(Waiter::queue,
            Collectors.mapping(waiter -> site.get(waiter.queue + ".user-settings." + waiter.user + ".weight", "1"),
                Collectors.toSet())));
        return weights.values().stream().anyMatch(inOneQueue -> inOneQueue.size() > 1);
    }
}
