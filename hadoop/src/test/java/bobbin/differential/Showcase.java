package bobbin.differential;

import static bobbin.differential.Step.ANY;

import cluster.Calls.Call;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.thirdparty.com.google.common.util.concurrent.Uninterruptibles;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.thirdparty.protobuf.TextFormat;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.ClusterMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeEventType;
import yarn.Resources.ExecutionType;
import yarn.Resources.ResourceRequest;

/** Brings a ResourceManager and another scheduler to one state, which has some of all that can be reported. */
public final class Showcase implements AutoCloseable {
    public static final String LOST = Racks.host(0, 0);
    public static final String BUSY = Racks.host(0, 1);
    public static final String PLAN = "root.plan";
    public static final int APPS = 9;
    public static final Pattern LIVE_APPS = Pattern.compile("application_\\d+_000[6-9]");
    /** The start of the year 2100. */
    public static final long ARRIVAL_MS = 4_102_444_800_000L;
    public static final long HOUR_MS = 3_600_000;
    public static final Site SITE = Site.plain().with(
        "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
        "yarn.resource-types=disks", "yarn.resource-types.disks.maximum-allocation=4",
        "yarn.cluster.max-application-priority=10", "maximum-am-resource-percent=0.5",
        "yarn.node-labels.enabled=true", "bobbin.node-labels=gpu", "root.accessible-node-labels.gpu.capacity=100",
        "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled=true",
        "yarn.resourcemanager.am-scheduling.node-blacklisting-disable-threshold=0.9",
        "yarn.resourcemanager.reservation-system.enable=true",
        "root.queues=team,solo,plan", "root.team.capacity=40", "root.solo.capacity=35", "root.plan.capacity=25",
        "root.solo.maximum-capacity=80", "root.solo.user-limit-factor=2", "root.solo.minimum-user-limit-percent=25",
        "root.solo.accessible-node-labels=gpu", "root.solo.accessible-node-labels.gpu.capacity=100",
        "root.solo.default-application-priority=2", "root.solo.user-settings.bob.weight=2",
        "root.team.queues=x,y,z", "root.team.x.capacity=3w", "root.team.y.capacity=1w", "root.team.z.capacity=1.1w",
        "root.team.x.user-limit-factor=4", "root.team.x.ordering-policy=fair", "root.team.x.max-parallel-apps=7",
        "root.team.y.maximum-application-lifetime=86400", "root.team.y.maximum-allocation-mb=4096",
        "root.team.z.state=STOPPED", "root.team.z.priority=3", "root.team.accessible-node-labels= ",
        "root.plan.reservable=true", "root.plan.instantaneous-max-capacity=100", "root.plan.average-capacity=100");

    /** As in core-default.xml, which a BareManager does not read. */
    private static final String[] WEB_DEFAULTS = {"hadoop.http.authentication.simple.anonymous.allowed=true",
        "hadoop.http.filter.initializers=org.apache.hadoop.http.lib.StaticUserWebFilter"};
    private static final String SPARE = Racks.host(1, 0);
    private static final String LABELLED = Racks.host(1, 1);
    private static final Size SMALL = Size.of(1024, 1);
    private static final Size NODE = new Size(8192, 8, 4, 0);

    private final Hadoop hadoop;
    private final Scheduler other;
    private final Map<String, Set<Id>> running = new HashMap<>();

    public interface Scheduler {
        void take(Call call) throws IOException;
    }

    /** With a real store, a step is over only when nothing waits to be saved. */
    private final class Patient extends Chance {
        @Override
        void drain(Events events) {
            do {
                events.drain();
                Thread.yield();
            } while (hadoop.manager().getRMContext().getRMApps().values().stream().anyMatch(Patient::isSaving)
                && !Thread.currentThread().isInterrupted());
        }

        private static boolean isSaving(RMApp app) {
            return app.getState().name().endsWith("SAVING")
                || app.getAppAttempts().values().stream().anyMatch(one -> one.getState().name().endsWith("SAVING"));
        }
    }

