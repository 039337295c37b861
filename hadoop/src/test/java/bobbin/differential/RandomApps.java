package bobbin.differential;

import static org.apache.hadoop.thirdparty.protobuf.ByteString.copyFromUtf8;

import cluster.Calls.Allocate;
import cluster.Calls.Call;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import yarn.Apps.ApplicationSubmissionContext;
import yarn.Reports.YarnApplicationState;
import yarn.Resources.ResourceRequest;

/** Plays a script's clients and masters. A method that makes a step gives null if no app can take it. */
final class RandomApps {
    private final Dice dice;
    private final RandomSite site;
    private final RandomNodes nodes;
    private final String busyQueue;
    private final String busyUser;
    private final int locality; // The chance that a group of asks names hosts.
    private final Map<Integer, ApplicationSubmissionContext> submitted = new HashMap<>();
    private final Map<List<Object>, Group> groups = new HashMap<>();

    /** Asks of one priority and request id. Without a label they go where the app's do. */
    private record Group(int priority, long request, Size size, String label, boolean local, boolean relaxed) {
    }

    RandomApps(Dice dice, RandomSite site, RandomNodes nodes) {
        this.dice = dice;
        this.site = site;
        this.nodes = nodes;
        busyQueue = dice.pick(site.leaves());
        busyUser = dice.pick(RandomSite.USERS);
        locality = dice.oneOf(0, 30, 70);
    }

    void note(Step step) {
        if (step.call().hasSubmit()) {
            submitted.put(submitted.size() + 1, step.submitted());
        }
    }

    // Clients

    Step submit() {
        String leaf = dice.percent(35) ? busyQueue : dice.pick(site.leaves());
        ApplicationSubmissionContext.Builder app = Step.app(submitted.size() + 1, nameFor(leaf), size(1, 1, 1, 2, 3))
            .setUnmanagedAm(dice.percent(15)).setMaxAppAttempts(dice.oneOf(0, 0, 1, 3));
        app.setKeepContainersAcrossApplicationAttempts(!app.getUnmanagedAm() && dice.percent(40));
        if (dice.percent(40)) {
            app.getPriorityBuilder().setPriority(dice.between(0, RandomSite.MAX_PRIORITY + 1));
        }
        String label = label(leaf, 20);
        if (label != null) {
            app.setNodeLabelExpression(copyFromUtf8(label));
        }
        if (dice.percent(locality / 4)) {
            String host = nodes.anyHost();
            for (String place : List.of(host, Racks.of(host), Step.ANY)) {
                app.addAmContainerResourceRequest(Step.ask(0, place, Size.of(app.getResource()), 1)
                    .setRelaxLocality(place.equals(host) || dice.percent(80)));
            }
        }
        return Step.submit(dice.percent(30) ? busyUser : dice.pick(RandomSite.USERS), app);
    }

    Step kill(State state) {
        State.App app = dice.pick(state.liveApps());
        return app == null ? null : Step.kill(app.id());
    }

    Step move(State state) {
        State.App app = dice.pick(state.liveApps());
        return app == null ? null : Step.move(app.id(), nameFor(dice.pick(site.leaves())));
    }

    Step reprioritise(State state) {
        State.App app = dice.pick(state.liveApps());
        return app == null ? null : Step.reprioritise(app.id(), dice.between(0, RandomSite.MAX_PRIORITY + 1));
    }

    private String nameFor(String leaf) {
        if (dice.percent(5)) {
            return dice.oneOf("default", "default", "root", "nowhere");
        }
        return dice.oneOf(leaf, leaf.substring(leaf.lastIndexOf('.') + 1));
    }

    /** Now and then one that the queue cannot use. */
    private String label(String leaf, int chance) {
        if (dice.percent(3)) {
            return "";
        }
        return dice.percent(chance) ? dice.pick(dice.percent(5) ? site.labels : site.labelsOf(leaf)) : null;
    }

    private Size size(Integer... gigabytes) {
        boolean custom = site.customTypes && dice.percent(50);
        return new Size(dice.oneOf(gigabytes) * 1024 - dice.oneOf(0, 0, 300, 600), dice.oneOf(1, 1, 1, 2, 3),
            custom ? dice.oneOf(0, 0, 1, 1, 2, 3) : 0, custom ? dice.between(0, 3) : 0);
    }

