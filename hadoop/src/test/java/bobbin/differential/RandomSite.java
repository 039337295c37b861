package bobbin.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Makes up a valid configuration, and valid changes to it. */
final class RandomSite {
    static final List<String> USERS = List.of("ann", "bob", "cat", "dan");
    static final int MAX_PRIORITY = 3;

    private static final String GROUPS = "ann=eng,ops;bob=ops;cat=eng;dan=lab,eng";
    private static final List<String> NAMES = List.of("default", "eng", "ann", "ops", "bob", "lab", "cat", "dan");
    private static final int MAX_DEPTH = 3;
    private static final int CLUSTER_MB = 65536; // Roughly; absolute queues divide this.

    final boolean dominant;
    final boolean customTypes;
    final List<String> labels;

    private final Dice dice;
    private final boolean absolute;
    private final int fussiness; // The chance that a setting is not left at its default.
    private Site site = Site.plain();
    private int queuesNamed;

    RandomSite(Dice dice, boolean customTypes) {
        this.dice = dice;
        this.customTypes = customTypes;
        dominant = customTypes || dice.percent(25);
        labels = dice.oneOf(List.of(), List.of(), List.of("gpu"), List.of("ssd"), List.of("gpu", "ssd"));
        absolute = dice.percent(25);
        fussiness = dice.oneOf(20, 40, 60);
        describeCluster();
        tuneScheduler();
        labels.forEach(label -> set(shareKey("root", label, "capacity"), 100));
        addChildren("root", 1);
        mapUsers();
    }

    Site site() {
        return site;
    }

    /** Goes back to an earlier one. */
    void restore(Site earlier) {
        site = earlier;
    }

    List<String> leaves() {
        return site.queues("root").stream().filter(path -> site.children(path).isEmpty()).toList();
    }

    List<String> labelsOf(String path) {
        String listed = site.get(path + ".accessible-node-labels", null);
        if (listed == null) {
            return !path.contains(".") ? labels : labelsOf(parentOf(path));
        }
        return labels.stream().filter(listed::contains).toList();
    }

    Site change() {
        String leaf = dice.pick(leaves());
        String parent = parentOf(leaf);
        dice.<Runnable>oneOf(this::tuneScheduler, this::mapUsers, () -> tuneLeaf(leaf), () -> tuneLeaf(leaf),
            () -> divide(parent), () -> addSibling(parent), () -> toggleState(dice.oneOf(leaf, leaf, parent)),
            this::toggleStopped, this::removeStoppedLeaf).run();
        return site;
    }

    private void describeCluster() {
        set("hadoop.user.group.static.mapping.overrides", GROUPS);
        set("yarn.cluster.max-application-priority", MAX_PRIORITY);
        set("yarn.scheduler.minimum-allocation-mb", dice.oneOf(1024, 1024, 512));
        set("yarn.resourcemanager.am.max-attempts", dice.oneOf(2, 3));
        if (dominant) {
            set("resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator");
        }
        if (customTypes) {
            set("yarn.resource-types", String.join(",", Size.CUSTOM_TYPES));
            maybe("yarn.resource-types.disks.maximum-allocation", 2, 3);
        }
        if (!labels.isEmpty()) {
            set("yarn.node-labels.enabled", true);
            set("bobbin.node-labels", String.join(",", labels).replace("ssd", "ssd(exclusive=false)"));
        }
    }

    private void tuneScheduler() {
        set("maximum-am-resource-percent", dice.oneOf(0.1, 0.3, 0.5, 1));
        maybe("node-locality-delay", -1, 0, 1, 2, 4);
        maybe("rack-locality-additional-delay", 0, 1, 3);
        maybe("rack-locality-full-reset", false);
        maybe("reservations-continue-look-all-nodes", false);
        maybe("per-node-heartbeat.maximum-container-assignments", 1, 2, 3, 5);
        set("per-node-heartbeat.maximum-offswitch-assignments", dice.oneOf(1, 2, 4, 10));
        rarely("per-node-heartbeat.multiple-assignments-enabled", false);
        rarely("maximum-applications", 6, 12, 30);
        rarely("global-queue-max-application", 3, 5);
        rarely("user.max-parallel-apps", 2, 3);
        rarely("user." + dice.pick(USERS) + ".max-parallel-apps", 1, 2);
    }