    /** The ResourceManager keeps its records in that store. */
    public Showcase(Path directory, Site site, Configuration store, Scheduler other) throws IOException {
        this.other = other;
        Site own = site.with(YarnConfiguration.RECOVERY_ENABLED + "=true").with(WEB_DEFAULTS);
        for (Map.Entry<String, String> setting : store) {
            own = own.with(setting.getKey() + "=" + setting.getValue());
        }
        ClusterMetrics.destroy();
        hadoop = new Hadoop(directory, new Patient());
        hadoop.take(Step.configure(own));
        hadoop.manager().start();
    }

    public String url() throws ReflectiveOperationException {
        return "http://127.0.0.1:" + hadoop.manager().webPort();
    }

    public static String app(int number) {
        return Theirs.app(Id.ofApp(number)).toString();
    }

    public void addDoomedNode() throws IOException {
        register(LOST, "");
    }

    /** After this heartbeat, the other scheduler must lose it by itself. */
    public void loseNode() throws IOException {
        beat(LOST);
        hadoop.manager().events.handle(new RMNodeEvent(NodeId.newInstance(LOST, 1), RMNodeEventType.EXPIRE));
        hadoop.manager().events.drain();
    }

    public void addNodes() throws IOException {
        String sick = Racks.host(2, 0);
        String gone = Racks.host(2, 1);
        for (String host : List.of(BUSY, SPARE, sick, gone)) {
            register(host, "");
        }
        register(LABELLED, "gpu");
        take(Step.heartbeat(sick, false, Set.of(), Map.of()), "heartbeat { health { report: 'No disk.' time: 5 } "
            + "node_utilization { physical_memory_mb: 100 } containers_utilization {} }");
        take(Step.unregisterNode(gone), "");
    }

    public void endApps() throws IOException {
        submit(1, "ann", "solo", "application_name: 'größe <b>' applicationType: 'SPARK' applicationTags: 'nightly'");
        launch(1, 1, BUSY);
        take(Step.finishMaster(1, 1), "finish_master { diagnostics: 'Done.' tracking_url: 'http://history/1' }");
        exit(BUSY, new Id(1, 1, 1), 0);

        submit(2, "bob", "solo", "maxAppAttempts: 2");
        launch(2, 1, BUSY);
        exit(BUSY, new Id(2, 1, 1), 1);
        launch(2, 2, SPARE);
        exit(SPARE, new Id(2, 2, 1), 1);

        submit(3, "ann", "x", "");
        launch(3, 1, BUSY);
        take(Step.kill(3), "");
        exit(BUSY, new Id(3, 1, 1), -106);
        submit(4, "bob", "y", "");
        take(Step.kill(4), "");
        submit(5, "bob", "z", "");
    }

    /** The first is on its second attempt. It has lost a container to preemption, has one reserved, and wants more. */
    public void runApps() throws IOException {
        submit(6, "ann", "root.team.x", "maxAppAttempts: 2 priority { priority: 5 }");
        launch(6, 1, SPARE);
        exit(SPARE, new Id(6, 1, 1), 1);
        launch(6, 2, BUSY);
        take(Step.allocate(6, 2, ask(1, ANY, new Size(2048, 1, 1, 0), 2)), "");
        beat(BUSY);
        beat(BUSY);
        take(Step.allocate(6, 2), "");
        beat(BUSY, new Id(6, 2, 2), new Id(6, 2, 3));
        exit(BUSY, new Id(6, 2, 3), -102);
        take(Step.allocate(6, 2, ask(2, ANY, Size.of(6144, 1), 1), ask(3, ANY, SMALL, 2), ask(3, SPARE, SMALL, 1)),
            "allocate { progress: 0.25 blacklist_additions: '" + SPARE + "' }");

        submit(7, "bob", "solo", "node_label_expression: 'gpu'");
        launch(7, 1, LABELLED);
        submit(8, "ann", "solo", "unmanaged_am: true");
        take(Step.registerMaster(8, 1), "");
        beat(BUSY);
        submit(APPS, "cy", "y", "");
    }

