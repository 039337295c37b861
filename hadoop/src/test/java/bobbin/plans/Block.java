package bobbin.plans;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.util.resource.Resources;

/** An amount, from start until just before end. */
record Block(long start, long end, Amount amount) {
    static List<Block> in(RLESparseResourceAllocation curve) {
        return in(curve.toIntervalMap());
    }

    static List<Block> in(Map<ReservationInterval, Resource> intervals) {
        return new TreeMap<>(intervals).entrySet().stream().map(entry ->
            new Block(entry.getKey().getStartTime(), entry.getKey().getEndTime(), Amount.of(entry.getValue())))
            .toList();
    }

    static Map<ReservationInterval, Resource> intervals(List<Block> blocks) {
        Map<ReservationInterval, Resource> intervals = new TreeMap<>();
        blocks.forEach(block -> intervals.merge(block.interval(), block.amount.resource(), Resources::add));
        return intervals;
    }

    ReservationInterval interval() {
        return new ReservationInterval(start, end);
    }

    boolean holdsSomething() {
        return !amount.equals(Amount.NONE);
    }

    /** As a record keeps it: within one period, and in two parts if it crosses into the next. */
    Stream<Block> folded(long period) {
        if (period == 0) {
            return Stream.of(this);
        }
        long from = start % period;
        long to = from + end - start;
        return to <= period ? Stream.of(new Block(from, to, amount))
            : Stream.of(new Block(from, period, amount), new Block(0, to - period, amount));
    }

    @JsonValue
    long[] json() {
        return new long[] {start, end, amount.memory(), amount.vcores()};
    }
}
