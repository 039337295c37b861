package bobbin.hadoop;

import static org.apache.hadoop.yarn.api.records.YarnApplicationState.ACCEPTED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.FINISHED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.RUNNING;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.GetDelegationTokenRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RenewDelegationTokenRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.ReservationAllocationState;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Two real ResourceManagers, a NodeManager and a running ApplicationMaster, each in a process of its own. */
public class FailoverTest {
    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;
    /** Between the first ResourceManager and the server. */
    private Relay relay;
    private Yarn yarn;
    private Manager first;
    private Manager second;
    private String user;
    private ApplicationId job;
    private ReservationAllocationState reservation;
    private Token token;

    @Before
    public void startThePair() throws Exception {
        user = UserGroupInformation.getCurrentUser().getShortUserName();
        bobbin = new Bobbin(workspace).serve();
        relay = workspace.own(new Relay(bobbin));
        yarn = new Yarn(workspace, bobbin, Yarn.TESTED, "rm1", "rm2");
        yarn.site.set(YarnConfiguration.RM_STORE, RecordingStore.class.getName());
        yarn.site.set(RecordingStore.FOLDER, workspace.path("handed").toString());
        second = yarn.startResourceManager("rm2");
        yarn.site.set(Settings.URL, relay.url());
        first = yarn.startResourceManager("rm1");
        first.await(HAServiceState.STANDBY);
        second.await(HAServiceState.STANDBY);
        assertTrue(bobbin.status().get("holder").isNull());
        first.activate();
    }

    @Test
    public void theStandbyTakesOverThoughTheServerIsKilled() throws Exception {
        startWork();
        assertStoredAsHanded();
        first.kill(first.submitAndAwaitAttempt("killed", bobbin));
        bobbin.kill();
        ApplicationId meanwhile = first.submitUnmanaged("submitted meanwhile");
        bobbin.serve();
        first.await(meanwhile, ACCEPTED);
        Workspace.await("the third attempt", () -> bobbin.ids("attempts").size() == 3);

        bobbin.kill();
        bobbin.serve();
        assertEquals(2, bobbin.status().at("/recovered/attempts").asInt());
        assertEquals(1, bobbin.status().at("/recovered/reservations").asInt());
        renewToken(first);
        failOver();
        assertEquals(List.of(job.toString(), meanwhile.toString()), bobbin.ids("recovered"));
        assertEquals(liveApps(second), recoveredApps());

        finishWork();
        assertStoredAsHanded();
    }

    @Test
    public void aDisplacedResourceManagerStepsDownAndCanReturn() throws Exception {
        second.activate();
        first.await(HAServiceState.STANDBY);
        ApplicationId app = second.submitAndAwaitAttempt("app", bobbin);

        first.activate();
        second.await(HAServiceState.STANDBY);
        first.await(app, ACCEPTED);
        first.kill(app);
        assertTrue(bobbin.status().get("holder").get("name").asText().contains("rm1"));
    }

    private void startWork() throws Exception {
        yarn.startNodeManager();
        job = first.submit("job", yarn.waitingMaster(workspace.path("finish")));
        first.await(job, RUNNING);
        token = first.client.getDelegationToken(GetDelegationTokenRequest.newInstance(user)).getRMDelegationToken();
        first.reserve(Yarn.PLAN, Duration.ofHours(1));
        reservation = first.onlyReservation();
    }

    /** Kills the active ResourceManager with a write still on the network, which arrives after the takeover. */
    private void failOver() throws Exception {
        relay.delayWrites();
        ApplicationId late = first.submitUnmanaged("late");
        relay.awaitDelayedWrite();
        first.process.close();
        second.activate();

        relay.answers().clear();
        relay.letWritesPass();
        Workspace.await("the late write's answer", () -> !relay.answers().isEmpty());
        assertEquals(List.of(Refusal.Code.FENCED), relay.answers());
        assertFalse(bobbin.ids("apps").contains(late.toString()));
        assertThrows(ApplicationNotFoundException.class, () -> second.report(late));
        Files.delete(workspace.path("handed").resolve(late.toString()));
    }

    private void finishWork() throws Exception {
        second.await(job, RUNNING);
        Files.createFile(workspace.path("finish"));
        ApplicationReport report = second.await(job, FINISHED);
        assertEquals(FinalApplicationStatus.SUCCEEDED, report.getFinalApplicationStatus());
        assertEquals(1, report.getCurrentApplicationAttemptId().getAttemptId());

        ReservationAllocationState recovered = second.onlyReservation();
        assertEquals(reservation.getReservationId(), recovered.getReservationId());
        assertEquals(reservation.getReservationDefinition(), recovered.getReservationDefinition());
        assertEquals(reservation.getResourceAllocationRequests(), recovered.getResourceAllocationRequests());
        assertEquals("RMAPP_FINISHED", bobbin.get(job).get("application_state").asText());
        assertEquals(WaitingMaster.FAREWELL,
            bobbin.get(report.getCurrentApplicationAttemptId()).get("diagnostics").asText());
        assertEquals("2", bobbin.get("epoch").get("epoch").asText());
        renewToken(second);
    }

    private void assertStoredAsHanded() throws Exception {
        List<Path> handed;
        try (Stream<Path> files = Files.list(workspace.path("handed"))) {
            handed = files.toList();
        }
        for (Path file : handed) {
            String id = file.getFileName().toString();
            byte[] value = Files.readAllBytes(file);
            assertArrayEquals(id, value, bobbin.raw(id));
            assertEquals(ExpectedJson.of(id, value), bobbin.get(id));
        }
        int stored = 0;
        for (JsonNode count : bobbin.status().get("records")) {
            stored += count.asInt();
        }
        assertEquals("every record but the epoch and the version", stored - 2, handed.size());
        assertEquals(1, bobbin.get("version").get("major_version").asInt());
    }

    private void renewToken(Manager manager) throws Exception {
        long expiry =
            manager.client.renewDelegationToken(RenewDelegationTokenRequest.newInstance(token)).getNextExpirationTime();
        assertEquals(expiry, bobbin.get(bobbin.ids("tokens").get(0)).get("renewDate").asLong());
    }

    private List<String> recoveredApps() throws Exception {
        return bobbin.list("recovered").stream().map(app -> app.get("id").asText() + " " + app.get("user").asText()
            + " " + app.get("attempts").asInt()).toList();
    }

    private static List<String> liveApps(Manager manager) throws Exception {
        return manager.reports().stream().filter(app -> app.getFinishTime() == 0).map(app -> app.getApplicationId()
            + " " + app.getUser() + " " + app.getCurrentApplicationAttemptId().getAttemptId()).sorted().toList();
    }
}
