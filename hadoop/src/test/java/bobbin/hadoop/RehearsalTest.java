package bobbin.hadoop;

import static org.apache.hadoop.yarn.api.records.YarnApplicationState.ACCEPTED;
import static org.hamcrest.CoreMatchers.is;

import bobbin.differential.Site;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.api.protocolrecords.GetQueueInfoRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.ErrorCollector;

/** `bobbin rehearse` foretells what a real ResourceManager's recovery loses, from a store that another one wrote. */
public class RehearsalTest {
    private static final Site UNLABELLED = Site.plain().with("root.queues=default,team,reserved",
        "root.default.capacity=20", "root.team.capacity=40", "root.reserved.capacity=40",
        "root.reserved.reservable=true", "root.team.queues=etl,web", "root.team.etl.capacity=50",
        "root.team.web.capacity=50", "maximum-am-resource-percent=1", "root.default.user-limit-factor=5",
        "yarn.resourcemanager.reservation-system.enable=true", "yarn.resourcemanager.recovery.enabled=true");
    private static final Site BEFORE = UNLABELLED.with("yarn.node-labels.enabled=true", "bobbin.node-labels=gpu",
        "root.accessible-node-labels.gpu.capacity=100", "root.default.accessible-node-labels.gpu.capacity=100");
    private static final Site REMOVED =
        BEFORE.without("\\.etl\\.").with("root.team.queues=web", "root.team.web.capacity=100");
    private static final Site PARENT = BEFORE.with("root.team.etl.queues=daily", "root.team.etl.daily.capacity=100");
    private static final Site AMBIGUOUS = BEFORE.with("root.team.queues=etl,web,other", "root.team.other.capacity=0",
        "root.team.other.queues=etl", "root.team.other.etl.capacity=0");
    private static final String FAIL_FAST = Site.CAPACITY + "application.fail-fast";

    @Rule
    public final Workspace workspace = new Workspace();
    @Rule
    public final ErrorCollector errors = new ErrorCollector();
    private final Map<String, String> names = new HashMap<>();
    private Bobbin bobbin;
    private DrivenStore store;

    @Test
    public void itAgreesWithRecoveryUnderEachChange() throws Exception {
        bobbin = new Bobbin(workspace).serve();
        fillStore();
        store = DrivenStore.active(workspace, bobbin.configuration());

        agree("no change", BEFORE, false);
        agree("queue removed", REMOVED, true);
        agreeFailingFast("queue removed, fail-fast", REMOVED);
        agree("fail-fast in the scheduler's file", REMOVED.with(FAIL_FAST + "=true"), true);
        agree("now a parent", PARENT, true);
        agreeFailingFast("now a parent, fail-fast", PARENT);
        agree("ambiguous", AMBIGUOUS, true);
        agreeFailingFast("ambiguous, fail-fast", AMBIGUOUS);
        agree("leaf stopped", BEFORE.with("root.team.etl.state=STOPPED"), true);
        agree("parent stopped", BEFORE.with("root.team.state=STOPPED"), true);
        agree("fewer apps in a queue", BEFORE.with("root.team.etl.maximum-applications=2"), true);
        agree("fewer apps for a user", BEFORE.with("root.team.etl.maximum-applications=10",
            "root.team.etl.minimum-user-limit-percent=10"), true);
        agree("fewer apps in the cluster",
            BEFORE.with("maximum-applications=8", "global-queue-max-application=99"), true);
        agree("smaller allocations", BEFORE.with("yarn.scheduler.maximum-allocation-mb=1024"), false);
        agree("smaller allocations in a queue", BEFORE.with("root.default.maximum-allocation-mb=1024"), false);
        agree("label removed", UNLABELLED.with("yarn.node-labels.enabled=true"), false);
        agree("label out of reach", BEFORE.with("root.default.accessible-node-labels= ",
            "root.default.accessible-node-labels.gpu.capacity=0", "root.team.accessible-node-labels.gpu.capacity=100",
            "root.team.web.accessible-node-labels.gpu.capacity=100"), false);
        agree("labels off", UNLABELLED, false);
        agree("mapped elsewhere", BEFORE.with("queue-mappings=u:%user:web"), false);
        agree("mapped to a stopped queue", BEFORE.with("queue-mappings=u:%user:web", "root.team.web.state=STOPPED",
            "queue-mappings-override.enable=true"), true);
        agree("mapped to no queue", BEFORE.with("queue-mappings=u:%user:%user"), false);
        agree("absolute", UNLABELLED.with("root.default.capacity=[memory=2048,vcores=2]",
            "root.team.capacity=[memory=4096,vcores=4]", "root.team.etl.capacity=[memory=2048,vcores=2]",
            "root.team.web.capacity=[memory=2048,vcores=2]", "root.reserved.capacity=[memory=2048,vcores=2]",
            "root.reserved.reservable=false"), true);
        agree("plan removed",
            BEFORE.without("\\.reserved\\.").with("root.queues=default,team", "root.team.capacity=80"), true);
        agree("plan now a plain queue", BEFORE.with("root.reserved.reservable=false"), true);
        agree("now a plan", BEFORE.with("root.team.etl.reservable=true"), true);
        agree("reservations off", BEFORE.with("root.team.etl.reservable=true",
            "yarn.resourcemanager.reservation-system.enable=false"), true);
    }

