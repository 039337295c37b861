package bobbin.hadoop;

import static org.junit.Assert.assertEquals;

import cluster.Calls;
import cluster.Calls.Action;
import cluster.Calls.Answer;
import cluster.Calls.Call;
import cluster.Calls.ToMaster;
import cluster.Calls.ToNode;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.CodedOutputStream;
import org.apache.hadoop.thirdparty.protobuf.UnknownFieldSet;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.ReservationAllocationState;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationReportPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationSubmissionContextPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ReservationAllocationStatePBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos;
import yarn.Attempts.FinalApplicationStatus;
import yarn.Containers;
import yarn.Ids;
import yarn.Reports;
import yarn.Resources;

/** A server's own scheduler, with the test as its clients, its app masters and its one node. */
final class OwnScheduler implements AutoCloseable {
    private static final long GREETING = 0x0053_5000_0030_0000L;
    private static final int REQUEST_ID = 0x8000_0001;
    private static final int VERSION_FIELD = 1;
    private static final int SECRET_FIELD = 2;
    private static final int SCHEDULE_FIELD = 21;
    private static final int ANSWER_FIELD = 15;
    private static final Resources.Resource SMALL = size(1024, 1);

    private final Settings settings;
    private final Socket socket = new Socket();
    private final Map<Object, Integer> responseIds = new HashMap<>();
    private Ids.NodeId node;

    OwnScheduler(Bobbin bobbin) throws Exception {
        settings = new Settings(bobbin.configuration());
        socket.connect(Settings.address(settings.urls.get(0)));
        socket.getOutputStream().write(ByteBuffer.allocate(Long.BYTES).putLong(GREETING).array());
        socket.getInputStream().readNBytes(Long.BYTES);
    }

    /** The containers are those that it already runs. */
    void registerNode(NodeId id, ContainerId... running) throws IOException {
        node = Ids.NodeId.newBuilder().setHost(ByteString.copyFromUtf8(id.getHost())).setPort(id.getPort()).build();
        Calls.RegisterNode.Builder request = Calls.RegisterNode.newBuilder().setId(node).setTotal(size(16_384, 16));
        for (ContainerId container : running) {
            request.addContainersBuilder().getStatusBuilder().setContainerId(ours(container))
                .setState(Containers.ContainerState.C_RUNNING).setCapability(SMALL);
        }
        assertEquals(List.of(), toNode(Call.newBuilder().setRegisterNode(request)).getKillsList());
    }

    /** Returns the containers of the masters that the node is told to start. */
    List<ContainerId> heartbeat(int exitStatus, ContainerId... ended) throws IOException {
        Calls.Heartbeat.Builder request = Calls.Heartbeat.newBuilder().setId(node).setResponseId(responseIds.get(node));
        for (ContainerId container : ended) {
            request.addContainersBuilder().setContainerId(ours(container))
                .setState(Containers.ContainerState.C_COMPLETE).setExitStatus(exitStatus);
        }
        return toNode(Call.newBuilder().setHeartbeat(request)).getLaunchesList().stream()
            .map(launch -> theirs(launch.getContainer())).toList();
    }

    ContainerId awaitLaunch() throws InterruptedException {
        List<ContainerId> launched = new ArrayList<>();
        Workspace.await("a master's launch", () -> launched.addAll(heartbeat(0)));
        assertEquals(1, launched.size());
        return launched.get(0);
    }

    /** Gives the context its id. */
    ApplicationId submit(String user, ApplicationSubmissionContext context) throws IOException {
        Ids.ApplicationId id = call(Call.newBuilder().setNewApp(Calls.NewApp.getDefaultInstance())).getAppId();
        context.setApplicationId(theirs(id));
        call(Call.newBuilder().setSubmit(Calls.Submit.newBuilder().setUser(ByteString.copyFromUtf8(user))
            .setContext(((ApplicationSubmissionContextPBImpl) context).getProto().toByteString())));
        return theirs(id);
    }

    void kill(ApplicationId app, String diagnostics) throws IOException {
        call(Call.newBuilder().setKill(
            Calls.Kill.newBuilder().setApp(ours(app)).setDiagnostics(ByteString.copyFromUtf8(diagnostics))));
    }

    void move(ApplicationId app, String queue) throws IOException {
        call(Call.newBuilder().setMove(
            Calls.Move.newBuilder().setApp(ours(app)).setQueue(ByteString.copyFromUtf8(queue))));
    }

    void reprioritise(ApplicationId app, int priority) throws IOException {
        call(Call.newBuilder().setReprioritise(
            Calls.Reprioritise.newBuilder().setApp(ours(app)).setPriority(priority)));
    }

    void registerMaster(ApplicationAttemptId attempt) throws IOException {
        toMaster(attempt,
            Call.newBuilder().setRegisterMaster(Calls.RegisterMaster.newBuilder().setAttempt(ours(attempt))));
    }

    /** Asks for one container, and waits for it. */
    ContainerId allocate(ApplicationAttemptId attempt) throws Exception {
        List<Containers.Container> granted = new ArrayList<>(allocate(attempt, List.of(
            Resources.ResourceRequest.newBuilder().setPriority(Resources.Priority.newBuilder().setPriority(1))
                .setResourceName(ByteString.copyFromUtf8("*")).setCapability(SMALL).setNumContainers(1).build())));
        Workspace.await("a container", () -> heartbeat(0).isEmpty() && granted.addAll(allocate(attempt, List.of())));
        return theirs(granted.get(0));
    }

