package bobbin.differential;

import static org.apache.hadoop.thirdparty.protobuf.ByteString.copyFromUtf8;

import cluster.Calls.Allocate;
import cluster.Calls.Call;
import cluster.Calls.FinishMaster;
import cluster.Calls.Heartbeat;
import cluster.Calls.Kill;
import cluster.Calls.Move;
import cluster.Calls.RegisterMaster;
import cluster.Calls.RegisterNode;
import cluster.Calls.Reprioritise;
import cluster.Calls.Submit;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.thirdparty.protobuf.InvalidProtocolBufferException;
import org.apache.hadoop.thirdparty.protobuf.TextFormat;
import yarn.Apps.ApplicationSubmissionContext;
import yarn.Attempts.FinalApplicationStatus;
import yarn.Containers.ContainerState;
import yarn.Ids.NodeId;
import yarn.Launch.ContainerLaunchContext;
import yarn.Resources.Priority;
import yarn.Resources.ResourceRequest;

/** Either a call, in bobbin's terms, or a configuration. The first step is a configuration, and later ones reload. */
record Step(Call call, Site site) {
    static final String ANY = "*";

    static Step configure(Site site) {
        return new Step(Call.getDefaultInstance(), site);
    }

    static Step of(Call.Builder call) {
        return new Step(call.build(), null);
    }

    // Clients

    static ApplicationSubmissionContext.Builder app(int id, String queue, Size master) {
        return ApplicationSubmissionContext.newBuilder().setApplicationId(Id.ofApp(id)).setQueue(copyFromUtf8(queue))
            .setAmContainerSpec(ContainerLaunchContext.getDefaultInstance()).setResource(master.message());
    }

    static Step submit(String user, ApplicationSubmissionContext.Builder app) {
        return of(Call.newBuilder().setSubmit(
            Submit.newBuilder().setUser(copyFromUtf8(user)).setContext(app.build().toByteString())));
    }

    static Step kill(int app) {
        return of(Call.newBuilder().setKill(Kill.newBuilder().setApp(Id.ofApp(app))));
    }

    static Step move(int app, String queue) {
        return of(Call.newBuilder().setMove(Move.newBuilder().setApp(Id.ofApp(app)).setQueue(copyFromUtf8(queue))));
    }

    static Step reprioritise(int app, int priority) {
        return of(Call.newBuilder().setReprioritise(
            Reprioritise.newBuilder().setApp(Id.ofApp(app)).setPriority(priority)));
    }

    // Masters

    static Step registerMaster(int app, int attempt) {
        return of(Call.newBuilder().setRegisterMaster(
            RegisterMaster.newBuilder().setAttempt(Id.ofAttempt(app, attempt))));
    }

    static ResourceRequest.Builder ask(int priority, String place, Size size, int count) {
        return ResourceRequest.newBuilder().setPriority(Priority.newBuilder().setPriority(priority))
            .setResourceName(copyFromUtf8(place)).setCapability(size.message()).setNumContainers(count);
    }

    static Step allocate(int app, int attempt, ResourceRequest.Builder... asks) {
        Allocate.Builder allocate = Allocate.newBuilder().setAttempt(Id.ofAttempt(app, attempt));
        List.of(asks).forEach(allocate::addAsks);
        return of(Call.newBuilder().setAllocate(allocate));
    }

    static Step release(Id container) {
        return of(Call.newBuilder().setAllocate(Allocate.newBuilder()
            .setAttempt(Id.ofAttempt(container.app(), container.attempt())).addReleases(container.message())));
    }

    static Step finishMaster(int app, int attempt) {
        return of(Call.newBuilder().setFinishMaster(FinishMaster.newBuilder().setAttempt(Id.ofAttempt(app, attempt))
            .setStatus(FinalApplicationStatus.APP_SUCCEEDED)));
    }

    // Nodes

    static Step registerNode(String host, Size size, String label) {
        RegisterNode.Builder node = RegisterNode.newBuilder().setId(nodeId(host)).setTotal(size.message())
            .setRack(copyFromUtf8(Racks.of(host)));
        return of(Call.newBuilder().setRegisterNode(label.isEmpty() ? node : node.addLabels(copyFromUtf8(label))));
    }

    static Step heartbeat(String host, boolean healthy, Collection<Id> running, Map<Id, Integer> exitStatuses) {
        Heartbeat.Builder beat = Heartbeat.newBuilder().setId(nodeId(host));
        beat.getHealthBuilder().setHealthy(healthy);
        running.forEach(id -> beat.addContainersBuilder().setContainerId(id.message())
            .setState(ContainerState.C_RUNNING));
        exitStatuses.forEach((id, status) -> beat.addContainersBuilder().setContainerId(id.message())
            .setState(ContainerState.C_COMPLETE).setExitStatus(status));
        return of(Call.newBuilder().setHeartbeat(beat));
    }

    static Step heartbeat(String host, Id... running) {
        return heartbeat(host, true, List.of(running), Map.of());
    }

    static Step unregisterNode(String host) {
        return of(Call.newBuilder().setUnregisterNode(nodeId(host)));
    }

    /** The number of the app that the call is about. */
    int app() {
        return switch (call.getCallCase()) {
            case SUBMIT -> submitted().getApplicationId().getId();
            case KILL -> call.getKill().getApp().getId();
            case MOVE -> call.getMove().getApp().getId();
            case REPRIORITISE -> call.getReprioritise().getApp().getId();
            case ALLOCATE -> call.getAllocate().getAttempt().getApplicationId().getId();
            case FINISH_MASTER -> call.getFinishMaster().getAttempt().getApplicationId().getId();
            default -> throw new AssertionError("no app is named in " + this);
        };
    }

    ApplicationSubmissionContext submitted() {
        try {
            return ApplicationSubmissionContext.parseFrom(call.getSubmit().getContext());
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public String toString() {
        if (site != null) {
            return "configure " + site.settings().toString().replace(Site.CAPACITY, "");
        }
        TextFormat.Printer printer = TextFormat.printer();
        String text = !call.hasSubmit() ? printer.shortDebugString(call)
            : "submit as " + call.getSubmit().getUser().toStringUtf8() + " " + printer.shortDebugString(submitted());
        return text.replace(" cluster_timestamp: " + Id.CLUSTER_TIMESTAMP, "")
            .replaceAll("app_attempt_id \\{ application_id \\{ id: (\\d+) } attemptId: (\\d+) } id: ", "$1_$2_");
    }

    private static NodeId nodeId(String host) {
        return NodeId.newBuilder().setHost(copyFromUtf8(host)).setPort(1).build();
    }
}
