package bobbin.plans;

import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.NoOverCommitPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.SharingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningQuotaException;

/** CapacityOverTimePolicy with an exact average. */
final class MendedPolicy extends NoOverCommitPolicy {
    private final MendedPlan mended;
    private final SharingPolicy hadoop;
    private final long window;

    MendedPolicy(MendedPlan mended) {
        this.mended = mended;
        hadoop = mended.sharing.create();
        window = mended.sharing.window();
    }

    @Override
    public RLESparseResourceAllocation availableResources(RLESparseResourceAllocation available, Plan plan,
            String user, ReservationId oldId, long start, long end) throws PlanningException {
        return hadoop.availableResources(available, plan, user, oldId, start, end);
    }

    @Override
    public void validate(Plan plan, ReservationAllocation reservation) throws PlanningException {
        try {
            super.validate(plan, reservation);
        } catch (PlanningException e) {
            throw new PlanningQuotaException(e);
        }
        Load own = mended.loadOf(each -> each.getUser().equals(reservation.getUser()) && !each.equals(reservation));
        boolean fits = averageFits(own, reservation);
        if (fits != hadoopApproves(reservation)) {
            mended.fired.add(blame(own, reservation));
        }
        if (!fits) {
            mended.events.add("over the average");
            throw new PlanningQuotaException("over the average");
        }
    }

    /** In every window that meets the placement. One that recurs lasts from its arrival on. */
    private boolean averageFits(Load own, ReservationAllocation reservation) {
        if (mended.sharing.averagePct() >= mended.sharing.instantaneousPct()) {
            return true;
        }
        Amount most = mended.sharing.average(Amount.of(mended.getTotalCapacity())).times(window);
        Load added = new Load(mended.origin, Stream.of(reservation));
        LongFunction<Amount> held = time -> own.at(time).plus(added.at(time));
        boolean recurs = reservation.getPeriodicity() > 0;
        long start = recurs ? reservation.getStartTime() : reservation.getResourcesOverTime().getEarliestStartTime();
        long end = recurs ? mended.origin + MendedPlan.HORIZON + MendedPlan.MAX_PERIOD
            : reservation.getResourcesOverTime().getLatestNonNullTime();
        Amount sum = LongStream.range(start - window, start).mapToObj(held).reduce(Amount.NONE, Amount::plus);
        for (long last = start; last < end + window - 1; last++) {
            sum = sum.plus(held.apply(last)).minus(held.apply(last - window));
            if (!sum.fitsIn(most)) {
                return false;
            }
        }
        return true;
    }

    private boolean hadoopApproves(ReservationAllocation reservation) {
        try {
            hadoop.validate(mended, reservation);
            return true;
        } catch (PlanningException e) {
            return false;
        }
    }

    private Defect blame(Load own, ReservationAllocation reservation) {
        if (mended.getReservationById(reservation.getReservationId()) != null) {
            return Defect.AVERAGE_COUNTS_OLD_VERSION;
        }
        return own.at(reservation.getEndTime() + window).equals(Amount.NONE) ? Defect.AVERAGE_IS_A_STAIRCASE
            : Defect.AVERAGE_OVERFLOWS;
    }
}
