package bobbin.bench;

import bobbin.differential.BareManager;
import bobbin.differential.Fields;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.hadoop.net.NodeBase;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.UpdatedContainerInfo;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.util.Records;

/** Does what allocate.c does, by calling Hadoop's CapacityScheduler. The events that it sends out are dropped. */
final class HadoopCluster implements Closeable {
    private static final Priority PRIORITY = Priority.newInstance(1);
    private static final ContainerUpdates NO_UPDATES = new ContainerUpdates();

    private final BareManager manager;
    private final CapacityScheduler scheduler;
    private final List<Node> nodes = new ArrayList<>();
    private final List<Master> masters = new ArrayList<>();
    private int tick;

    private record Task(ContainerId id, int firstTick, int lastTick) {
    }

    /** Its port is its place in the list, plus one. */
    private final class Node extends RMNodeImpl {
        private final List<Task> tasks = new ArrayList<>();

        Node(Workload.Node plan, int port) {
            super(NodeId.newInstance(plan.host(), port), manager.getRMContext(), plan.host(), port, 0,
                new NodeBase(plan.host(), plan.rack()), Resource.newInstance(plan.memory(), plan.vcores()), "");
        }

        @Override
        public NodeState getState() {
            return NodeState.RUNNING;
        }

        @Override
        public List<UpdatedContainerInfo> pullContainerUpdates() {
            List<ContainerStatus> started = new ArrayList<>();
            List<ContainerStatus> ended = new ArrayList<>();
            for (Task task : tasks) {
                if (task.firstTick == tick) {
                    started.add(ContainerStatus.newInstance(task.id, ContainerState.RUNNING, "", 0));
                } else if (task.lastTick == tick) {
                    ended.add(ContainerStatus.newInstance(task.id, ContainerState.COMPLETE, "", 0));
                }
            }
            tasks.removeIf(task -> task.lastTick == tick);
            return List.of(new UpdatedContainerInfo(started, ended, List.of()));
        }
    }

    private final class Master {
        private final Workload.App plan;
        private final ApplicationAttemptId attempt;
        private boolean mustAsk = true;

        Master(Workload.App plan, ApplicationId app) {
            this.plan = plan;
            attempt = ApplicationAttemptId.newInstance(app, 1);
        }

        int call() {
            List<ResourceRequest> asks = new ArrayList<>();
            for (String place : mustAsk ? plan.places() : List.<String>of()) {
                asks.add(ResourceRequest.newInstance(PRIORITY, place,
                    Resource.newInstance(plan.memory(), plan.vcores()), plan.backlog(), true, ""));
            }
            List<Container> granted =
                scheduler.allocate(attempt, asks, null, List.of(), null, null, NO_UPDATES).getContainers();
            for (Container container : granted) {
                nodes.get(container.getNodeId().getPort() - 1).tasks
                    .add(new Task(container.getId(), tick + 1, tick + 1 + plan.ticks()));
            }
            mustAsk = !granted.isEmpty();
            return granted.size();
        }
    }

    HadoopCluster(Workload workload, Path site) throws Exception {
        manager = new ManagerWithoutTokens(site);
        manager.open();
        scheduler = manager.capacityScheduler();
        workload.nodes.forEach(plan -> nodes.add(new Node(plan, nodes.size() + 1)));
        addNodes();
        for (Workload.App plan : workload.apps) {
            masters.add(new Master(plan, submit(plan)));
        }
    }

    Placement.Tick tick() {
        tick++;
        long start = System.nanoTime();
        for (Node node : nodes) {
            scheduler.handle(new NodeUpdateSchedulerEvent(node));
            manager.events.discard();
        }
        long middle = System.nanoTime();
        long granted = 0;
        for (Master master : masters) {
            granted += tick >= master.plan.start() ? master.call() : 0;
            manager.events.discard();
        }
        return new Placement.Tick(granted, (middle - start) / 1e9, (System.nanoTime() - middle) / 1e9);
    }

    /** What the policy asks of the scheduler is done after the clock has stopped. */
    Callable<Preemption.Round> rounds() {
        ProportionalCapacityPreemptionPolicy policy = new ProportionalCapacityPreemptionPolicy();
        policy.init(manager.getConfig(), manager.getRMContext(), scheduler);
        return () -> {
            double seconds = Bench.seconds(policy::editSchedule);
            manager.events.drain();
            Map<?, Map<?, Set<?>>> bySelector = Fields.read(policy, "pcsMap");
            return new Preemption.Round(
                bySelector.values().stream().flatMap(byApp -> byApp.values().stream()).mapToInt(Set::size).sum(),
                seconds);
        };
    }

    @Override
    public void close() {
        manager.stop();
    }

    /** An event for each node would work out every queue's limits anew, for minutes. One for the last will do. */
    private void addNodes() {
        for (Node node : nodes.subList(0, nodes.size() - 1)) {
            scheduler.addNodes(List.of(new FiCaSchedulerNode(node, false)));
            manager.getRMContext().getNodeLabelManager().activateNode(node.getNodeID(), node.getTotalCapability());
        }
        scheduler.handle(new NodeAddedSchedulerEvent(nodes.get(nodes.size() - 1)));
        manager.events.discard();
    }

    private ApplicationId submit(Workload.App plan) throws IOException, InterruptedException {
        ApplicationId id = ApplicationId.newInstance(BareManager.getClusterTimeStamp(), masters.size() + 1);
        ApplicationSubmissionContext context = ApplicationSubmissionContext.newInstance(id, "", plan.queue(), null,
            Records.newRecord(ContainerLaunchContext.class), true, false, 1, null);
        UserGroupInformation.createRemoteUser(plan.user()).doAs((PrivilegedExceptionAction<?>)
            () -> manager.getClientRMService().submitApplication(SubmitApplicationRequest.newInstance(context)));
        manager.events.drain();
        return id;
    }
}
