package bobbin.preemption;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.LeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.SchedulingMode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.UsersManager.User;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.AbstractComparatorOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FairOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FifoOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.OrderingPolicy;
import org.apache.hadoop.yarn.util.resource.Resources;
import org.objenesis.ObjenesisHelper;

/** A leaf that shows the policy what a snapshot says. Its order of apps is Hadoop's own. */
final class PosedLeaf extends LeafQueue {
    private Snapshot.Queue plan;
    private Resource minimum;
    private OrderingPolicy<FiCaSchedulerApp> active;
    private List<FiCaSchedulerApp> apps;
    private Map<String, User> users;
    private Map<String, TreeSet<RMContainer>> guests;

    private PosedLeaf() throws IOException {
        super(null, null, null, null);
    }

    static PosedLeaf of(Snapshot.Queue plan, Snapshot snapshot) {
        PosedLeaf leaf = ObjenesisHelper.newInstance(PosedLeaf.class);
        leaf.plan = plan;
        leaf.minimum = PosedScheduler.minimum(snapshot);
        leaf.active = plan.ordering().equals("fair") ? new FairOrderingPolicy<>() : new FifoOrderingPolicy<>();
        leaf.apps = new ArrayList<>();
        leaf.users = new HashMap<>();
        leaf.guests = new HashMap<>();
        snapshot.apps().stream().filter(app -> app.queue().equals(plan.path())).forEach(leaf::add);
        return leaf;
    }

    private void add(Snapshot.App appPlan) {
        users.computeIfAbsent(appPlan.user(), User::new);
        PosedApp app = PosedApp.of(appPlan, this);
        AbstractComparatorOrderingPolicy.updateSchedulingResourceUsage(app.getSchedulingResourceUsage());
        apps.add(app);
        if (appPlan.active()) {
            active.addSchedulableEntity(app);
        }
    }

    void charge(String user, RMContainer container) {
        String partition = container.getAllocatedNode().getHost();
        users.get(user).getResourceUsage().incUsed(partition, container.getAllocatedResource());
        if (!partition.equals(container.getNodeLabelExpression())) {
            guests.computeIfAbsent(partition, unused -> new TreeSet<>()).add(container);
        }
    }

    @Override
    public Resource getTotalPendingResourcesConsideringUserLimit(Resource total, String label, boolean unreserved) {
        Snapshot.Share share = plan.partitions().get(label);
        Resource reserved = unreserved ? PosedScheduler.resource(share.reserved()) : Resources.none();
        return Resources.componentwiseMax(Resources.subtract(PosedScheduler.resource(share.pending()), reserved),
            Resources.none());
    }

    @Override
    public Resource getResourceLimitForAllUsers(String user, Resource cluster, String label, SchedulingMode mode) {
        return PosedScheduler.resource(plan.partitions().get(label).userLimit());
    }

    @Override
    public Map<String, TreeSet<RMContainer>> getIgnoreExclusivityRMContainers() {
        return guests;
    }

    @Override
    public OrderingPolicy<FiCaSchedulerApp> getOrderingPolicy() {
        return active;
    }

    @Override
    public Collection<FiCaSchedulerApp> getApplications() {
        return active.getSchedulableEntities();
    }

    @Override
    public Collection<FiCaSchedulerApp> getAllApplications() {
        return apps;
    }

    @Override
    public Set<String> getAllUsers() {
        return users.keySet();
    }

    @Override
    public User getUser(String name) {
        return users.get(name);
    }

    @Override
    public User getOrCreateUser(String name) {
        return users.get(name);
    }

    @Override
    public Resource getMinimumAllocation() {
        return minimum;
    }

    @Override
    public float getMaxAMResourcePerQueuePercent() {
        return plan.maxAmPercent();
    }
}
