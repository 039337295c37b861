package bobbin.differential;

import cluster.Calls.Allocate;
import cluster.Calls.Call;
import cluster.Calls.FinishMaster;
import cluster.Calls.Heartbeat;
import cluster.Calls.RegisterMaster;
import cluster.Calls.RegisterNode;
import cluster.Calls.SubmitReservation;
import cluster.Calls.Utilization;
import java.io.IOException;
import java.lang.reflect.UndeclaredThrowableException;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.MoveApplicationAcrossQueuesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.ReservationSubmissionRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.UpdateApplicationPriorityRequest;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.ResourceBlacklistRequest;
import org.apache.hadoop.yarn.api.records.ResourceUtilization;
import org.apache.hadoop.yarn.client.util.YarnClientUtils;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.nodelabels.CommonNodeLabelsManager;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.UnRegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;

/** Hadoop's CapacityScheduler in its ResourceManager. Each call goes to the service that an RPC would reach. */
final class Hadoop implements Side {
    private final Path directory;
    private final BareManager manager;
    private final Chance chance;
    private final Map<ApplicationAttemptId, Integer> responseIds = new HashMap<>();
    private RMContext context;
    private Site site;
    private String complaint = "";

    Hadoop(Path directory, Chance chance) {
        this.directory = directory;
        this.chance = chance;
        manager = new BareManager(directory);
    }

    BareManager manager() {
        return manager;
    }

    Site site() {
        return site;
    }

    RMApp app(int id) {
        return context.getRMApps().get(ApplicationId.newInstance(Id.CLUSTER_TIMESTAMP, id));
    }

    @Override
    public Outcome take(Step step) throws IOException {
        if (site == null) {
            start(step.site());
            return Outcome.DONE;
        }
        Outcome outcome = Outcome.REFUSED;
        try {
            outcome = step.site() != null ? reload(step.site()) : call(step.call());
        } catch (YarnException | IOException e) {
            complaint = e.getMessage();
        }
        chance.drain(manager.events);
        chance.afterStep(manager.capacityScheduler(), site);
        return outcome;
    }

    @Override
    public State state() {
        return HadoopState.of(manager);
    }

    @Override
    public String complaint() {
        return complaint;
    }

    @Override
    public void close() {
        manager.stop();
    }

    private void start(Site first) throws IOException {
        site = first;
        site.write(directory);
        manager.open();
        context = manager.getRMContext();
        String labels = site.get("bobbin.node-labels", null);
        if (labels != null) {
            context.getNodeLabelManager().addToCluserNodeLabels(YarnClientUtils.buildNodeLabelsFromStr(labels));
        }
    }

    private Outcome reload(Site next) throws IOException {
        next.write(directory);
        manager.refreshQueues();
        site = next;
        return Outcome.DONE;
    }

    private Outcome call(Call call) throws IOException, YarnException {
        var clients = manager.getClientRMService();
        switch (call.getCallCase()) {
            case SUBMIT -> as(UserGroupInformation.createRemoteUser(call.getSubmit().getUser().toStringUtf8()),
                () -> clients.submitApplication(
                    SubmitApplicationRequest.newInstance(Theirs.context(call.getSubmit().getContext()))));
            case KILL -> clients.forceKillApplication(
                KillApplicationRequest.newInstance(Theirs.app(call.getKill().getApp())));
            case MOVE -> clients.moveApplicationAcrossQueues(MoveApplicationAcrossQueuesRequest.newInstance(
                Theirs.app(call.getMove().getApp()), call.getMove().getQueue().toStringUtf8()));
            case REPRIORITISE -> clients.updateApplicationPriority(UpdateApplicationPriorityRequest.newInstance(
                Theirs.app(call.getReprioritise().getApp()),
                Priority.newInstance(call.getReprioritise().getPriority())));
            case REGISTER_MASTER -> {
                return registerMaster(call.getRegisterMaster());
            }
            case ALLOCATE -> {
                return allocate(call.getAllocate());
            }
            case FINISH_MASTER -> finishMaster(call.getFinishMaster());
            case SUBMIT_RESERVATION -> reserve(call.getSubmitReservation());
            case REGISTER_NODE -> registerNode(call.getRegisterNode());
            case HEARTBEAT -> heartbeat(call.getHeartbeat());
            case UNREGISTER_NODE -> manager.getResourceTrackerService().unRegisterNodeManager(
                UnRegisterNodeManagerRequest.newInstance(Theirs.node(call.getUnregisterNode())));
            default -> throw new AssertionError("no step makes the call " + call);
        }
        return Outcome.DONE;
    }

    private Outcome registerMaster(RegisterMaster call) throws IOException, YarnException {
        ApplicationAttemptId attempt = Theirs.attempt(call.getAttempt());
        var response = as(masterOf(attempt), () -> manager.getApplicationMasterService().registerApplicationMaster(
            RegisterApplicationMasterRequest.newInstance(call.getHost().toStringUtf8(), call.getRpcPort(),
                call.getTrackingUrl().toStringUtf8())));
        return new Outcome(false, idsOf(response.getContainersFromPreviousAttempts()), Map.of(), Size.NONE);
    }

