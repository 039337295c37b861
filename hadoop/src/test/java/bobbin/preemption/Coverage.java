package bobbin.preemption;

import bobbin.preemption.Snapshot.App;
import bobbin.preemption.Snapshot.Containers;
import bobbin.preemption.Snapshot.Queue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Counts the snapshots that have a victim of each kind. */
final class Coverage {
    private static final String POLICY = "intra-queue-preemption.preemption-order-policy";
    private static final Map<String, Predicate<Victim>> KINDS = Map.ofEntries(
        Map.entry("guarantee", victim -> victim.is("guarantee")),
        Map.entry("balance", victim -> victim.is("balance")),
        Map.entry("userlimit_first", victim -> victim.is("intra") && !victim.snapshot.has(POLICY, "priority_first")),
        Map.entry("priority_first", victim -> victim.is("intra") && victim.snapshot.has(POLICY, "priority_first")),
        Map.entry("fair, between", victim -> victim.is("guarantee") && victim.leaf.ordering().equals("fair")),
        Map.entry("fair, within", victim -> victim.is("intra") && victim.leaf.ordering().equals("fair")),
        Map.entry("dominant, between", victim -> victim.is("guarantee") && victim.isDominant()),
        Map.entry("dominant, within", victim -> victim.is("intra") && victim.isDominant()),
        Map.entry("conservative", victim -> victim.isDominant() && victim.snapshot.has("conservative-drf", true)),
        Map.entry("custom type", victim -> victim.group.size().length > 2),
        Map.entry("deep", victim -> victim.leaf.path().split("\\.").length > 2),
        Map.entry("exempt queues", victim -> victim.snapshot.queues().stream().anyMatch(Queue::preemptionDisabled)),
        Map.entry("labelled", victim -> !victim.group.label().isEmpty()),
        Map.entry("guest", victim -> !victim.group.label().equals(victim.group.node())),
        Map.entry("master", victim -> victim.group.am()),
        Map.entry("reservation", victim -> victim.group.reserved()));

    private final Map<String, Integer> counts = new TreeMap<>();
    private int snapshots;

    private record Victim(Snapshot snapshot, Queue leaf, Containers group, String fate) {
        boolean is(String selector) {
            return fate.startsWith(selector);
        }

        boolean isDominant() {
            return snapshot.has("calculator", "dominant");
        }
    }

    void add(Snapshot snapshot, Map<String, String> lines) {
        snapshots++;
        List<Victim> victims = new ArrayList<>();
        for (App app : snapshot.apps()) {
            Queue leaf = snapshot.queues().stream().filter(each -> each.path().equals(app.queue())).findAny().get();
            int number = 0;
            for (Containers group : app.containers()) {
                for (int i = 0; i < group.count(); i++) {
                    String fate = lines.get("container " + app.id() + "/" + ++number);
                    if (fate != null) {
                        victims.add(new Victim(snapshot, leaf, group, fate));
                    }
                }
            }
        }
        KINDS.forEach((name, kind) -> counts.merge(name, victims.stream().anyMatch(kind) ? 1 : 0, Integer::sum));
    }

    int snapshots() {
        return snapshots;
    }

    Map<String, Integer> counts() {
        return counts;
    }

    List<String> rarerThan(int enough) {
        return KINDS.keySet().stream().filter(name -> counts.getOrDefault(name, 0) < enough).toList();
    }
}
