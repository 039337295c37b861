package bobbin.hadoop;

import static org.apache.hadoop.yarn.api.records.YarnApplicationState.ACCEPTED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.FAILED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.FINISHED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.KILLED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.RUNNING;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import bobbin.differential.Site;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.FailApplicationAttemptRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainersRequest;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** A store passes between a real ResourceManager and bobbin's own scheduler, and each carries on the other's apps. */
public class HandoverTest {
    private static final String OTHER_QUEUE = "root.other";

    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;
    private Yarn yarn;
    private String user;

    @Before
    public void serve() throws Exception {
        user = UserGroupInformation.getCurrentUser().getShortUserName();
        Site site = Site.plain().with("root.queues=default,other", "root.default.capacity=50", "root.other.capacity=50",
            "maximum-am-resource-percent=1", YarnConfiguration.MAX_CLUSTER_LEVEL_APPLICATION_PRIORITY + "=10");
        site.write(workspace.path("conf"));
        bobbin = new Bobbin(workspace).serve("--conf", workspace.path("conf").toString(), "--lease", "2");
        yarn = new Yarn(workspace, bobbin, Yarn.TESTED).configure(site);
    }

    @Test
    public void ourSchedulerCarriesOnWhatAResourceManagerStored() throws Exception {
        Child nodeManager = yarn.startNodeManager();
        Manager manager = yarn.startResourceManager(null).awaitActive();
        ApplicationId running = manager.submit(context("running", OTHER_QUEUE));
        ApplicationAttemptId attempt = manager.await(running, RUNNING).getCurrentApplicationAttemptId();
        ContainerReport master = manager.client.getContainers(GetContainersRequest.newInstance(attempt))
            .getContainerList().get(0);
        ApplicationId unmanaged = manager.submitAndAwaitAttempt("unmanaged", bobbin);
        ContainerId worker = manager.allocateUnmanaged(unmanaged);
        ApplicationId killed = manager.submitAndAwaitAttempt("killed", bobbin);
        manager.kill(killed);
        nodeManager.freeze(); // So that the next app waits, and the ResourceManager hears of no end.
        ApplicationId pending = manager.submit(context("pending", "default"));
        manager.await(pending, ACCEPTED);
        Map<ApplicationId, List<Object>> before =
            outlines(List.of(running, unmanaged, killed, pending), manager::report);
        manager.process.close();

        OwnScheduler ours = workspace.own(new OwnScheduler(bobbin));
        assertThrows(Refusal.class, () -> ours.registerNode(master.getAssignedNode()));
        Workspace.await("the lease to lapse", () -> !bobbin.isHeld());
        bobbin.run("takeover");
        ours.registerNode(master.getAssignedNode(), master.getContainerId(), worker);
        assertEquals(Map.of(master.getContainerId(), OTHER_QUEUE, worker, "root.default"), ours.containers());
        ours.registerMaster(attempt);
        ours.registerMaster(worker.getApplicationAttemptId());
        assertShownAlike(before, ours::report);

        ContainerId launched = ours.awaitLaunch();
        assertEquals(ApplicationAttemptId.newInstance(pending, 1), launched.getApplicationAttemptId());
        ours.registerMaster(launched.getApplicationAttemptId());
        ContainerId another = ours.allocate(worker.getApplicationAttemptId());
        assertEquals(List.of(0L, 1L, 1L), List.of(epochOf(worker), epochOf(another), epochOf(launched)));
        for (ContainerId container : List.of(master.getContainerId(), worker, launched)) {
            ours.finishMaster(container.getApplicationAttemptId(), "done");
        }
        ours.heartbeat(0, master.getContainerId(), worker, launched, another);
        for (ApplicationId app : List.of(running, unmanaged, pending)) {
            assertEquals(FinalApplicationStatus.SUCCEEDED, ours.report(app).getFinalApplicationStatus());
            assertEquals("RMAPP_FINISHED", bobbin.get(app).get("application_state").asText());
        }
        assertEquals(Map.of(), ours.containers());
        assertTrue(ours.submit(user, context("new", "default")).compareTo(pending) > 0);
    }