    private void mapUsers() {
        List<String> rules = new ArrayList<>();
        for (int i = dice.percent(fussiness) ? dice.between(1, 3) : 0; i > 0; i--) {
            String leaf = dice.pick(leaves());
            String target = dice.oneOf(leaf, leaf.substring(leaf.lastIndexOf('.') + 1));
            rules.add(dice.oneOf("u:" + dice.pick(USERS) + ":" + target, "g:" + dice.oneOf("eng", "ops") + ":" + target,
                "u:%user:" + dice.oneOf(target, "%user", "%primary_group", "%secondary_group")));
        }
        set("queue-mappings", String.join(",", rules));
        rarely("queue-mappings-override.enable", true);
    }

    // The tree

    private void addChildren(String parent, int depth) {
        for (int i = dice.oneOf(1, 2, 2, 3); i > 0; i--) {
            addChild(parent);
        }
        divide(parent);
        for (String child : site.children(parent)) {
            if (depth < MAX_DEPTH && queuesNamed < NAMES.size() - 2 && dice.percent(25)) {
                addChildren(child, depth + 1);
            } else {
                tuneLeaf(child);
            }
        }
    }

    /** The first child can use all that its parent can, so that each of the parent's shares has a taker. */
    private String addChild(String parent) {
        String name = queuesNamed < NAMES.size() ? NAMES.get(queuesNamed) : "q" + queuesNamed;
        queuesNamed++;
        String elders = site.get(parent + ".queues", "");
        set(parent + ".queues", elders.isEmpty() ? name : elders + "," + name);
        List<String> own = labelsOf(parent).stream().filter(label -> elders.isEmpty() || dice.percent(60)).toList();
        String path = parent + "." + name;
        if (!labels.isEmpty() && (!own.equals(labelsOf(parent)) || dice.percent(50))) {
            set(path + ".accessible-node-labels", own.isEmpty() ? " " : String.join(",", own));
        }
        rarely(path + ".maximum-allocation-mb", 4096, 6144);
        return path;
    }

    private void addSibling(String parent) {
        if (!isStopped(parent)) {
            String leaf = addChild(parent);
            divide(parent);
            tuneLeaf(leaf);
        }
    }

    private void removeStoppedLeaf() {
        String leaf = dice.pick(leaves().stream().filter(this::isStopped).toList());
        if (leaf != null && site.children(parentOf(leaf)).indexOf(leaf) > 0) {
            String key = parentOf(leaf) + ".queues";
            set(key, site.get(key, "").replace("," + leaf.substring(leaf.lastIndexOf('.') + 1), ""));
            site = site.without(leaf + "\\.");
            divide(parentOf(leaf));
            mapUsers();
        }
    }

    private void toggleStopped() {
        List<String> stopped = site.queues("root").stream().filter(this::isStopped).toList();
        toggleState(stopped.isEmpty() ? dice.pick(leaves()) : stopped.get(0));
    }

    private void toggleState(String path) {
        if (path.equals("root") || !isStopped(parentOf(path))) {
            String state = isStopped(path) ? "RUNNING" : "STOPPED";
            site.queues(path).forEach(queue -> set(queue + ".state", state));
        }
    }

    private boolean isStopped(String path) {
        return site.get(path + ".state", "").equals("STOPPED");
    }

    private static String parentOf(String path) {
        return path.substring(0, path.lastIndexOf('.'));
    }

    // Shares

    private void divide(String parent) {
        maybe(parent + ".ordering-policy", "priority-utilization");
        if (!parent.equals("root")) {
            rarely(parent + ".max-parallel-apps", 2, 4);
        }
        site.children(parent).forEach(child -> set(child + ".priority", dice.between(0, 2)));
        boolean byWeight = dice.percent(35);
        divide(parent, "", byWeight);
        labelsOf(parent).forEach(label -> divide(parent, label, byWeight));
        if (absolute) {
            site.children(parent).stream().filter(child -> !site.children(child).isEmpty()).forEach(this::divide);
        }
    }

