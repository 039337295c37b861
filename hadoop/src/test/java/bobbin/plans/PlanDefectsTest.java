package bobbin.plans;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import bobbin.differential.Fields;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.impl.pb.ReservationDefinitionPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos.ReservationAllocationStateProto;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.PeriodicRLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation.RLEOperator;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationSystemUtil;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.junit.Test;

/** The defects of Hadoop's plan, policies, replanner and records. Each test fails if a release mends its defect. */
public class PlanDefectsTest extends Scene {
    @Test
    public void aRecurringReservationOvercommitsAOneOffBeyondTheLongestPeriod() {
        put(1, "ann", 0, block(3 * DAY, 3 * DAY + 10, 75));
        assertEquals("accept", put(2, "bob", DAY, block(0, 10, 75)));
        assertEquals(Amount.units(150), plan.loadAt(at(3 * DAY)));
    }

    @Test
    public void aRepeatCountsAsLoadButHoldsNothing() {
        put(1, "ann", HOUR, block(0, 10, 5));
        assertEquals(List.of(1), plan.activeAt(at(HOUR)));
        assertEquals(Amount.units(5), plan.loadAt(at(HOUR)));
        assertEquals(Amount.NONE, Amount.of(record(1).getResourcesAtTime(at(HOUR))));
    }

    @Test
    public void aRecurringReservationIsArchivedAfterItsFirstWindow() {
        put(1, "ann", HOUR, block(0, 10, 5));
        plan.archiveCompletedReservations(at(10));
        assertEquals(List.of(), plan.live());
    }

    @Test
    public void aWindowAsLongAsItsPeriodIsNeverActive() {
        assertEquals("accept", put(1, "ann", HOUR, block(0, HOUR, 5)));
        assertEquals(List.of(), plan.activeAt(at(10)));
    }

    @Test
    public void theAverageRefusesWhatIsWithinIt() {
        plan.setPolicy(limits(100, 25));
        assertEquals("accept", put(1, "ann", 0, block(0, DAY, 25)));
        assertEquals("quota", put(2, "bob", 0, block(0, DAY + HOUR, 25)));
    }

    @Test
    public void theAverageAdmitsWhatExceedsIt() {
        plan.setPolicy(limits(100, 25));
        assertEquals("accept", put(1, "ann", 0, block(0, HOUR, 75), block(HOUR, DAY + HOUR, 24)));
    }

    @Test
    public void theAverageCountsAnUnchangedReservationThreeTimes() {
        plan.setPolicy(limits(100, 25));
        Definition definition = definition(0, 12 * HOUR, 0, singles(17, 12 * HOUR));
        assertEquals("accept", plan.request(1, "ann", GREEDY_EARLY, definition).outcome());
        assertEquals("quota", plan.request(1, "ann", GREEDY_EARLY, definition).outcome());
    }

    @Test
    public void theAverageOverflowsOnLoadThatLiesAWindowPastTheEnd() {
        open(Amount.units(1000), Calculator.MEMORY, limits(100, 100));
        put(1, "ann", 0, block(30 * HOUR, 32 * HOUR, 1));
        assertEquals("quota", put(2, "ann", 0, block(6 * HOUR, 7 * HOUR, 1)));
    }

    @Test
    public void aUserLimitLetsVcoresBeOvercommitted() {
        plan.setPolicy(limits(50, 100));
        put(1, "ann", 0, new Block(at(0), at(10), new Amount(1024, 45)));
        put(2, "bob", 0, new Block(at(0), at(10), new Amount(1024, 45)));
        assertEquals("accept", put(3, "cy", 0, block(0, 10, 50)));
        assertEquals(140, plan.loadAt(at(0)).vcores());
    }

    @Test
    public void aUserOverTheLimitIsRefusedAPlacementThatHoldsNothingThen() {
        put(1, "ann", 0, block(10, 20, 60));
        plan.setPolicy(limits(50, 100));
        assertEquals("quota", put(2, "ann", 0, block(0, 10, 1), block(20, 30, 1)));
    }

    @Test
    public void anUpdateCreditsTheOldVersionToItsCallerAndCanLoseIt() {
        put(1, "ann", 0, block(0, 10, 60));
        put(2, "bob", 0, block(0, 10, 40));
        plan.setPolicy(limits(50, 100));
        assertEquals("quota", plan.request(1, "bob", GREEDY_EARLY, definition(0, 10, 0, singles(20, 10))).outcome());
        assertEquals(List.of(2), plan.live());
    }

