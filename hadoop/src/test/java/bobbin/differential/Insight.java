package bobbin.differential;

import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractCSQueue.CapacityConfigType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.SchedulingMode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.FairOrderingPolicy;

/** What Hadoop knows and a {@link State} does not show. Apps must be in the scheduler. */
record Insight(Hadoop hadoop) {
    /** Gives the name back if it is no queue's. */
    String pathOf(ByteString name) {
        CSQueue queue = scheduler().getQueue(name.toStringUtf8());
        return queue == null ? name.toStringUtf8() : queue.getQueuePath();
    }

    boolean admitsNoApps() {
        CSQueue any = scheduler().getRootQueue().getChildQueues().get(0);
        return scheduler().getNumClusterNodes() == 0
            && any.getCapacityConfigType() == CapacityConfigType.ABSOLUTE_RESOURCE;
    }

    boolean isHeld(int app) {
        return !attempt(app).isRunnable();
    }

    boolean isActive(int app) {
        FiCaSchedulerApp attempt = attempt(app);
        return attempt.getCSLeafQueue().getApplications().stream().anyMatch(active -> active == attempt);
    }

    /** Those of finished apps whose masters have not yet exited are among them. */
    Stream<FiCaSchedulerApp> waitingAttempts() {
        return scheduler().getSchedulerApplications().keySet().stream().map(id -> id.getId())
            .filter(app -> !isActive(app)).map(this::attempt);
    }

    /** A queue forgets a user whose only apps are held. */
    boolean hasUser(int app) {
        return attempt(app).getCSLeafQueue().getUser(attempt(app).getUser()) != null;
    }

    boolean waitsInFairQueue(int app) {
        return attempt(app).getCSLeafQueue().getOrderingPolicy() instanceof FairOrderingPolicy && !isActive(app);
    }

    boolean keepsContainers(int app) {
        return hadoop.app(app).getApplicationSubmissionContext().getKeepContainersAcrossApplicationAttempts();
    }

    boolean reservesAsGuest(int app) {
        return attempt(app).getReservedContainers().stream().anyMatch(reserved -> !reserved.getNodeLabelExpression()
            .equals(scheduler().getNode(reserved.getReservedNode()).getPartition()));
    }

    int firstPriority(int app) {
        return scheduler().getSchedulerApplications().get(hadoop.app(app).getApplicationId()).getPriority()
            .getPriority();
    }

    /** Whether its headroom is worked out from its present queue and user. */
    boolean hasHeadroom(int app) {
        FiCaSchedulerApp attempt = attempt(app);
        Object provider = Fields.read(attempt, "headroomProvider");
        return provider != null && Fields.read(provider, "queue") == attempt.getQueue()
            && Fields.read(provider, "user") == attempt.getCSLeafQueue().getUser(attempt.getUser());
    }

    /** Does what working out the app's headroom would have done to its queue: the waiting users are counted anew. */
    void workOutUserLimits(int app) {
        FiCaSchedulerApp attempt = attempt(app);
        Set<String> asked = attempt.getAppSchedulingInfo().getRequestedPartitions();
        for (String partition : asked.isEmpty() ? Set.of("") : asked) {
            attempt.getCSLeafQueue().getResourceLimitForActiveUsers(attempt.getUser(), scheduler().getClusterResource(),
                partition, SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY);
        }
    }

    boolean remembersOnlyLabels(int app) {
        Set<String> partitions = attempt(app).getAppSchedulingInfo().getRequestedPartitions();
        return !partitions.isEmpty() && !partitions.contains("");
    }

    private FiCaSchedulerApp attempt(int app) {
        return scheduler().getApplicationAttempt(hadoop.app(app).getCurrentAppAttempt().getAppAttemptId());
    }

    private CapacityScheduler scheduler() {
        return hadoop.manager().capacityScheduler();
    }
}
