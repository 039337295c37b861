package bobbin.preemption;

import bobbin.preemption.Snapshot.Containers;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceUsage;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.objenesis.ObjenesisHelper;

/** An attempt that shows the policy what a snapshot says. */
final class PosedApp extends FiCaSchedulerApp {
    private Snapshot.App plan;
    private PosedLeaf leaf;
    private ApplicationAttemptId id;
    private List<RMContainer> containers;

    private PosedApp() {
        super(null, null, null, null, null);
    }

    static PosedApp of(Snapshot.App plan, PosedLeaf leaf) {
        PosedApp app = ObjenesisHelper.newInstance(PosedApp.class);
        app.plan = plan;
        app.leaf = leaf;
        app.id = ApplicationAttemptId.newInstance(ApplicationId.newInstance(0, plan.id()), 1);
        app.containers = new ArrayList<>();
        app.attemptResourceUsage = new ResourceUsage();
        app.attemptResourceUsage.setAMUsed(PosedScheduler.resource(plan.master()));
        plan.containers().forEach(app::add);
        return app;
    }

    private void add(Containers group) {
        Resource size = PosedScheduler.resource(group.size());
        for (int i = 0; i < group.count(); i++) {
            RMContainer container = PosedContainer.of(group, this, containers.size() + 1);
            containers.add(container);
            leaf.charge(plan.user(), container);
            if (group.reserved()) {
                attemptResourceUsage.incReserved(group.node(), size);
            } else {
                attemptResourceUsage.incUsed(group.node(), size);
            }
            if (group.am()) {
                attemptResourceUsage.incAMUsed(group.node(), size);
            }
        }
    }

    @Override
    public Collection<RMContainer> getLiveContainers() {
        return containers.stream().filter(container -> container.getReservedResource() == null).toList();
    }

    /** Hadoop lists them in hash order. This is bobbin's. */
    @Override
    public List<RMContainer> getReservedContainers() {
        return containers.stream().filter(container -> container.getReservedResource() != null).sorted(Comparator
            .comparing(RMContainer::getAllocatedSchedulerKey).thenComparing(RMContainer::getContainerId).reversed())
            .toList();
    }

    @Override
    public Map<String, Resource> getTotalPendingRequestsPerPartition() {
        Map<String, Resource> pending = new HashMap<>();
        plan.pending().forEach((label, amount) -> pending.put(label, PosedScheduler.resource(amount)));
        return pending;
    }

    @Override
    public boolean isWaitingForAMContainer() {
        return plan.containers().stream().noneMatch(Containers::am);
    }

    @Override
    public ApplicationAttemptId getApplicationAttemptId() {
        return id;
    }

    @Override
    public ApplicationId getApplicationId() {
        return id.getApplicationId();
    }

    @Override
    public long getStartTime() {
        return plan.id();
    }

    @Override
    public Priority getPriority() {
        return Priority.newInstance(plan.priority());
    }

    @Override
    public String getUser() {
        return plan.user();
    }

    @Override
    public String getQueueName() {
        return plan.queue();
    }

    @Override
    public AbstractLeafQueue getCSLeafQueue() {
        return leaf;
    }

    @Override
    public int hashCode() {
        return plan.id();
    }

    @Override
    public boolean equals(Object other) {
        return this == other;
    }
}