    private Outcome allocate(Allocate call) throws IOException, YarnException {
        ApplicationAttemptId attempt = Theirs.attempt(call.getAttempt());
        AllocateRequest request = AllocateRequest.newInstance(responseIds.getOrDefault(attempt, 0), call.getProgress(),
            Theirs.each(call.getAsksList(), Theirs::ask), Theirs.each(call.getReleasesList(), Theirs::container),
            ResourceBlacklistRequest.newInstance(
                Theirs.each(call.getBlacklistAdditionsList(), ByteString::toStringUtf8),
                Theirs.each(call.getBlacklistRemovalsList(), ByteString::toStringUtf8)));
        var response = as(masterOf(attempt), () -> manager.getApplicationMasterService().allocate(request));
        responseIds.put(attempt, response.getResponseId());
        Map<Id, Integer> ended = new TreeMap<>();
        List<ContainerStatus> late = chance.lateCompletions(manager, app(attempt.getApplicationId().getId()));
        Stream.concat(response.getCompletedContainersStatuses().stream(), late.stream())
            .forEach(status -> ended.put(Id.of(status.getContainerId()), status.getExitStatus()));
        return new Outcome(false, idsOf(response.getAllocatedContainers()), ended,
            Size.of(response.getAvailableResources()));
    }

    private void finishMaster(FinishMaster call) throws IOException, YarnException {
        ApplicationAttemptId attempt = Theirs.attempt(call.getAttempt());
        as(masterOf(attempt), () -> manager.getApplicationMasterService().finishApplicationMaster(
            FinishApplicationMasterRequest.newInstance(FinalApplicationStatus.SUCCEEDED,
                call.getDiagnostics().toStringUtf8(), call.getTrackingUrl().toStringUtf8())));
    }

    private void reserve(SubmitReservation call) throws IOException, YarnException {
        as(UserGroupInformation.createRemoteUser(call.getUser().toStringUtf8()),
            () -> manager.getClientRMService().submitReservation(ReservationSubmissionRequest.newInstance(
                Theirs.definition(call.getDefinition()), call.getQueue().toStringUtf8(),
                ReservationId.newInstance(call.getId().getClusterTimestamp(), call.getId().getId()))));
    }

    /** The label is set as if that had been done before any app came, so that only the node's arrival has an effect. */
    private void registerNode(RegisterNode call) throws IOException, YarnException {
        NodeId id = Theirs.node(call.getId());
        if (call.getLabelsCount() > 0) {
            context.getNodeLabelManager().replaceLabelsOnNode(Map.of(
                NodeId.newInstance(id.getHost(), CommonNodeLabelsManager.WILDCARD_PORT),
                Set.of(call.getLabels(0).toStringUtf8())));
            manager.events.discard();
        }
        RegisterNodeManagerRequest request = RegisterNodeManagerRequest.newInstance(id, call.getHttpPort(),
            Theirs.resource(call.getTotal()), call.getVersion().toStringUtf8(), List.of(), List.of());
        if (call.hasPhysical()) {
            request.setPhysicalResource(Theirs.resource(call.getPhysical()));
        }
        request.setNodeStatus(status(id, 0, true, Heartbeat.getDefaultInstance()));
        manager.getResourceTrackerService().registerNodeManager(request);
    }

    private void heartbeat(Heartbeat call) throws IOException, YarnException {
        NodeId id = Theirs.node(call.getId());
        int responseId = context.getRMNodes().get(id).getLastNodeHeartBeatResponse().getResponseId();
        manager.getResourceTrackerService().nodeHeartbeat(NodeHeartbeatRequest.newInstance(
            status(id, responseId, call.getHealth().getHealthy(), call),
            context.getContainerTokenSecretManager().getCurrentKey(), context.getNMTokenSecretManager().getCurrentKey(),
            null));
    }

    private static NodeStatus status(NodeId id, int responseId, boolean healthy, Heartbeat call) {
        var health = NodeHealthStatus.newInstance(healthy, call.getHealth().getReport().toStringUtf8(),
            call.getHealth().getTime());
        return NodeStatus.newInstance(id, responseId, Theirs.each(call.getContainersList(), Theirs::status),
            new ArrayList<>(), health, utilization(call.getContainersUtilization()),
            call.hasNodeUtilization() ? utilization(call.getNodeUtilization()) : null, null);
    }

    private static ResourceUtilization utilization(Utilization ours) {
        return ResourceUtilization.newInstance(ours.getPhysicalMemoryMb(), ours.getVirtualMemoryMb(), ours.getCpu());
    }

    private static Set<Id> idsOf(List<Container> containers) {
        return new TreeSet<>(Theirs.each(containers, container -> Id.of(container.getId())));
    }

    private static UserGroupInformation masterOf(ApplicationAttemptId attempt) {
        UserGroupInformation master = UserGroupInformation.createRemoteUser("master");
        master.addTokenIdentifier(new AMRMTokenIdentifier(attempt, 0));
        return master;
    }

    private static <T> T as(UserGroupInformation user, PrivilegedExceptionAction<T> action)
        throws IOException, YarnException {
        try {
            return user.doAs(action);
        } catch (UndeclaredThrowableException e) {
            throw (YarnException) e.getCause();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