    @Test
    public void aResourceManagerCarriesOnWhatOurSchedulerStored() throws Exception {
        OwnScheduler ours = workspace.own(new OwnScheduler(bobbin));
        Map<String, ApplicationId> apps = storeAppsInEveryState(ours);
        Map<ApplicationId, List<Object>> before = outlines(apps.values(), ours::report);
        Manager manager = yarn.startResourceManager(null).awaitActive();
        Map<String, YarnApplicationState> ended = Map.of("finished", FINISHED, "killed", KILLED, "failed", FAILED);
        for (Map.Entry<String, ApplicationId> app : apps.entrySet()) {
            manager.await(app.getValue(), ended.getOrDefault(app.getKey(), ACCEPTED));
        }
        assertShownAlike(before, manager::report);
        assertEquals("done", manager.report(apps.get("finished")).getDiagnostics());
        assertTrue(manager.report(apps.get("killed")).getDiagnostics().contains("not wanted"));
        assertThrows(Refusal.class, () -> ours.heartbeat(0));

        Files.createFile(workspace.path("finish"));
        yarn.startNodeManager();
        assertNull(manager.report(apps.get("unmanaged")).getAMRMToken());
        for (String name : List.of("unmanaged", "retried", "moved")) {
            manager.kill(apps.get(name));
        }
        // A master that ours started has no token of Hadoop's, so it never calls. This saves waiting for it to expire.
        manager.client.failApplicationAttempt(
            FailApplicationAttemptRequest.newInstance(ApplicationAttemptId.newInstance(apps.get("running"), 1)));
        assertSucceeds(manager, apps.get("pending"), 1);
        assertSucceeds(manager, apps.get("running"), 2);
    }

    private Map<String, ApplicationId> storeAppsInEveryState(OwnScheduler ours) throws Exception {
        Map<String, ApplicationId> apps = new LinkedHashMap<>();
        Map<String, ContainerId> masters = new HashMap<>();
        // A ResourceManager calls a master's node to clean up. This one is the test's, and never answers.
        ServerSocket node = workspace.own(new ServerSocket(0, 0, InetAddress.getLoopbackAddress()));
        ours.registerNode(NodeId.newInstance("127.0.0.1", node.getLocalPort()));
        for (String name : List.of("finished", "killed", "failed", "running", "retried", "moved")) {
            apps.put(name, ours.submit(user, context(name, "default")));
            masters.put(name, ours.awaitLaunch());
            ours.registerMaster(masters.get(name).getApplicationAttemptId());
        }
        ours.finishMaster(masters.get("finished").getApplicationAttemptId(), "done");
        ours.kill(apps.get("killed"), "not wanted");
        ours.heartbeat(0, masters.get("finished"), masters.get("killed"));
        ours.heartbeat(1, retry(ours, masters.get("failed")));
        retry(ours, masters.get("retried"));
        ours.move(apps.get("moved"), OTHER_QUEUE);
        ours.reprioritise(apps.get("moved"), 7);

        ApplicationSubmissionContext unmanaged = context("unmanaged", "default");
        unmanaged.setUnmanagedAM(true);
        apps.put("unmanaged", ours.submit(user, unmanaged));
        apps.put("pending", ours.submit(user, context("pending", OTHER_QUEUE)));
        return apps;
    }

    /** Fails the master, and returns the next. */
    private static ContainerId retry(OwnScheduler ours, ContainerId master) throws Exception {
        List<ContainerId> launched = ours.heartbeat(1, master);
        return launched.isEmpty() ? ours.awaitLaunch() : launched.get(0);
    }

    private void assertSucceeds(Manager manager, ApplicationId app, int attempt) throws Exception {
        ApplicationReport report = manager.await(app, FINISHED);
        assertEquals(WaitingMaster.FAREWELL, report.getDiagnostics());
        assertEquals(attempt, report.getCurrentApplicationAttemptId().getAttemptId());
        String master = bobbin.get(report.getCurrentApplicationAttemptId()).at("/master_container/id").asText();
        assertEquals(1, epochOf(ContainerId.fromString(master)));
    }

    private ApplicationSubmissionContext context(String name, String queue) throws IOException {
        String command = String.join(" ",
            yarn.command(workspace.path(name), yarn.site, WaitingMaster.class, workspace.path("finish").toString()));
        return Manager.context(name, queue,
            ContainerLaunchContext.newInstance(null, null, List.of(command), null, null, null));
    }

    private interface Reporter {
        ApplicationReport report(ApplicationId app) throws Exception;
    }

    /** What recovery keeps of each report. A running app is ACCEPTED until its master returns. */
    private static Map<ApplicationId, List<Object>> outlines(Iterable<ApplicationId> apps, Reporter reporter)
        throws Exception {
        Map<ApplicationId, List<Object>> outlines = new TreeMap<>();
        for (ApplicationId id : apps) {
            ApplicationReport app = reporter.report(id);
            YarnApplicationState state = app.getYarnApplicationState();
            outlines.put(id, List.of(app.getName(), app.getUser(), app.getQueue(), app.getPriority(),
                state == RUNNING ? ACCEPTED : state, app.getFinalApplicationStatus(),
                app.getCurrentApplicationAttemptId(), app.getStartTime(), app.getLaunchTime(),
                app.getFinishTime() > 0));
        }
        return outlines;
    }

    private static void assertShownAlike(Map<ApplicationId, List<Object>> before, Reporter reporter) throws Exception {
        outlines(before.keySet(), reporter).forEach((app, outline) -> assertEquals(before.get(app), outline));
    }

    private static long epochOf(ContainerId container) {
        return container.getContainerId() >> 40;
    }
}
