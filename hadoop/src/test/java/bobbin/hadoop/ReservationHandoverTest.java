package bobbin.hadoop;

import static org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter.R_ALL;
import static org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter.R_ORDER;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import bobbin.differential.Site;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewReservationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.ReservationListRequest;
import org.apache.hadoop.yarn.api.protocolrecords.ReservationSubmissionRequest;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.ReservationAllocationState;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.ReservationRequest;
import org.apache.hadoop.yarn.api.records.ReservationRequests;
import org.apache.hadoop.yarn.api.records.ResourceAllocationRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.junit.Rule;
import org.junit.Test;

/** A plan passes from bobbin's own scheduler to a real ResourceManager and back, and each adds to it. */
public class ReservationHandoverTest {
    private static final String PLAN = "root.reserved";
    private static final long HOUR_MS = Duration.ofHours(1).toMillis();
    private static final long DAY_MS = Duration.ofDays(1).toMillis();
    /** The NodeManager has room for eight containers, and the plan gets half. */
    private static final ReservationRequests WHOLE_PLAN = ReservationRequests.newInstance(List.of(gang(4)), R_ALL);
    private static final ReservationRequests IN_ORDER =
        ReservationRequests.newInstance(List.of(gang(1), gang(3)), R_ORDER);

    @Rule
    public final Workspace workspace = new Workspace();
    private final long midnight = Instant.now().truncatedTo(ChronoUnit.DAYS).toEpochMilli() + 2 * DAY_MS;
    private Bobbin bobbin;

    @Test
    public void eachSchedulerHoldsWhatTheOtherReserved() throws Exception {
        Site site = Site.plain().with("root.queues=default,reserved", "root.default.capacity=50",
            PLAN + ".capacity=50", PLAN + ".reservable=true", YarnConfiguration.RM_RESERVATION_SYSTEM_ENABLE + "=true");
        site.write(workspace.path("conf"));
        bobbin = new Bobbin(workspace).serve("--conf", workspace.path("conf").toString(), "--lease", "2");
        OwnScheduler ours = workspace.own(new OwnScheduler(bobbin));
        ours.registerNode(NodeId.newInstance("127.0.0.1", 1));
        reserveWithOurs(2, "--name", "whole", "--containers", "4", "--gang", "4", "--for", "1h", "--priority", "3");
        reserveWithOurs(4, "--name", "staged", "--interpreter", "order", "--stage", "containers=3,for=1h", "--stage",
            "size=2G,for=30m");
        reserveWithOurs(23, "--name", "overnight", "--containers", "2", "--for", "2h", "--every", "1d");
        Map<ReservationId, List<Object>> made = outlines(ours.reservations());
        assertTrue(made.toString(), made.toString().contains(List.of(List.of(0L, HOUR_MS, 2048L, 2),
            List.of(23 * HOUR_MS, DAY_MS, 2048L, 2)).toString()));

        Yarn yarn = new Yarn(workspace, bobbin, Yarn.TESTED).configure(site);
        yarn.startNodeManager();
        Manager manager = yarn.startResourceManager(null).awaitActive();
        assertEquals(made, outlines(reservationsOf(manager)));
        Workspace.await("the plan to have room", () -> reserveWith(manager, 6, "0", WHOLE_PLAN) != null);
        reserveWith(manager, 9, "0", IN_ORDER);
        reserveWith(manager, 12, Long.toString(DAY_MS), WHOLE_PLAN);
        for (long hour : List.of(2, 24)) {
            assertThrows("ours hold that room", YarnException.class,
                () -> reserveWith(manager, hour, "0", WHOLE_PLAN));
        }
        Map<ReservationId, List<Object>> all = outlines(reservationsOf(manager));
        manager.process.close();

        Workspace.await("the lease to lapse", () -> !bobbin.isHeld());
        bobbin.run("takeover");
        assertEquals(6, all.size());
        assertEquals(all, outlines(ours.reservations()));
    }

    private void reserveWithOurs(long hour, String... options) throws Exception {
        List<String> words = new ArrayList<>(
            List.of("reserve", "--queue", PLAN, "--from", Instant.ofEpochMilli(midnight + hour * HOUR_MS).toString()));
        words.addAll(List.of(options));
        bobbin.run(words.toArray(String[]::new));
    }

    private ReservationId reserveWith(Manager manager, long hour, String period, ReservationRequests stages)
        throws Exception {
        long arrival = midnight + hour * HOUR_MS;
        long length = stages.getReservationResources().size() * HOUR_MS;
        ReservationDefinition definition =
            ReservationDefinition.newInstance(arrival, arrival + length, stages, "theirs");
        definition.setRecurrenceExpression(period);
        ReservationId id = manager.client.getNewReservation(GetNewReservationRequest.newInstance()).getReservationId();
        manager.client.submitReservation(ReservationSubmissionRequest.newInstance(definition, PLAN, id));
        return id;
    }

    private static ReservationRequest gang(int containers) {
        return ReservationRequest.newInstance(Manager.CONTAINER, containers, containers, HOUR_MS);
    }

    private static List<ReservationAllocationState> reservationsOf(Manager manager) throws Exception {
        return manager.client.listReservations(ReservationListRequest.newInstance(PLAN, "", -1, -1, true))
            .getReservationAllocationState();
    }

    /** A ResourceManager forgets the time of acceptance, so that is left out. */
    private static Map<ReservationId, List<Object>> outlines(List<ReservationAllocationState> reservations) {
        Map<ReservationId, List<Object>> outlines = new TreeMap<>();
        for (ReservationAllocationState each : reservations) {
            List<?> intervals = each.getResourceAllocationRequests().stream()
                .sorted(Comparator.comparing(ResourceAllocationRequest::getStartTime))
                .map(held -> List.of(held.getStartTime(), held.getEndTime(), held.getCapability().getMemorySize(),
                    held.getCapability().getVirtualCores())).toList();
            ReservationDefinition asked = each.getReservationDefinition();
            outlines.put(each.getReservationId(), List.of(each.getUser(), asked.toString(), intervals));
        }
        return outlines;
    }
}
