package bobbin.preemption;

import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerImpl;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;
import org.objenesis.ObjenesisHelper;

/** A container that shows the policy what a snapshot says. */
final class PosedContainer extends RMContainerImpl {
    private Snapshot.Containers plan;
    private PosedApp app;
    private ContainerId id;
    private SchedulerRequestKey key;
    private NodeId node;

    private PosedContainer() {
        super(null, null, null, null, null, null);
    }

    static PosedContainer of(Snapshot.Containers plan, PosedApp app, int number) {
        PosedContainer container = ObjenesisHelper.newInstance(PosedContainer.class);
        container.plan = plan;
        container.app = app;
        container.id = ContainerId.newContainerId(app.getApplicationAttemptId(), number);
        container.key = new SchedulerRequestKey(Priority.newInstance(plan.priority()), plan.requestId(), null);
        container.node = NodeId.newInstance(plan.node(), 1);
        return container;
    }

    @Override
    public ContainerId getContainerId() {
        return id;
    }

    @Override
    public ApplicationAttemptId getApplicationAttemptId() {
        return app.getApplicationAttemptId();
    }

    @Override
    public String getQueueName() {
        return app.getQueueName();
    }

    @Override
    public Resource getAllocatedResource() {
        return PosedScheduler.resource(plan.size());
    }

    @Override
    public Resource getReservedResource() {
        return plan.reserved() ? getAllocatedResource() : null;
    }

    @Override
    public NodeId getAllocatedNode() {
        return node;
    }

    @Override
    public SchedulerRequestKey getAllocatedSchedulerKey() {
        return key;
    }

    @Override
    public String getNodeLabelExpression() {
        return plan.label();
    }

    @Override
    public boolean isAMContainer() {
        return plan.am();
    }
}
