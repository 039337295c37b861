package org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity;

import bobbin.differential.Fields;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.util.SystemClock;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;

/**
 * Hadoop's policy, walking its hash tables in bobbin's order: queues and partitions by name, and earlier victims by
 * size. It lives in this package to read the working figures, which it names as tests/cases/preemption.c does.
 */
public final class OrderedPolicy extends ProportionalCapacityPreemptionPolicy {
    private final Map<String, String> lines = new TreeMap<>();
    private final Map<ApplicationAttemptId, Set<RMContainer>> selected = new LargestFirst();

    @SuppressWarnings("serial")
    private static final class LargestFirst extends HashMap<ApplicationAttemptId, Set<RMContainer>> {
        @Override
        public Collection<Set<RMContainer>> values() {
            return super.values().stream().flatMap(Set::stream).sorted(Comparator.comparing(
                (RMContainer each) -> parts(each.getAllocatedResource()), Arrays::compare).reversed())
                .map(Set::of).toList();
        }
    }

    private final class Watched extends PreemptionCandidatesSelector {
        private final PreemptionCandidatesSelector selector;
        private final String name;

        Watched(PreemptionCandidatesSelector selector, String name) {
            super(OrderedPolicy.this);
            this.selector = selector;
            this.name = name;
        }

        @Override
        public Map<ApplicationAttemptId, Set<RMContainer>> selectCandidates(
            Map<ApplicationAttemptId, Set<RMContainer>> unordered, Resource cluster, Resource budget) {
            var chosen = selector.selectCandidates(selected, cluster, budget);
            chosen.values().forEach(set -> set.forEach(container -> note(container,
                container.getReservedResource() != null ? "dropped"
                    : name + " after " + selector.getMaximumKillWaitTimeMs())));
            for (String path : getQueuePartitions().keySet()) {
                getQueuePartitions(path).forEach(selector instanceof FifoCandidatesSelector
                    ? OrderedPolicy.this::note : OrderedPolicy.this::noteApps);
            }
            return chosen;
        }
    }

    public OrderedPolicy(CapacityScheduler scheduler, boolean mendsRemainder) {
        super(scheduler.getRMContext(), scheduler, SystemClock.getInstance());
        List<PreemptionCandidatesSelector> selectors = Fields.read(this, "candidatesSelectionPolicies");
        for (int i = 0; i < selectors.size(); i++) {
            PreemptionCandidatesSelector selector = selectors.get(i);
            String name = "intra-queue";
            if (selector instanceof FifoCandidatesSelector) {
                name = i == 0 ? "guarantee" : "balance";
                Fields.write(selector, "preemptableAmountCalculator",
                    new OrderedShares(Fields.read(selector, "preemptableAmountCalculator"), mendsRemainder));
            }
            selectors.set(i, new Watched(selector, name));
        }
    }

    public Map<String, String> lines() {
        return lines;
    }

    public void note(RMContainer container, String fate) {
        lines.put("container " + container.getApplicationAttemptId().getApplicationId().getId() + "/"
            + container.getContainerId().getContainerId(), fate);
    }

    /** Whether the line is about an app of a leaf where no order satisfies Hadoop's comparison of each pair. */
    public boolean isRankedInACircle(String line) {
        return getQueuePartitions().values().stream().flatMap(partitions -> partitions.values().stream())
            .anyMatch(queue -> queue.getApps() instanceof TreeSet<TempAppPerPartition> apps && isDisordered(apps)
                && apps.stream().anyMatch(app -> line.startsWith(nameOf(app, queue))));
    }

    private static boolean isDisordered(TreeSet<TempAppPerPartition> set) {
        List<TempAppPerPartition> apps = new ArrayList<>(set);
        return IntStream.range(0, apps.size()).anyMatch(i -> apps.subList(0, i).stream().anyMatch(before ->
            set.comparator().compare(before, apps.get(i)) >= 0 || set.comparator().compare(apps.get(i), before) <= 0));
    }

    @Override
    public Set<String> getLeafQueueNames() {
        return new TreeSet<>(super.getLeafQueueNames());
    }

    @Override
    public Set<String> getAllPartitions() {
        return new TreeSet<>(super.getAllPartitions());
    }

    @Override
    public LinkedHashSet<String> getUnderServedQueuesPerPartition(String partition) {
        Set<String> paths = super.getUnderServedQueuesPerPartition(partition);
        return paths == null ? null : new LinkedHashSet<>(new TreeSet<>(paths));
    }

    private void note(TempQueuePerPartition queue) {
        String owner = "queue " + queue.queueName + "[" + queue.partition + "]";
        note(owner, "untouchable", queue.untouchableExtra);
        note(owner, "ideal", queue.idealAssigned);
        note(owner, "to_be_preempted", queue.toBePreempted);
        note(owner, "actually_preempted", queue.getActuallyToBePreempted());
    }

    /** Hadoop also works these out for a leaf that is exempt, and then ignores them. */
    private void noteApps(TempQueuePerPartition queue) {
        if (queue.getApps().isEmpty() || queue.leafQueue.getIntraQueuePreemptionDisabled()) {
            return;
        }
        for (TempAppPerPartition app : queue.getApps()) {
            String owner = nameOf(app, queue);
            note(owner, "am", app.getAMUsed());
            note(owner, "selected", app.selected);
            note(owner, "ideal", app.idealAssigned);
            note(owner, "unmet", app.getToBePreemptFromOther());
            note(owner, "to_be_preempted", app.toBePreempted);
            note(owner, "actually_preempted", app.getActuallyToBePreempted());
        }
        queue.getUsersPerPartition().forEach((name, user) -> {
            String owner = "user " + name + " of " + queue.queueName + "[" + queue.partition + "]";
            note(owner, "limit", user.getUserLimit());
            note(owner, "ideal", user.idealAssigned);
        });
    }

    private static String nameOf(TempAppPerPartition app, TempQueuePerPartition queue) {
        return "app " + app.getApplicationId().getId() + "[" + queue.partition + "]";
    }

    private static long[] parts(Resource amount) {
        return Arrays.stream(amount.getResources()).mapToLong(ResourceInformation::getValue).toArray();
    }

    private void note(String owner, String figure, Resource amount) {
        lines.put(owner + " " + figure, Arrays.stream(parts(amount))
            .limit(getResourceCalculator() instanceof DominantResourceCalculator ? Long.MAX_VALUE : 1)
            .mapToObj(Long::toString).collect(Collectors.joining(" ")));
    }
}