    void finishMaster(ApplicationAttemptId attempt, String diagnostics) throws IOException {
        toMaster(attempt, Call.newBuilder().setFinishMaster(Calls.FinishMaster.newBuilder().setAttempt(ours(attempt))
            .setStatus(FinalApplicationStatus.APP_SUCCEEDED).setDiagnostics(ByteString.copyFromUtf8(diagnostics))));
    }

    /** Any call, for any node or master. It gets the response id that is due. */
    void take(Call given) throws IOException {
        Call.Builder call = given.toBuilder();
        if (call.hasRegisterNode()) {
            node = call.getRegisterNode().getId();
            toNode(call);
        } else if (call.hasHeartbeat()) {
            node = call.getHeartbeat().getId();
            call.getHeartbeatBuilder().setResponseId(responseIds.get(node));
            toNode(call);
        } else if (call.hasAllocate()) {
            Object attempt = call.getAllocate().getAttempt();
            call.getAllocateBuilder().setResponseId(responseIds.getOrDefault(attempt, 0));
            toMaster(attempt, call);
        } else {
            call(call);
        }
    }

    ApplicationReport report(ApplicationId app) throws IOException {
        Reports.ApplicationReport report =
            call(Call.newBuilder().setListApps(Calls.List.newBuilder().setApp(ours(app)))).getApps(0);
        return new ApplicationReportPBImpl(YarnProtos.ApplicationReportProto.parseFrom(report.toByteString()));
    }

    /** The queue that each is charged to. */
    Map<ContainerId, String> containers() throws IOException {
        return call(Call.newBuilder().setListContainers(Calls.List.getDefaultInstance())).getContainersList().stream()
            .collect(Collectors.toMap(report -> theirs(report.getContainer()), Calls.ContainerReport::getQueue));
    }

    List<ReservationAllocationState> reservations() throws IOException {
        List<ReservationAllocationState> reservations = new ArrayList<>();
        Call.Builder list = Call.newBuilder().setListReservations(Calls.List.getDefaultInstance());
        for (Calls.ReservationReport report : call(list).getReservationsList()) {
            reservations.add(new ReservationAllocationStatePBImpl(
                YarnProtos.ReservationAllocationStateProto.parseFrom(report.getRecord().toByteString())));
        }
        return reservations;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private List<Containers.Container> allocate(ApplicationAttemptId attempt, List<Resources.ResourceRequest> asks)
        throws IOException {
        return toMaster(attempt, Call.newBuilder().setAllocate(Calls.Allocate.newBuilder().setAttempt(ours(attempt))
            .setResponseId(responseIds.get(attempt)).addAllAsks(asks))).getAllocatedList();
    }

    private ToNode toNode(Call.Builder call) throws IOException {
        ToNode answer = call(call).getNode();
        assertEquals(answer.getReason(), Action.CONTINUE, answer.getAction());
        responseIds.put(node, answer.getResponseId());
        return answer;
    }

    private ToMaster toMaster(Object attempt, Call.Builder call) throws IOException {
        ToMaster answer = call(call).getMaster();
        assertEquals(answer.getReason(), Action.CONTINUE, answer.getAction());
        responseIds.put(attempt, answer.getResponseId());
        return answer;
    }

    private Answer call(Call.Builder call) throws IOException {
        Message request = new Message().number(VERSION_FIELD, 1).text(SECRET_FIELD, settings.secret)
            .bytes(SCHEDULE_FIELD, call.build().toByteArray());
        ByteBuffer frame = ByteBuffer.allocate(Relay.HEADER_BYTES + request.size());
        frame.putLong(Integer.BYTES + request.size()).putInt(REQUEST_ID);
        request.writeTo(CodedOutputStream.newInstance(frame.array(), Relay.HEADER_BYTES, request.size()));
        byte[] reply = Relay.body(Relay.forward(frame.array(), socket));
        new Reply(reply).orThrow();
        UnknownFieldSet.Field answer = UnknownFieldSet.parseFrom(reply).getField(ANSWER_FIELD);
        return Answer.parseFrom(answer.getLengthDelimitedList().get(0));
    }

    private static Resources.Resource size(int memoryMb, int vcores) {
        return Resources.Resource.newBuilder().setMemory(memoryMb).setVirtualCores(vcores).build();
    }

    private static Ids.ApplicationId ours(ApplicationId id) {
        return Ids.ApplicationId.newBuilder().setClusterTimestamp(id.getClusterTimestamp()).setId(id.getId()).build();
    }

    private static Ids.ApplicationAttemptId ours(ApplicationAttemptId id) {
        return Ids.ApplicationAttemptId.newBuilder().setApplicationId(ours(id.getApplicationId()))
            .setAttemptId(id.getAttemptId()).build();
    }

    private static Ids.ContainerId ours(ContainerId id) {
        return Ids.ContainerId.newBuilder().setAppAttemptId(ours(id.getApplicationAttemptId()))
            .setId(id.getContainerId()).build();
    }

    private static ApplicationId theirs(Ids.ApplicationId id) {
        return ApplicationId.newInstance(id.getClusterTimestamp(), id.getId());
    }

    private static ContainerId theirs(Containers.Container container) {
        Ids.ApplicationAttemptId attempt = container.getId().getAppAttemptId();
        return ContainerId.newContainerId(
            ApplicationAttemptId.newInstance(theirs(attempt.getApplicationId()), attempt.getAttemptId()),
            container.getId().getId());
    }
}