    /** Only a later leaf may get nothing. */
    private void divide(String parent, String label, boolean byWeight) {
        List<String> takers = site.children(parent).stream()
            .filter(child -> label.isEmpty() || labelsOf(child).contains(label)).toList();
        int[] parts = IntStream.range(0, takers.size()).map(i -> dice.oneOf(1, 1, 2, 3, 5)).toArray();
        String last = takers.get(takers.size() - 1);
        if (parts.length > 1 && !absolute && site.get(last + ".user-limit-factor", null) != null && dice.percent(15)) {
            parts[parts.length - 1] = 0;
        }
        int total = IntStream.of(parts).sum();
        for (int i = 0; i < parts.length; i++) {
            if (absolute) {
                giveAmount(takers.get(i), label, (double) parts[i] / total);
            } else {
                set(shareKey(takers.get(i), label, "capacity"), byWeight ? parts[i] + "w" : 100f * parts[i] / total);
                maybe(shareKey(takers.get(i), label, "maximum-capacity"), 40, 60, 70, 85);
            }
        }
    }

    private void giveAmount(String path, String label, double fraction) {
        String parents = site.get(shareKey(parentOf(path), label, "capacity"), "");
        long whole = parents.startsWith("[") ? Long.parseLong(parents.split("[=,]")[1])
            : CLUSTER_MB / (label.isEmpty() ? 1 : 3);
        long memory = Math.max(1, (long) (whole * fraction));
        set(shareKey(path, label, "capacity"), amount(memory));
        maybe(shareKey(path, label, "maximum-capacity"), amount(Math.min(whole, memory * 3 / 2)));
    }

    private String amount(long memory) {
        return "[memory=" + memory + ",vcores=" + memory / 1500
            + (customTypes ? ",disks=" + memory / 4000 + ",seats=" + memory / 2000 : "") + "]";
    }

    private static String shareKey(String path, String label, String key) {
        return path + (label.isEmpty() ? "." : ".accessible-node-labels." + label + ".") + key;
    }

    private void tuneLeaf(String leaf) {
        set(leaf + ".user-limit-factor", dice.oneOf(1, 1, 0.5, 1.7, 3, 10, -1));
        maybe(leaf + ".minimum-user-limit-percent", 10, 25, 33.3, 50);
        maybe(leaf + ".maximum-am-resource-percent", 0.05, 0.2, 0.7);
        maybe(leaf + ".ordering-policy", "fair");
        set(leaf + ".ordering-policy.fair.enable-size-based-weight", dice.percent(50));
        maybe(leaf + ".default-application-priority", 1, 2);
        rarely(leaf + ".maximum-applications", 2, 4, 6);
        rarely(leaf + ".max-parallel-apps", 1, 2, 3);
        labelsOf(leaf).forEach(label -> rarely(shareKey(leaf, label, "maximum-am-resource-percent"), 0.2, 0.6));
        if (!labelsOf(leaf).isEmpty()) {
            rarely(leaf + ".default-node-label-expression", dice.pick(labelsOf(leaf)));
        }
        boolean mayExceedOne = site.get(leaf + ".minimum-user-limit-percent", null) != null;
        USERS.forEach(user -> rarely(leaf + ".user-settings." + user + ".weight", 0.5, mayExceedOne ? 1.5 : 0.25));
    }

    private void set(String key, Object value) {
        site = site.with(key + "=" + value);
    }

    private void maybe(String key, Object... values) {
        setOrClear(dice.percent(fussiness), key, values);
    }

    private void rarely(String key, Object... values) {
        setOrClear(dice.percent(fussiness / 3), key, values);
    }

    private void setOrClear(boolean set, String key, Object... values) {
        site = set ? site.with(key + "=" + dice.oneOf(values)) : site.without("^\\Q" + Site.fullKey(key) + "\\E$");
    }
}
