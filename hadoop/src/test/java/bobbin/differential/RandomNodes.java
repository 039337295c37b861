package bobbin.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;

/** Plays a script's nodes. They start the containers that masters know of, and take their time to stop them. */
final class RandomNodes {
    private static final int RACKS = 3;

    private final Dice dice;
    private final List<Node> nodes = new ArrayList<>();
    private final int churn; // The chance that a task ends at a heartbeat.

    private static final class Node {
        String host;
        Size size;
        String label;
        boolean joined;
        boolean healthy;
        final Set<Id> running = new TreeSet<>();
    }

    RandomNodes(Dice dice, RandomSite site) {
        this.dice = dice;
        churn = dice.oneOf(5, 15, 30);
        for (int i = dice.between(3, 6) + site.labels.size(); i > 0; i--) {
            Node node = new Node();
            node.host = Racks.host(dice.between(1, RACKS), i);
            node.size = new Size(dice.oneOf(4096, 8192, 8192, 10000, 16384), dice.oneOf(4, 8, 8, 16),
                site.customTypes ? dice.oneOf(0, 3, 4, 8) : 0, site.customTypes ? dice.oneOf(5, 10) : 0);
            node.label = i <= site.labels.size() ? site.labels.get(i - 1)
                : site.labels.isEmpty() || dice.percent(75) ? "" : dice.pick(site.labels);
            nodes.add(node);
        }
    }

    int count() {
        return nodes.size();
    }

    String anyHost() {
        return dice.pick(nodes).host;
    }

    // Each of these is null if no node can take such a step.

    Step join() {
        Node node = dice.pick(nodes.stream().filter(candidate -> !candidate.joined).toList());
        return node == null ? null : Step.registerNode(node.host, node.size, node.label);
    }

    Step leave() {
        Node node = dice.pick(nodes);
        return node.joined ? Step.unregisterNode(node.host) : null;
    }

    Step fallIll() {
        Node node = dice.pick(nodes);
        return node.joined ? Step.heartbeat(node.host, false, node.running, Map.of()) : null;
    }

    Step heartbeat(State state) {
        Node node = dice.pick(nodes);
        if (!node.joined) {
            return null;
        }
        if (!node.healthy) {
            return Step.heartbeat(node.host, dice.percent(40), node.running, Map.of());
        }
        Map<Id, State.Container> live = state.containersOn(node.host).stream()
            .collect(Collectors.toMap(State.Container::id, container -> container, (a, b) -> a, TreeMap::new));
        Map<Id, Integer> ended = new TreeMap<>();
        node.running.stream().filter(id -> dice.percent(chanceOfEnding(live.get(id), state)))
            .forEach(id -> ended.put(id, exitStatus()));
        Set<Id> running = new TreeSet<>(node.running);
        live.values().stream().filter(container -> container.isKnownToItsMaster() && dice.percent(80))
            .forEach(container -> running.add(container.id()));
        running.removeAll(ended.keySet());
        return Step.heartbeat(node.host, true, running, ended);
    }

    /** Remembers a step that was taken. */
    void note(Step step) {
        var call = step.call();
        if (call.hasRegisterNode() || call.hasUnregisterNode()) {
            Node node = find(call.hasRegisterNode() ? call.getRegisterNode().getId() : call.getUnregisterNode());
            node.joined = call.hasRegisterNode();
            node.healthy = true;
            node.running.clear();
        } else if (call.hasHeartbeat()) {
            Node node = find(call.getHeartbeat().getId());
            node.healthy = call.getHeartbeat().getHealth().getHealthy();
            node.running.clear();
            call.getHeartbeat().getContainersList().stream().filter(status -> !status.hasExitStatus())
                .forEach(status -> node.running.add(Id.of(status.getContainerId())));
        }
    }

    private Node find(yarn.Ids.NodeId id) {
        return nodes.stream().filter(node -> node.host.equals(id.getHost().toStringUtf8())).findFirst().orElseThrow();
    }

    private int chanceOfEnding(State.Container container, State state) {
        if (container == null || !state.app(container.id().app()).isLive()) {
            return 60;
        }
        if (container.master()) {
            return state.containersOf(container.id().app()).size() > 3 ? 6 : 2;
        }
        return churn;
    }

    private int exitStatus() {
        return dice.oneOf(ContainerExitStatus.SUCCESS, ContainerExitStatus.SUCCESS, 1, ContainerExitStatus.DISKS_FAILED,
            ContainerExitStatus.KILLED_EXCEEDED_PMEM);
    }
}