    /** In each queue, apps that have an attempt and apps that have none yet. */
    private void fillStore() throws Exception {
        Yarn yarn = new Yarn(workspace, bobbin, Yarn.TESTED).configure(BEFORE);
        yarn.site.set(YarnConfiguration.FS_NODE_LABELS_STORE_ROOT_DIR, workspace.path("labels").toUri().toString());
        Child nodeManager = yarn.startNodeManager();
        Manager manager = yarn.startResourceManager(null).awaitActive();
        manager.addLabel("gpu");
        ReservationId reservation = manager.reserve("root.reserved", Duration.ZERO);
        names.put(reservation.toString(), Recovery.RESERVATION);
        GetQueueInfoRequest itsQueue = GetQueueInfoRequest.newInstance(reservation.toString(), false, false, false);
        Workspace.await("the reservation to begin", () -> manager.client.getQueueInfo(itsQueue).getQueueInfo() != null);
        List<ApplicationId> started = List.of(
            submit(manager, "started large", "default", app -> app.setResource(Resource.newInstance(2048, 1))),
            submit(manager, "started", "etl", app -> { }),
            submit(manager, "unmanaged", "root.team.etl", app -> app.setUnmanagedAM(true)),
            submit(manager, "unmanaged labelled", "default", app -> {
                app.setUnmanagedAM(true);
                app.setNodeLabelExpression("gpu");
            }),
            submit(manager, "unmanaged in plan", "root.reserved", app -> {
                app.setUnmanagedAM(true);
                app.setReservationID(reservation);
            }));
        Workspace.await("the attempts", () -> bobbin.ids("attempts").size() == started.size());
        nodeManager.freeze();
        manager.kill(submit(manager, "killed", "etl", app -> { }));
        submit(manager, "waiting", "etl", app -> { });
        submit(manager, "waiting by path", "root.team.etl", app -> { });
        submit(manager, "waiting large", "default", app -> app.setResource(Resource.newInstance(2048, 1)));
        submit(manager, "waiting labelled", "default", app -> app.setNodeLabelExpression("gpu"));
        submit(manager, "waiting in plan", "root.reserved", app -> app.setReservationID(reservation));
        submit(manager, "waiting elsewhere", "web", app -> { });
        manager.process.close();
        nodeManager.close();
    }

    private ApplicationId submit(Manager manager, String name, String queue,
        Consumer<ApplicationSubmissionContext> change) throws Exception {
        ApplicationSubmissionContext context = Manager.context(name, queue,
            ContainerLaunchContext.newInstance(null, null, List.of("sleep 240"), null, null, null));
        change.accept(context);
        ApplicationId id = manager.submit(context);
        manager.await(id, ACCEPTED);
        names.put(id.toString(), name);
        return id;
    }

    /** No node returns, so a plan that followed the cluster's size would soon drop its reservation. */
    private Path write(String change, Site site) throws IOException {
        Path conf = workspace.path(change);
        site.with(YarnConfiguration.RM_WORK_PRESERVING_RECOVERY_SCHEDULING_WAIT_MS + "=600000").write(conf);
        return conf;
    }

    private void agree(String change, Site site, boolean losesSome) throws Exception {
        Map<String, String> lost = compare(change, site, write(change, site));
        errors.checkThat(change + ": Hadoop loses " + lost, !lost.isEmpty(), is(losesSome));
        errors.checkThat(change + ": Hadoop stops", lost.containsValue(Recovery.STOPS), is(false));
    }

    private void agreeFailingFast(String change, Site site) throws Exception {
        Path yarnSite = write(change, site).resolve("yarn-site.xml");
        Files.writeString(yarnSite, Files.readString(yarnSite).replace("</configuration>",
            "<property><name>" + FAIL_FAST + "</name><value>true</value></property></configuration>"));
        Map<String, String> lost = compare(change, site, yarnSite.getParent());
        errors.checkThat(change + ": Hadoop stops", lost.containsValue(Recovery.STOPS), is(true));
    }

    /** Returns what Hadoop loses. */
    private Map<String, String> compare(String change, Site site, Path conf) throws Exception {
        Set<String> labels = site.settings().containsKey("bobbin.node-labels") ? Set.of("gpu") : Set.of();
        Map<String, String> lost = Recovery.losses(conf, labels, store.loadState());
        Map<String, String> foretold = new TreeMap<>();
        for (JsonNode loss : bobbin.rehearse(conf)) {
            foretold.put(names.get(loss.get("id").asText()),
                loss.get("stops_rm").asBoolean() ? Recovery.STOPS : loss.get("outcome").asText());
        }
        errors.checkThat(change, foretold, is(lost));
        return lost;
    }
}