    // Masters

    Step registerMaster(State state) {
        State.App app = dice.pick(state.liveApps().stream().filter(live -> canRegister(live, state)).toList());
        return app == null ? null : Step.registerMaster(app.id(), app.attempt());
    }

    Step finishMaster(State state) {
        State.App app = anyRunning(state);
        return app == null ? null : Step.finishMaster(app.id(), app.attempt());
    }

    Step allocate(State state) {
        State.App app = anyRunning(state);
        if (app == null) {
            return null;
        }
        Allocate.Builder call = Allocate.newBuilder().setAttempt(Id.ofAttempt(app.id(), app.attempt()));
        Set<Group> asked = new HashSet<>();
        for (int i = dice.oneOf(0, 0, 1, 1, 2); i > 0; i--) {
            Group group = group(app);
            if (asked.stream().noneMatch(other -> other.priority == group.priority && other.request == group.request)) {
                asked.add(group);
                ask(call, group);
            }
        }
        state.containersOf(app.id()).stream()
            .filter(container -> container.isKnownToItsMaster() && !container.master() && dice.percent(5))
            .forEach(container -> call.addReleases(container.id().message()));
        if (dice.percent(8)) {
            call.addBlacklistAdditions(copyFromUtf8(anyPlace()));
        }
        if (dice.percent(15)) {
            call.addBlacklistRemovals(copyFromUtf8(anyPlace()));
        }
        return Step.of(Call.newBuilder().setAllocate(call));
    }

    private boolean canRegister(State.App app, State state) {
        return app.state() == YarnApplicationState.ACCEPTED && (submitted.get(app.id()).getUnmanagedAm()
            || state.containersOf(app.id()).stream().anyMatch(container -> container.master()
                && container.id().attempt() == app.attempt() && container.isKnownToItsMaster()));
    }

    private State.App anyRunning(State state) {
        return dice.pick(state.apps().stream().filter(app -> app.state() == YarnApplicationState.RUNNING).toList());
    }

    private String anyPlace() {
        return dice.percent(80) ? nodes.anyHost() : Racks.of(nodes.anyHost());
    }

    private Group group(State.App app) {
        boolean hasMastersHosts = submitted.get(app.id()).getAmContainerResourceRequestCount() > 0; // At priority 0.
        int priority = dice.oneOf(hasMastersHosts ? 1 : 0, 1, 1, 1, 2, 2, 5);
        long request = dice.oneOf(-1, -1, -1, 7);
        List<Object> key = List.of(app.id(), app.attempt(), priority, request);
        Group group = groups.get(key);
        if (group == null || !group.local && dice.percent(20)) {
            boolean local = group == null && dice.percent(locality);
            group = new Group(priority, request, size(1, 1, 1, 2, 2, 3, 4, 6, dice.percent(10) ? 9 : 8),
                label(app.queue(), 30), local, !local || dice.percent(70));
            groups.put(key, group);
        }
        return group;
    }

    private void ask(Allocate.Builder call, Group group) {
        int count = dice.oneOf(0, 1, 1, 2, 3, 5, 8, 15);
        Set<String> places = new HashSet<>();
        for (int i = group.local ? dice.between(0, 3) : 0; i > 0; i--) {
            String host = nodes.anyHost();
            if (places.add(host) && dice.percent(85)) {
                call.addAsks(entry(group, host, dice.between(0, count + 1)));
            }
            if (places.add(Racks.of(host)) && dice.percent(95)) {
                call.addAsks(entry(group, Racks.of(host), count).setRelaxLocality(group.relaxed || dice.percent(50)));
            }
        }
        ResourceRequest.Builder any = entry(group, Step.ANY, count).setRelaxLocality(group.relaxed);
        call.addAsks(group.label == null ? any : any.setNodeLabelExpression(copyFromUtf8(group.label)));
    }

    private static ResourceRequest.Builder entry(Group group, String place, int count) {
        return Step.ask(group.priority, place, group.size, count).setAllocationRequestId(group.request);
    }
}
