package bobbin.differential;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.LeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;

/** The orders that Hadoop leaves to hash codes and the clock. docs/hadoop-differences.md lists them. */
class Chance {
    /** Hadoop as it is. */
    static final Chance FREE = new Chance();

    void beforeEvent(Event<?> event) {
    }

    void afterStep(CapacityScheduler scheduler, Site site) {
    }

    /** Makes each of those orders fall as bobbin's does, by sorting Hadoop's collections. Their contents stay. */
    static final class Pinned extends Chance {
        private final List<NodeId> arrivals = new ArrayList<>();
        private final Comparator<NodeId> byArrival = Comparator.comparing(arrivals::lastIndexOf);
        private long lastAttemptMs;
        private boolean attemptWasAdded;

        @Override
        void beforeEvent(Event<?> event) {
            if (attemptWasAdded) {
                lastAttemptMs = System.currentTimeMillis();
            }
            attemptWasAdded = event.getType() == SchedulerEventType.APP_ATTEMPT_ADDED;
            while (attemptWasAdded && System.currentTimeMillis() == lastAttemptMs) {
                Thread.onSpinWait();
            }
            if (event instanceof NodeAddedSchedulerEvent added) {
                arrivals.add(added.getAddedRMNode().getNodeID());
            }
        }

        @Override
        void afterStep(CapacityScheduler scheduler, Site site) {
            sortQueue(scheduler.getRootQueue(), site);
            scheduler.getAllNodes().forEach(node -> sortMap(node, "launchedContainers"));
            for (var app : scheduler.getSchedulerApplications().values()) {
                sortMap(app.getCurrentAppAttempt(), "liveContainers");
                Map<Object, Map<NodeId, Object>> reservations = read(app.getCurrentAppAttempt(), "reservedContainers");
                reservations.replaceAll((ask, byNode) -> sorted(byNode, byArrival));
            }
        }

        private static void sortQueue(CSQueue queue, Site site) {
            if (queue instanceof LeafQueue leaf) {
                sortMap(leaf.getUsersManager(), "users");
                return;
            }
            List<CSQueue> children = read(queue, "childQueues");
            List<String> inFile = site.children(queue.getQueuePath());
            children.sort(Comparator.comparing(child -> inFile.indexOf(child.getQueuePath())));
            children.forEach(child -> sortQueue(child, site));
        }

        private static void sortMap(Object owner, String field) {
            try {
                FieldUtils.writeField(owner, field, sorted(read(owner, field), null), true);
            } catch (IllegalAccessException e) {
                throw new AssertionError(e);
            }
        }

        private static <K, V> Map<K, V> sorted(Map<K, V> map, Comparator<K> order) {
            if (map instanceof ConcurrentSkipListMap) {
                return map;
            }
            Map<K, V> sorted = new ConcurrentSkipListMap<>(order);
            sorted.putAll(map);
            return sorted;
        }

        @SuppressWarnings("unchecked")
        private static <T> T read(Object owner, String field) {
            try {
                return (T) FieldUtils.readField(owner, field, true);
            } catch (IllegalAccessException e) {
                throw new AssertionError(e);
            }
        }
    }
}
