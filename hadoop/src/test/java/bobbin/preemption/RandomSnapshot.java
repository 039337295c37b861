package bobbin.preemption;

import bobbin.differential.Dice;
import bobbin.preemption.Snapshot.App;
import bobbin.preemption.Snapshot.Containers;
import bobbin.preemption.Snapshot.Partition;
import bobbin.preemption.Snapshot.Queue;
import bobbin.preemption.Snapshot.Share;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Makes apps first, and then a cluster that they nearly fill. Each partition has one node, named after it. */
final class RandomSnapshot {
    /** Hadoop sums capacities in hash order, so these are made to have exact sums. */
    private static final int CAPACITY_STEPS = 1 << 16;

    private final Dice dice;
    private final int types;
    private final boolean dominant;
    private final List<String> labels;
    private final List<String> open = new ArrayList<>();
    private final Map<String, long[]> totals = new LinkedHashMap<>();
    private final Map<String, List<String>> children = new LinkedHashMap<>();
    private final List<Queue> queues = new ArrayList<>();
    private final List<App> apps = new ArrayList<>();

    private RandomSnapshot(long seed, int types) {
        this.types = types;
        dice = new Dice(seed);
        dominant = types > 2 || dice.percent(40);
        labels = List.of("", "x", "y").subList(0, dice.oneOf(1, 1, 1, 2, 2, 3));
    }

    static Snapshot of(long seed, int types) {
        return new RandomSnapshot(seed, types).make("seed-" + seed);
    }

    private Snapshot make(String id) {
        labels.stream().filter(label -> !label.isEmpty() && dice.percent(60)).forEach(open::add);
        grow("root", dice.between(1, 3));
        Map<String, long[]> guarantees = new TreeMap<>();
        for (String label : labels) {
            long[] total = sum("root", label, containers -> true);
            Arrays.setAll(total, i -> total[i] * dice.oneOf(95, 100, 100, 100, 105, 130) / 100);
            totals.put(label, total);
            guarantees.put(label, total);
        }
        describe("root", guarantees, false);
        return new Snapshot(id, config(), new Snapshot.Cluster(
            labels.stream().map(label -> new Partition(label, totals.get(label), !open.contains(label))).toList(),
            labels.stream().map(label -> new Snapshot.Node(label, label)).toList()), queues, apps);
    }

    private Map<String, Object> config() {
        Map<String, Object> config = new TreeMap<>();
        config.put("calculator", dominant ? "dominant" : "default");
        config.put("minimum_allocation", Arrays.copyOf(new long[] {dice.oneOf(512, 1024), 1}, types));
        sometimes(config, 70, "total_preemption_per_round", 0.02, 0.05, 0.3, 1.0, 1.0);
        sometimes(config, 70, "natural_termination_factor", 0.1, 0.5, 1.0, 1.0);
        sometimes(config, 40, "max_ignored_over_capacity", 0.0, 0.05, 0.5);
        sometimes(config, 20, "max_wait_before_kill", 1, 10000);
        sometimes(config, 15, "additional_res_balance_based_on_reserved_containers", true);
        sometimes(config, 25, "conservative-drf", true);
        sometimes(config, 40, "preemption-to-balance-queue-after-satisfied.enabled", true);
        sometimes(config, 30, "preemption-to-balance-queue-after-satisfied.max-wait-before-kill", 0, 60000);
        sometimes(config, 75, "intra-queue-preemption.enabled", true);
        sometimes(config, 45, "intra-queue-preemption.preemption-order-policy", "priority_first");
        sometimes(config, 40, "intra-queue-preemption.minimum-threshold", 0.0, 0.2, 1.0);
        sometimes(config, 75, "intra-queue-preemption.max-allowable-limit", 0.1, 0.5, 1.0, 1.0);
        sometimes(config, 40, "intra-queue-preemption.conservative-drf", false);
        return config;
    }

    private void sometimes(Map<String, Object> config, int percent, String key, Object... values) {
        if (dice.percent(percent)) {
            config.put(key, dice.oneOf(values));
        }
    }

    private void grow(String path, int depth) {
        int count = depth == 0 ? 0 : dice.oneOf(1, 2, 2, 3, 3, 4);
        children.put(path, IntStream.range(0, count).mapToObj(i -> path + ".q" + i).toList());
        children.get(path).forEach(child -> grow(child, dice.between(0, depth - 1)));
        for (int i = count > 0 ? 0 : dice.oneOf(0, 1, 2, 3, 4, 5, 8); i > 0; i--) {
            addApp(path);
        }
    }

