package bobbin.differential;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;

import cluster.Calls;
import cluster.Calls.Action;
import cluster.Calls.Answer;
import cluster.Calls.Call;
import cluster.Calls.ToMaster;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import yarn.Reports.ApplicationReport;

/** bobbin's scheduler, built with the sanitizers, behind tests/differential/driver.c. */
final class Ours implements Side {
    private static final Path DRIVER = Path.of(System.getProperty("bobbin.build"), "asan", "driver");
    private static final Calls.List ALL = Calls.List.getDefaultInstance();

    private final Path directory;
    private final Process process;
    private final DataOutputStream requests;
    private final DataInputStream replies;
    private final Map<Object, Integer> responseIds = new HashMap<>();
    private boolean started;
    private String complaint = "";

    Ours(Path directory) throws IOException {
        this.directory = directory;
        process = new ProcessBuilder(DRIVER.toString()).redirectError(Redirect.INHERIT).start();
        requests = new DataOutputStream(process.getOutputStream());
        replies = new DataInputStream(new BufferedInputStream(process.getInputStream()));
    }

    /** The next configuration starts a new scheduler. */
    void forget() {
        started = false;
        responseIds.clear();
    }

    @Override
    public Outcome take(Step step) throws IOException {
        if (step.site() != null) {
            return configure(step.site());
        }
        if (step.call().hasSubmit()) {
            send(Call.newBuilder().setNewApp(Calls.NewApp.getDefaultInstance()));
            assertEquals(step.submitted().getApplicationId(), receive().getAppId());
        }
        Call.Builder call = step.call().toBuilder();
        Object caller = callerOf(call);
        if (call.hasHeartbeat()) {
            call.getHeartbeatBuilder().setResponseId(responseIds.getOrDefault(caller, 0));
        } else if (call.hasAllocate()) {
            call.getAllocateBuilder().setResponseId(responseIds.getOrDefault(caller, 0));
        }
        send(call);
        Answer answer = receive();
        return answer == null ? Outcome.REFUSED : outcomeOf(call, answer);
    }

    List<State.Container> containers() throws IOException {
        send(Call.newBuilder().setListContainers(ALL));
        return containersIn(receivePage());
    }

    @Override
    public State state() throws IOException {
        send(Call.newBuilder().setListContainers(ALL));
        send(Call.newBuilder().setListApps(ALL));
        send(Call.newBuilder().setListQueues(ALL));
        send(Call.newBuilder().setListNodes(ALL));
        State state = new State(containersIn(receivePage()), appsIn(receivePage()), new HashSet<>(), new HashSet<>(),
            new HashSet<>());
        receivePage().getQueuesList().forEach(queue -> addQueue(state, queue));
        receivePage().getNodesList().stream().filter(Calls.NodeReport::hasUsed).forEach(node ->
            state.nodes().add(new State.Node(node.getId().getHost().toStringUtf8(), Size.of(node.getUsed()))));
        return state;
    }

    List<Calls.PreemptionReport> lastRound() throws IOException {
        send(Call.newBuilder().setListPreemption(ALL));
        return receivePage().getPreemptionList();
    }

    /** In the default partition. */
    long reservedMemory(String queue) throws IOException {
        send(Call.newBuilder().setListQueues(ALL));
        return receivePage().getQueuesList().stream().filter(report -> report.getPath().equals(queue)).findAny()
            .orElseThrow().getPartitions(0).getReserved().getMemory();
    }

    @Override
    public String complaint() {
        return complaint;
    }

    @Override
    public void close() throws IOException {
        requests.close();
        assertEquals("the driver's exit status, which shows leaks", 0, process.onExit().join().exitValue());
    }

    private Outcome configure(Site site) throws IOException {
        site.write(directory);
        send(started ? 'R' : 'S', directory.toString().getBytes(StandardCharsets.UTF_8));
        boolean accepted = receive() != null;
        started |= accepted;
        return accepted ? Outcome.DONE : Outcome.REFUSED;
    }