    @Test
    public void theReplannerDeletesAReservationThatHoldsNothingThen() {
        put(1, "ann", 0, block(10, 20, 60));
        put(2, "bob", 0, block(0, 10, 1), block(20, 30, 1));
        assertEquals(List.of(), shrinkToHalf());
    }

    @Test
    public void theReplannerNeverRepairsAPlanThatOnlyRecurs() {
        put(1, "ann", HOUR, block(0, 10, 60));
        assertEquals(List.of(1), shrinkToHalf());
    }

    @Test
    public void theReplannerDeletesForLoadThatHasNotBegun() {
        put(1, "ann", HOUR, block(DAY, DAY + 10, 40));
        put(2, "bob", 0, block(0, 10, 40));
        assertEquals(List.of(1), shrinkToHalf());
    }

    @Test
    public void recoveryForgetsTheAcceptanceTimeAndThenConfusesIds() throws PlanningException {
        plan.now.set(7);
        put(1, "ann", 0, block(0, 10, 1));
        ReservationAllocationStateProto stored = ReservationSystemUtil.buildStateProto(record(1));
        assertEquals(7, stored.getAcceptanceTime());
        openPlainPlan();
        for (long clusterTimestamp : List.of(1L, 2L)) {
            plan.addReservation(ReservationSystemUtil.toInMemoryAllocation(HadoopPlan.QUEUE,
                ReservationId.newInstance(clusterTimestamp, 1), stored, null, plan.getResourceCalculator()), true);
        }
        assertEquals(-1, record(1).getAcceptanceTime());
        assertEquals(Amount.units(2), plan.loadAt(at(0)));
        assertEquals(1, plan.getAllReservations().size());
    }

    @Test
    public void anUpdateRemovesTheRecordBeforeItStoresTheNewOne() {
        put(1, "ann", 0, block(0, 10, 1));
        List<String> writes = new ArrayList<>();
        Fields.write(plan, "rmStateStore", new NullRMStateStore() {
            @Override
            public void storeNewReservation(ReservationAllocationStateProto record, String planName, String id) {
                writes.add("store");
            }

            @Override
            public void removeReservation(String planName, String id) {
                writes.add("remove");
            }
        });
        plan.request(1, "ann", ALIGNED, definition(0, 10, 0, singles(2, 10)));
        assertEquals(List.of("remove", "store"), writes);
    }

    @Test
    public void thePriorityIsNotStored() {
        ReservationDefinition contract = definition(0, 10, 0, singles(1, 10)).contract();
        contract.setPriority(Priority.newInstance(5));
        assertFalse(((ReservationDefinitionPBImpl) contract).getProto().hasPriority());
    }

    @Test
    public void otherResourceTypesAreNotStored() {
        Configuration types = new Configuration(false);
        types.set("yarn.resource-types", "disks");
        ResourceUtils.resetResourceTypes(types);
        Resource amount = Resource.newInstance(1024, 1, Map.of("disks", 3L));
        assertEquals(3, amount.getResourceValue("disks"));
        assertEquals(0, ReservationSystemUtil.convertToProtoFormat(amount).getResourceValueMapCount());
    }

    @Test
    public void aMergeIgnoresAllThatFollowsAnUndefinedStretch() throws PlanningException {
        ResourceCalculator calculator = plan.getResourceCalculator();
        RLESparseResourceAllocation ended = Point.curve(List.of(new Point(1, null)), calculator);
        RLESparseResourceAllocation later = Point.curve(List.of(new Point(2, Amount.units(1))), calculator);
        assertEquals(List.of(new Point(5, null), new Point(9, null)),
            Point.in(RLESparseResourceAllocation.merge(calculator, null, ended, later, RLEOperator.add, 5, 9)));
    }

    @Test
    public void aPeriodicCurveGivesUpWhatItLacksBeforeItsFirstPoint() {
        RLESparseResourceAllocation empty = new PeriodicRLESparseResourceAllocation(plan.getResourceCalculator(), 10L);
        assertTrue(empty.removeInterval(new ReservationInterval(1, 2), Amount.units(1).resource()));
        assertEquals(Amount.units(-1), Amount.of(empty.getCapacityAtTime(1)));
    }

    private List<Integer> shrinkToHalf() {
        plan.setTotalCapacity(Amount.units(50).resource());
        plan.now.set(at(0));
        return plan.replan(1000L * HOUR);
    }
}