    public void reserve() throws IOException {
        hadoop.manager().getRMContext().getReservationSystem().synchronizePlan(PLAN, false);
        String stage = "reservation_resources { capability { memory: 1024 virtual_cores: 1 } num_containers: %d "
            + "duration: " + HOUR_MS + " } ";
        reserve(1, 0, 2,
            "reservation_requests { interpreter: R_ORDER " + stage.formatted(1) + stage.formatted(2) + "}");
        reserve(2, 5, 1, "reservation_requests { interpreter: R_ALL " + stage.formatted(3) + "}");
        reserve(3, 9, 1, "recurrence_expression: '86400000' reservation_requests { interpreter: R_ANY "
            + stage.formatted(1) + "}");
    }

    @Override
    public void close() {
        hadoop.close();
    }

    private void reserve(int number, long hour, long hours, String definition) throws IOException {
        long arrival = ARRIVAL_MS + hour * HOUR_MS;
        take(Step.of(Call.newBuilder()), ("submit_reservation { id { id: %d cluster_timestamp: %d } user: 'ann' queue: "
            + "'%s' definition { arrival: %d deadline: %d reservation_name: 'nightly' %s } }")
            .formatted(number, Id.CLUSTER_TIMESTAMP, PLAN, arrival, arrival + hours * HOUR_MS, definition));
    }

    private void register(String host, String label) throws IOException {
        take(Step.registerNode(host, NODE, label),
            "register_node { http_port: 8042 version: '3.4' physical { memory: 10000 virtual_cores: 2 } }");
        beat(host);
    }

    private void submit(int app, String user, String queue, String fields) throws IOException {
        take(Step.submit(user, merge(fields, Step.app(app, queue, SMALL))), "");
    }

    private void launch(int app, int attempt, String host) throws IOException {
        beat(host);
        beat(host, new Id(app, attempt, 1));
        take(Step.registerMaster(app, attempt),
            "register_master { host: 'master' rpc_port: 7 tracking_url: 'master:4040' }");
    }

    private void beat(String host, Id... started) throws IOException {
        running(host).addAll(List.of(started));
        report(host, Map.of());
        Uninterruptibles.sleepUninterruptibly(2, TimeUnit.MILLISECONDS); // So that every container has used something.
    }

    private void exit(String host, Id container, int status) throws IOException {
        running(host).remove(container);
        report(host, Map.of(container, status));
    }

    private Set<Id> running(String host) {
        return running.computeIfAbsent(host, key -> new TreeSet<>());
    }

    private void report(String host, Map<Id, Integer> ended) throws IOException {
        take(Step.heartbeat(host, true, running(host), ended), "heartbeat { health { time: 1234 } node_utilization { "
            + "physical_memory_mb: 3000 virtual_memory_mb: 5000 cpu: 0.3 } containers_utilization { cpu: 0.1 } }");
    }

    /** `fields` are added to the step's call. */
    private void take(Step step, String fields) throws IOException {
        Call.Builder call = step.call().toBuilder().mergeFrom(merge(fields, Call.newBuilder()).build());
        if (hadoop.take(Step.of(call)).refused()) {
            throw new AssertionError("Hadoop refused " + call + ": " + hadoop.complaint());
        }
        other.take(call.build());
    }

    /** Hadoop's own clients always give the type. */
    private static ResourceRequest.Builder ask(int priority, String place, Size size, int count) {
        ResourceRequest.Builder ask = Step.ask(priority, place, size, count);
        ask.getExecutionTypeRequestBuilder().setExecutionType(ExecutionType.GUARANTEED);
        return ask;
    }

    private static <B extends Message.Builder> B merge(String fields, B message) throws IOException {
        TextFormat.merge(fields, message);
        return message;
    }
}