    private long[] size() {
        return Arrays.copyOf(new long[] {dice.oneOf(512, 1024, 1024, 1536, 2048, 4096),
            dominant ? dice.oneOf(1, 1, 2, 4) : 1, dice.oneOf(0, 0, 1, 2)}, types);
    }

    private void addApp(String leaf) {
        Map<String, long[]> pending = new TreeMap<>();
        List<Containers> containers = new ArrayList<>();
        long[] master = new long[types];
        if (dice.percent(12)) {
            master = size();
            pending.put("", master);
        } else {
            containers.add(new Containers(1, size(), "", "", 0, dice.percent(90), false, 0));
            IntStream.range(0, dice.between(0, 3)).forEach(i -> containers.add(containers()));
            labels.stream().filter(label -> dice.percent(55))
                .forEach(label -> pending.put(label, scaled(size(), dice.oneOf(1, 3, 10, 40))));
        }
        apps.add(new App(apps.size() + 1, leaf, "user" + dice.between(1, 3), dice.oneOf(0, 0, 0, 1, 2),
            !containers.isEmpty() || dice.percent(50), master, pending, containers));
    }

    private Containers containers() {
        String node = dice.pick(labels);
        boolean reserved = dice.percent(8);
        return new Containers(reserved ? 1 : dice.oneOf(1, 2, 5, 9, 20), size(), node,
            open.contains(node) && dice.percent(40) ? "" : node, dice.between(1, 3), false, reserved,
            dice.oneOf(0, 0, 1, 2));
    }

    private void describe(String path, Map<String, long[]> guarantees, boolean disabledAbove) {
        boolean disabled = dice.percent(disabledAbove ? 80 : 8);
        Map<String, Share> shares = new TreeMap<>();
        labels.forEach(label -> shares.put(label, share(path, label, guarantees.get(label))));
        queues.add(new Queue(path, dice.oneOf(0, 0, 1, 2), dice.oneOf("fifo", "fifo", "fair"), shares,
            dice.oneOf("utilization", "utilization", "priority-utilization"), disabled, dice.percent(8),
            dice.oneOf(0f, 0.1f, 0.1f, 0.5f)));
        List<String> below = children.get(path);
        Map<String, int[]> weights = new TreeMap<>();
        labels.forEach(label -> weights.put(label,
            below.stream().mapToInt(child -> dice.percent(10) ? 0 : dice.oneOf(1, 10, 10, 17, 30, 50)).toArray()));
        for (int i = 0; i < below.size(); i++) {
            Map<String, long[]> parts = new TreeMap<>();
            for (String label : labels) {
                double all = Math.max(1, Arrays.stream(weights.get(label)).sum());
                parts.put(label, scaled(guarantees.get(label), weights.get(label)[i] / all));
            }
            describe(below.get(i), parts, disabled);
        }
    }

    private Share share(String path, String label, long[] guaranteed) {
        long[] pending = new long[types];
        apps.stream().filter(app -> app.active() && app.queue().equals(path) && app.pending().containsKey(label))
            .forEach(app -> Arrays.setAll(pending, i -> pending[i] + app.pending().get(label)[i]));
        long[] used = sum(path, label, containers -> true);
        long[] max = dice.percent(75) ? totals.get(label) : scaled(guaranteed, dice.oneOf(1.0, 1.3, 2.0));
        return new Share(guaranteed, max, used, scaled(pending, dice.oneOf(1.0, 1.0, 0.5)),
            sum(path, label, Containers::reserved),
            scaled(dice.percent(50) ? guaranteed : used, dice.oneOf(0.25, 0.34, 0.5, 0.5, 1.0)),
            (double) (CAPACITY_STEPS * guaranteed[0] / Math.max(1, totals.get(label)[0])) / CAPACITY_STEPS);
    }

    private long[] sum(String path, String node, Predicate<Containers> counts) {
        long[] sum = new long[types];
        apps.stream().filter(app -> app.queue().startsWith(path)).flatMap(app -> app.containers().stream())
            .filter(containers -> containers.node().equals(node)).filter(counts)
            .forEach(containers -> Arrays.setAll(sum, i -> sum[i] + containers.count() * containers.size()[i]));
        return sum;
    }

    private static long[] scaled(long[] amount, double factor) {
        return Arrays.stream(amount).map(part -> (long) (part * factor)).toArray();
    }
}
