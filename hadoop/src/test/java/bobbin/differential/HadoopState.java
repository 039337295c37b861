package bobbin.differential;

import cluster.Calls.ContainerState;
import cluster.Calls.QueueState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceUsage;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.LeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import yarn.Reports.YarnApplicationState;

/** Reads a ResourceManager's state, through getters that change nothing. */
final class HadoopState {
    private final State state =
        new State(new ArrayList<>(), new ArrayList<>(), new HashSet<>(), new HashSet<>(), new HashSet<>());
    private final Set<String> partitions = new HashSet<>(Set.of(""));

    static State of(BareManager manager) {
        HadoopState reader = new HadoopState();
        reader.partitions.addAll(manager.getRMContext().getNodeLabelManager().getClusterNodeLabelNames());
        manager.getRMContext().getRMApps().values().forEach(reader::addApp);
        reader.addScheduler(manager.capacityScheduler());
        reader.state.containers().sort(Comparator.comparing(State.Container::id));
        reader.state.apps().sort(Comparator.comparing(State.App::id));
        return reader.state;
    }

    private void addApp(RMApp app) {
        RMAppAttempt attempt = app.getCurrentAppAttempt();
        state.apps().add(new State.App(app.getApplicationId().getId(), app.getUser(),
            YarnApplicationState.valueOf(app.createApplicationState().name()), app.getQueue(),
            app.getApplicationPriority().getPriority(),
            attempt == null ? 0 : attempt.getAppAttemptId().getAttemptId()));
    }

    private void addScheduler(CapacityScheduler scheduler) {
        for (var app : scheduler.getSchedulerApplications().values()) {
            FiCaSchedulerApp attempt = app.getCurrentAppAttempt();
            attempt.getLiveContainers().forEach(this::addContainer);
            attempt.getReservedContainers().forEach(this::addContainer);
        }
        scheduler.getAllNodes().forEach(node ->
            state.nodes().add(new State.Node(node.getNodeID().getHost(), Size.of(node.getAllocatedResource()))));
        addQueue(scheduler.getRootQueue());
    }

    private void addContainer(RMContainer held) {
        var container = held.getContainer();
        state.containers().add(new State.Container(Id.of(container.getId()), container.getNodeId().getHost(),
            Size.of(container.getResource()), container.getPriority().getPriority(), container.getAllocationRequestId(),
            ContainerState.valueOf("CONTAINER_" + held.getState()), held.isAMContainer()));
    }

    private void addQueue(CSQueue queue) {
        String path = queue.getQueuePath();
        QueueState queueState = QueueState.valueOf("QUEUE_" + queue.getState());
        List<CSQueue> children = List.of();
        if (queue instanceof LeafQueue leaf) {
            state.queues().add(new State.Queue(path, queueState, leaf.getNumApplications(),
                leaf.getNumActiveApplications(), leaf.getNumPendingApplications(), leaf.getMaxApplications(),
                leaf.getMaxApplicationsPerUser()));
        } else {
            state.queues().add(new State.Queue(path, queueState, queue.getNumApplications(), 0, 0, 0, 0));
            children = queue.getChildQueues();
        }
        partitions.forEach(partition -> addShare(queue, partition));
        children.forEach(this::addQueue);
    }

    private void addShare(CSQueue queue, String partition) {
        ResourceUsage usage = queue.getQueueResourceUsage();
        State.Share share = new State.Share(queue.getQueuePath(), partition,
            Size.of(queue.getEffectiveCapacity(partition)), Size.of(queue.getEffectiveMaxCapacity(partition)),
            Size.of(usage.getUsed(partition)), Size.of(usage.getPending(partition)),
            Size.of(usage.getAMUsed(partition)));
        if (!share.isEmpty()) {
            state.shares().add(share);
        }
    }
}
