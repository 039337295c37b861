package bobbin.plans;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;

/** A curve's level from a time on. Null is undefined. */
record Point(long time, Amount level) {
    static List<Point> in(RLESparseResourceAllocation curve) {
        return curve.getCumulative().entrySet().stream()
            .map(entry -> new Point(entry.getKey(), entry.getValue() == null ? null : Amount.of(entry.getValue())))
            .toList();
    }

    static RLESparseResourceAllocation curve(List<Point> points, ResourceCalculator calculator) {
        NavigableMap<Long, Resource> levels = new TreeMap<>();
        points.forEach(point -> levels.put(point.time, point.level == null ? null : point.level.resource()));
        return new RLESparseResourceAllocation(levels, calculator);
    }

    @JsonValue
    Long[] json() {
        return level == null ? new Long[] {time, null, null} : new Long[] {time, level.memory(), level.vcores()};
    }
}
