package bobbin.bench;

import bobbin.differential.Racks;
import bobbin.differential.Site;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A busy cluster for a scheduler to fill: its queues, nodes and apps. */
final class Workload {
    private static final int NODES = Settings.scaled(10_000);
    private static final int NODES_PER_RACK = 40;
    private static final int USERS = 200;
    private static final int ASKS_PER_NODE = 20; // Outstanding, over all apps; about as many as fit.
    private static final int REPLICAS = 3;

    record Node(String host, String rack, int memory, int vcores) {
    }

    /** From the tick `start` it keeps asking for `backlog` containers at these places, each to run for `ticks`. */
    record App(String user, String queue, int memory, int vcores, int start, int ticks, int backlog,
        List<String> places) {
    }

    final List<Node> nodes = new ArrayList<>();
    final List<App> apps = new ArrayList<>();

    private final Dice dice = new Dice("workload", 0);
    private final List<String> leaves = new ArrayList<>();
    private final List<String> settings = new ArrayList<>(List.of("maximum-applications=1000000",
        "global-queue-max-application=1000000", "maximum-am-resource-percent=1",
        "per-node-heartbeat.maximum-offswitch-assignments=100"));

    /** The earliest `hogged` apps belong to one user. */
    Workload(int leafCount, int fanOut, int appCount, int hogged) {
        addQueues("root", leafCount, fanOut);
        for (int i = 0; i < NODES; i++) {
            String host = Racks.host(i / NODES_PER_RACK, i % NODES_PER_RACK);
            nodes.add(new Node(host, Racks.of(host), 48 * 1024, 48));
        }
        for (int i = 0; i < appCount; i++) {
            apps.add(new App(i < hogged ? "hog" : "user" + dice.below(USERS), leaves.get(i % leaves.size()),
                1024 * dice.between(1, 5), 1, 1, dice.between(1, 9), Math.max(2, NODES * ASKS_PER_NODE / appCount),
                places(dice.below(3) == 0 ? REPLICAS : 0)));
        }
    }

    /** In every other queue, the apps ask for containers but may not run. */
    Workload withHalfItsQueuesStuck() {
        IntStream.range(0, leaves.size()).filter(i -> i % 2 == 0)
            .forEach(i -> settings.add(leaves.get(i) + ".max-parallel-apps=0"));
        return this;
    }

    /** Half the leaves fill the cluster with about ten containers a node, which never end. The rest ask at `tick`. */
    Workload withLatecomers(int tick) {
        Set<String> late = leaves.stream().filter(leaf -> dice.below(2) == 0).collect(Collectors.toSet());
        nodes.replaceAll(node -> new Node(node.host, node.rack, 25 * 1024, node.vcores));
        apps.replaceAll(app -> new App(app.user, app.queue, app.memory, app.vcores, late.contains(app.queue) ? tick : 1,
            Integer.MAX_VALUE / 2, app.backlog, app.places));
        return this;
    }

    Workload with(String... assignments) {
        settings.addAll(List.of(assignments));
        return this;
    }

    Path write(Path directory) throws IOException {
        Site.plain().with(settings.toArray(String[]::new)).write(directory);
        new ObjectMapper().writeValue(directory.resolve("workload.json").toFile(),
            Map.of("nodes", nodes, "apps", apps));
        return directory;
    }

    private void addQueues(String parent, int leafCount, int fanOut) {
        int count = Math.min(leafCount, fanOut);
        List<String> names = IntStream.range(0, count).mapToObj(i -> "q" + i).toList();
        settings.add(parent + ".queues=" + String.join(",", names));
        for (int i = 0; i < count; i++) {
            String path = parent + "." + names.get(i);
            settings.add(path + ".capacity=" + dice.between(1, 4) + "w");
            int below = (leafCount + i) / count;
            if (below > 1) {
                addQueues(path, below, fanOut);
            } else {
                leaves.add(path);
                settings.addAll(List.of(path + ".minimum-user-limit-percent=10", path + ".user-limit-factor=4"));
            }
        }
    }

    private List<String> places(int hosts) {
        Set<String> places = new LinkedHashSet<>();
        for (int i = 0; i < hosts; i++) {
            Node node = dice.pick(nodes);
            places.addAll(List.of(node.host, node.rack));
        }
        places.add("*");
        return List.copyOf(places);
    }
}
