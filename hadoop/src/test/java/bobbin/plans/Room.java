package bobbin.plans;

import static org.junit.Assert.assertEquals;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.util.resource.Resources;

/** What a user may take in a window, worked out for each millisecond, with or without Hadoop's defects. */
final class Room {
    private static final Set<Defect> DEFECTS = EnumSet.of(Defect.LATER_ONE_OFFS_UNSEEN, Defect.ROOM_GOES_NEGATIVE,
        Defect.LEAST_IS_A_WHOLE_OPERAND, Defect.OLD_VERSION_CREDITED_TO_CALLER);

    private final MendedPlan plan;
    private final long start;
    private final long end;
    private final long period;
    private final Amount capacity;
    private final Amount limit;
    private final Load all;
    private final Load old;
    private final Load own;
    private final Load oldOfAnother;

    Room(MendedPlan plan, String user, ReservationId oldId, ReservationInterval window, long period) {
        this.plan = plan;
        this.period = period;
        start = window.getStartTime();
        end = window.getEndTime();
        capacity = Amount.of(plan.getTotalCapacity());
        limit = plan.sharing.instantaneous(capacity);
        all = plan.loadOf(each -> true);
        old = plan.loadOf(each -> each.getReservationId().equals(oldId));
        own = plan.loadOf(each -> each.getUser().equals(user) && !each.getReservationId().equals(oldId));
        oldOfAnother = plan.loadOf(each -> !each.getUser().equals(user) && each.getReservationId().equals(oldId));
    }

    RLESparseResourceAllocation curve() {
        return Point.curve(points(Set.of()), plan.getResourceCalculator());
    }

    /** The defects that show in Hadoop's answer. Together they must account for all of it. */
    List<Defect> defectsIn(RLESparseResourceAllocation theirs) {
        List<Point> found = points(time -> Amount.of(theirs.getCapacityAtTime(time)));
        List<Point> right = points(Set.of());
        if (found.equals(right)) {
            return List.of();
        }
        assertEquals("Hadoop's room, given its defects", points(DEFECTS), found);
        return DEFECTS.stream().filter(defect -> !points(Set.of(defect)).equals(right)).toList();
    }

    /** In the repeats that Hadoop looks at, their ends included. */
    boolean isOverfull() {
        return LongStream.range(0, repeats(DEFECTS)).anyMatch(repeat ->
            LongStream.rangeClosed(start, end).anyMatch(time -> !all.at(time + repeat * period).fitsIn(capacity)));
    }

    private List<Point> points(Set<Defect> defects) {
        long repeats = repeats(defects);
        return points(time -> {
            Amount room = at(time, defects);
            for (long repeat = 1; repeat < repeats; repeat++) {
                room = least(room, at(time + repeat * period, defects), defects);
            }
            return defects.contains(Defect.ROOM_GOES_NEGATIVE) ? room : room.orNone();
        });
    }

    private List<Point> points(LongFunction<Amount> levelAt) {
        List<Point> points = new ArrayList<>();
        for (long time = start; time < end; time++) {
            Amount level = levelAt.apply(time);
            if (points.isEmpty() || !level.equals(points.get(points.size() - 1).level())) {
                points.add(new Point(time, level));
            }
        }
        points.add(new Point(end, null));
        return points;
    }

    private long repeats(Set<Defect> defects) {
        long reach = defects.contains(Defect.LATER_ONE_OFFS_UNSEEN) ? 0 : MendedPlan.HORIZON;
        return period == 0 ? 1 : (MendedPlan.MAX_PERIOD + reach) / period;
    }

    private Amount at(long time, Set<Defect> defects) {
        Amount free = capacity.minus(all.at(time)).plus(old.at(time));
        if (!plan.sharing.limitsUsers()) {
            return free;
        }
        Amount credit = defects.contains(Defect.OLD_VERSION_CREDITED_TO_CALLER) ? oldOfAnother.at(time) : Amount.NONE;
        return least(free, limit.minus(own.at(time)).plus(credit), defects);
    }

    private Amount least(Amount a, Amount b, Set<Defect> defects) {
        if (!defects.contains(Defect.LEAST_IS_A_WHOLE_OPERAND) || a.equals(b)) {
            return a.least(b);
        }
        return Amount.of(Resources.min(plan.getResourceCalculator(), capacity.resource(), a.resource(), b.resource()));
    }
}
