package bobbin.preemption;

import bobbin.differential.Events;
import bobbin.differential.Fields;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractCSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueuePreemptionSettings;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueueUsageTracker;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.ParentQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.QueueCapacities;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.QueuePath;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.policy.PriorityUtilizationQueueOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;
import org.apache.hadoop.yarn.util.resource.Resources;
import org.objenesis.ObjenesisHelper;

/**
 * A scheduler that shows the policy what a snapshot says. Its parts are made without their constructors, and have only
 * what the policy reads. Mocks would be too slow.
 */
final class PosedScheduler extends CapacityScheduler {
    private Snapshot snapshot;
    private Context context;
    private CapacitySchedulerConfiguration settings;
    private Map<String, CSQueue> queues;
    private Map<String, Snapshot.Partition> partitions;

    private static final class Labels extends RMNodeLabelsManager {
        private Map<String, Snapshot.Partition> partitions;

        @Override
        public Set<String> getClusterNodeLabelNames() {
            return partitions.keySet();
        }

        @Override
        public Resource getResourceByLabel(String label, Resource cluster) {
            return resource(partitions.get(label).total());
        }

        @Override
        public boolean isExclusiveNodeLabel(String label) {
            return partitions.get(label).exclusive();
        }
    }

    private static final class Context extends RMContextImpl {
        private Labels labels;
        private Events events;

        @Override
        public RMNodeLabelsManager getNodeLabelManager() {
            return labels;
        }

        @Override
        public Events getDispatcher() {
            return events;
        }

        @Override
        public Configuration getYarnConfiguration() {
            return null;
        }
    }

    static PosedScheduler of(Snapshot snapshot, Events events) {
        PosedScheduler scheduler = ObjenesisHelper.newInstance(PosedScheduler.class);
        scheduler.snapshot = snapshot;
        scheduler.partitions = new HashMap<>();
        snapshot.cluster().partitions().forEach(partition -> scheduler.partitions.put(partition.name(), partition));
        Labels labels = ObjenesisHelper.newInstance(Labels.class);
        labels.partitions = scheduler.partitions;
        scheduler.context = ObjenesisHelper.newInstance(Context.class);
        scheduler.context.labels = labels;
        scheduler.context.events = events;
        scheduler.settings = new CapacitySchedulerConfiguration(new Configuration(false), false);
        snapshot.config().forEach((key, value) ->
            scheduler.settings.set("yarn.resourcemanager.monitor.capacity.preemption." + key, value.toString()));
        scheduler.queues = new HashMap<>();
        scheduler.pose(snapshot.queues().get(0));
        return scheduler;
    }

    static Resource resource(long[] amount) {
        Resource resource = Resource.newInstance(0, 0);
        for (int i = 0; i < amount.length; i++) {
            resource.setResourceValue(i, amount[i]);
        }
        return resource;
    }

    static Resource minimum(Snapshot snapshot) {
        return resource((long[]) snapshot.config().get("minimum_allocation"));
    }

    private CSQueue pose(Snapshot.Queue plan) {
        List<CSQueue> children =
            snapshot.queues().stream().filter(each -> each.isChildOf(plan)).map(this::pose).toList();
        AbstractCSQueue queue = children.isEmpty() ? PosedLeaf.of(plan, snapshot) : parent(plan, children);
        CSQueuePreemptionSettings preemption = ObjenesisHelper.newInstance(CSQueuePreemptionSettings.class);
        Fields.write(preemption, "preemptionDisabled", plan.preemptionDisabled());
        Fields.write(preemption, "intraQueuePreemptionDisabledInHierarchy", plan.intraQueueDisabled());
        Fields.write(queue, "preemptionSettings", preemption);
        Fields.write(queue, "queuePath", new QueuePath(plan.path()));
        Fields.write(queue, "priority", Priority.newInstance(plan.priority()));
        Fields.write(queue, "readLock", new ReentrantReadWriteLock().readLock());
        Fields.write(queue, "usageTracker", new CSQueueUsageTracker(null));
        Fields.write(queue, "queueCapacities", new QueueCapacities(false));
        plan.partitions().forEach((label, share) -> setFigures(queue, label, share));
        queues.put(plan.path(), queue);
        return queue;
    }

    private static ParentQueue parent(Snapshot.Queue plan, List<CSQueue> children) {
        ParentQueue parent = ObjenesisHelper.newInstance(ParentQueue.class);
        Fields.write(parent, "childQueues", children);
        Fields.write(parent, "queueOrderingPolicy",
            new PriorityUtilizationQueueOrderingPolicy(plan.childOrdering().equals("priority-utilization")));
        return parent;
    }

    private void setFigures(CSQueue queue, String label, Snapshot.Share share) {
        ResourceCalculator calculator = getResourceCalculator();
        Resource total = resource(partitions.get(label).total());
        Resource guaranteed = resource(share.guaranteed());
        queue.getQueueResourceQuotas().setEffectiveMinResource(label, guaranteed);
        queue.getQueueResourceQuotas().setEffectiveMaxResource(label, resource(share.max()));
        queue.getQueueResourceUsage().setUsed(label, resource(share.used()));
        queue.getQueueCapacities().setAbsoluteCapacity(label, (float) share.absoluteCapacity());
        queue.getQueueCapacities().setUsedCapacity(label, calculator.divide(total, resource(share.used()),
            Resources.max(calculator, total, guaranteed, minimum(snapshot))));
    }

    @Override
    public FiCaSchedulerNode getSchedulerNode(NodeId id) {
        FiCaSchedulerNode node = ObjenesisHelper.newInstance(FiCaSchedulerNode.class);
        node.updateLabels(id.getHost().isEmpty() ? Set.of() : Set.of(id.getHost()));
        return node;
    }

    @Override
    public Resource getClusterResource() {
        return partitions.values().stream().map(partition -> resource(partition.total())).reduce(Resources::add).get();
    }

    @Override
    public ResourceCalculator getResourceCalculator() {
        return snapshot.has("calculator", "dominant") ? new DominantResourceCalculator()
            : new DefaultResourceCalculator();
    }

    @Override
    public CapacitySchedulerConfiguration getConfiguration() {
        return settings;
    }

    @Override
    public RMContext getRMContext() {
        return context;
    }

    @Override
    public CSQueue getRootQueue() {
        return getQueue("root");
    }

    @Override
    public CSQueue getQueue(String path) {
        return queues.get(path);
    }

    @Override
    public String normalizeQueueName(String path) {
        return path;
    }
}