    private static Object callerOf(Call.Builder call) {
        return switch (call.getCallCase()) {
            case REGISTER_NODE -> call.getRegisterNode().getId();
            case HEARTBEAT -> call.getHeartbeat().getId();
            case REGISTER_MASTER -> call.getRegisterMaster().getAttempt();
            case ALLOCATE -> call.getAllocate().getAttempt();
            default -> "";
        };
    }

    private Outcome outcomeOf(Call.Builder call, Answer answer) {
        ToMaster master = answer.getMaster();
        if (master.getAction() != Action.CONTINUE || answer.getNode().getAction() != Action.CONTINUE) {
            complaint = master.getReason() + answer.getNode().getReason();
            return Outcome.REFUSED;
        }
        responseIds.put(callerOf(call), answer.hasNode() ? answer.getNode().getResponseId() : master.getResponseId());
        Set<Id> granted = new TreeSet<>();
        Map<Id, Integer> ended = new TreeMap<>();
        master.getAllocatedList().forEach(container -> granted.add(Id.of(container.getId())));
        master.getInheritedList().forEach(container -> granted.add(Id.of(container.getId())));
        master.getCompletedList().forEach(status -> ended.put(Id.of(status.getContainerId()), status.getExitStatus()));
        return new Outcome(false, granted, ended, call.hasAllocate() ? Size.of(master.getHeadroom()) : Size.NONE);
    }

    private static List<State.Container> containersIn(Answer page) {
        List<State.Container> containers = new ArrayList<>();
        for (Calls.ContainerReport report : page.getContainersList()) {
            var container = report.getContainer();
            containers.add(new State.Container(Id.of(container.getId()), container.getNodeId().getHost().toStringUtf8(),
                Size.of(container.getResource()), container.getPriority().getPriority(),
                container.getAllocationRequestId(), report.getState(), report.getMaster()));
        }
        containers.sort(Comparator.comparing(State.Container::id));
        return containers;
    }

    private static List<State.App> appsIn(Answer page) {
        List<State.App> apps = new ArrayList<>();
        for (ApplicationReport app : page.getAppsList()) {
            apps.add(new State.App(app.getApplicationId().getId(), app.getUser().toStringUtf8(),
                app.getYarnApplicationState(), app.getQueue().toStringUtf8(), app.getPriority().getPriority(),
                app.getCurrentApplicationAttemptId().getAttemptId()));
        }
        apps.sort(Comparator.comparing(State.App::id));
        return apps;
    }

    private static void addQueue(State state, Calls.QueueReport queue) {
        state.queues().add(new State.Queue(queue.getPath(), queue.getState(), queue.getApps(), queue.getActiveApps(),
            queue.getPendingApps(), queue.getMaxApps(), queue.getMaxAppsPerUser()));
        for (Calls.QueueShare report : queue.getPartitionsList()) {
            State.Share share = new State.Share(queue.getPath(), report.getPartition(), Size.of(report.getGuaranteed()),
                Size.of(report.getMaximum()), Size.of(report.getUsed()), Size.of(report.getPending()),
                Size.of(report.getAmUsed()));
            if (!share.isEmpty()) {
                state.shares().add(share);
            }
        }
    }

    private void send(Call.Builder call) throws IOException {
        send('C', call.build().toByteArray());
    }

    private void send(char kind, byte[] body) throws IOException {
        requests.write(kind);
        requests.writeInt(body.length);
        requests.write(body);
    }

    /** Null for a refusal. */
    private Answer receive() throws IOException {
        requests.flush();
        boolean refused = replies.readByte() != 0;
        byte[] body = replies.readNBytes(replies.readInt());
        if (refused) {
            complaint = new String(body, StandardCharsets.UTF_8);
            return null;
        }
        return Answer.parseFrom(body);
    }

    private Answer receivePage() throws IOException {
        Answer page = receive();
        assertFalse("a report must fit one page; " + complaint, page == null || page.hasCursor());
        return page;
    }
}
