package bobbin.plans;

import static org.junit.Assert.assertEquals;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.ReservationRequest;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation.RLEOperator;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.StageAllocator;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.StageAllocatorGreedyRLE;
import org.apache.hadoop.yarn.util.resource.Resources;

/** The greedy placing of a stage, with or without Hadoop's defects. With them, it must do as Hadoop's own does. */
final class MendedGreedy implements StageAllocator {
    private static final Set<Defect> DEFECTS = EnumSet.of(Defect.GREEDY_SPENDS_TWICE, Defect.LATE_GREEDY_LOOKS_TOO_FAR);

    private final MendedPlan mended;
    private final boolean early;

    MendedGreedy(MendedPlan mended, boolean early) {
        this.mended = mended;
        this.early = early;
    }

    @Override
    public Map<ReservationInterval, Resource> computeStageAllocation(Plan plan, RLESparseResourceAllocation loads,
            RLESparseResourceAllocation placed, ReservationRequest stage, long from, long to, long period, String user,
            ReservationId oldId) throws PlanningException {
        if (from + stage.getDuration() > to) {
            return null;
        }
        RLESparseResourceAllocation room = RLESparseResourceAllocation.merge(plan.getResourceCalculator(),
            plan.getTotalCapacity(), plan.getAvailableResourceOverTime(user, oldId, from, to, period), placed,
            RLEOperator.subtract, from, to);
        Function<Set<Defect>, List<Block>> place = defects -> new Rounds(room, stage, from, to, defects).run();
        Map<ReservationInterval, Resource> theirs = new StageAllocatorGreedyRLE(early)
            .computeStageAllocation(plan, loads, copy(placed), stage, from, to, period, user, oldId);
        assertEquals("Hadoop's placement, given its defects", place.apply(DEFECTS),
            theirs == null ? null : Block.in(theirs));

        List<Block> right = place.apply(Set.of());
        DEFECTS.forEach(defect -> mended.mend(defect, place.apply(Set.of(defect)), right));
        if (right == null) {
            return null;
        }
        right.forEach(block -> placed.addInterval(block.interval(), block.amount().resource()));
        return Block.intervals(right);
    }

    private static RLESparseResourceAllocation copy(RLESparseResourceAllocation curve) {
        return new RLESparseResourceAllocation(new TreeMap<>(curve.getCumulative()), curve.getResourceCalculator());
    }

    private final class Rounds {
        private final RLESparseResourceAllocation room;
        private final Set<Defect> defects;
        private final Amount gang;
        private final long duration;
        private final List<Block> blocks = new ArrayList<>();
        private long gangsLeft;
        private long from;
        private long to;

        Rounds(RLESparseResourceAllocation room, ReservationRequest stage, long from, long to, Set<Defect> defects) {
            this.room = copy(room);
            this.defects = defects;
            this.from = from;
            this.to = to;
            gang = Amount.of(stage.getCapability()).times(stage.getConcurrency());
            gangsLeft = stage.getNumContainers() / stage.getConcurrency();
            duration = (stage.getDuration() + mended.getStep() - 1) / mended.getStep() * mended.getStep();
        }

        /** Null if the stage does not fit. */
        List<Block> run() {
            while (gangsLeft > 0 && from + duration <= to) {
                round(early ? from : to - duration);
            }
            return gangsLeft > 0 ? null : Block.in(Block.intervals(blocks));
        }

        private void round(long start) {
            long gangs = gangsLeft;
            Block bottleneck = null;
            for (Block run : runsMet(start)) {
                long fit = Math.min(gangsLeft, (long) Math.floor(Resources.divide(mended.getResourceCalculator(),
                    mended.getTotalCapacity(), run.amount().resource(), gang.resource())));
                if (gangs > 0 && fit <= gangs) {
                    gangs = fit;
                    bottleneck = run;
                }
            }
            if (gangs > 0) {
                take(new Block(start, start + duration, gang.times(gangs)));
                gangsLeft -= gangs;
            }
            if (early) {
                from = Math.min(bottleneck.end(), start + duration);
            } else {
                to = Math.max(bottleneck.start(), start);
            }
        }

        /** In the order of the scan. */
        private List<Block> runsMet(long start) {
            long after = !early && defects.contains(Defect.LATE_GREEDY_LOOKS_TOO_FAR) ? start - 1 : start;
            List<Point> points = Point.in(room);
            List<Block> runs = new ArrayList<>();
            for (int i = 0; i + 1 < points.size(); i++) {
                Block run = new Block(points.get(i).time(), points.get(i + 1).time(), points.get(i).level());
                if (run.end() > after && run.start() < start + duration) {
                    runs.add(early ? runs.size() : 0, run);
                }
            }
            return runs;
        }

        private void take(Block block) {
            blocks.add(block);
            if (!defects.contains(Defect.GREEDY_SPENDS_TWICE)) {
                long end = room.getCumulative().lastKey();
                room.removeInterval(block.interval(), block.amount().resource());
                room.getCumulative().tailMap(end).clear();
                room.getCumulative().put(end, null);
            }
        }
    }
}
