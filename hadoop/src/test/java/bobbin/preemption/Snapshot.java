package bobbin.preemption;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Map;

/** A case of the schema preemption/1, with the additions that tests/cases/preemption.h names. */
record Snapshot(String id, Map<String, Object> config, Cluster cluster, List<Queue> queues, List<App> apps) {
    record Cluster(List<Partition> partitions, List<Node> nodes) {
    }

    record Partition(String name, long[] total, boolean exclusive) {
    }

    record Node(String name, String partition) {
    }

    record Queue(String path, int priority, String ordering, Map<String, Share> partitions,
        @JsonProperty("child_ordering") String childOrdering,
        @JsonProperty("preemption_disabled") boolean preemptionDisabled,
        @JsonProperty("intra_queue_disabled") boolean intraQueueDisabled,
        @JsonProperty("max_am_percent") float maxAmPercent) {

        boolean isChildOf(Queue parent) {
            return path.startsWith(parent.path + ".") && path.lastIndexOf('.') == parent.path.length();
        }
    }

    record Share(long[] guaranteed, long[] max, long[] used, long[] pending, long[] reserved,
        @JsonProperty("user_limit") long[] userLimit, @JsonProperty("absolute_capacity") double absoluteCapacity) {
    }

    record App(int id, String queue, String user, int priority, boolean active, long[] master,
        Map<String, long[]> pending, List<Containers> containers) {
    }

    record Containers(int count, long[] size, String node, String label, int priority, boolean am, boolean reserved,
        @JsonProperty("request_id") int requestId) {
    }

    boolean has(String key, Object value) {
        return value.equals(config.get(key));
    }
}
