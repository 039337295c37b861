package bobbin.differential;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.LeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;

/** The orders that Hadoop leaves to hash codes and the clock. docs/hadoop-differences.md lists them. */
class Chance {
    /** Hadoop as it is. */
    static final Chance FREE = new Chance();

    void drain(Events events) {
        events.drain();
    }

    void afterStep(CapacityScheduler scheduler, Site site) {
    }

    /** The ends of containers that race with the answer to the call that released them. */
    List<ContainerStatus> lateCompletions(BareManager manager, RMApp app) {
        return List.of();
    }

    /** Makes each of those orders fall as bobbin's does, by sorting Hadoop's collections. Their contents stay. */
    static final class Pinned extends Chance {
        private final List<NodeId> arrivals = new ArrayList<>();
        private final Comparator<NodeId> byArrival = Comparator.comparing(arrivals::lastIndexOf);
        private long lastAttemptMs;

        /** The store is slow, so that attempts that fail together are retried one after the other. */
        @Override
        void drain(Events events) {
            Queue<Event<?>> stored = new ArrayDeque<>();
            for (Event<?> event = events.next(); event != null || !stored.isEmpty(); event = events.next()) {
                if (event == null) {
                    events.handle(stored.remove());
                } else if (event.getType() == RMAppAttemptEventType.ATTEMPT_UPDATE_SAVED) {
                    stored.add(event);
                } else {
                    handle(events, event);
                }
            }
        }

        private void handle(Events events, Event<?> event) {
            boolean addsAttempt = event.getType() == SchedulerEventType.APP_ATTEMPT_ADDED;
            while (addsAttempt && System.currentTimeMillis() == lastAttemptMs) {
                Thread.onSpinWait();
            }
            events.handle(event);
            if (addsAttempt) {
                lastAttemptMs = System.currentTimeMillis();
            } else if (event instanceof NodeAddedSchedulerEvent added) {
                arrivals.add(added.getAddedRMNode().getNodeID());
            }
        }

        @Override
        void afterStep(CapacityScheduler scheduler, Site site) {
            sortQueue(scheduler.getRootQueue(), site);
            scheduler.getAllNodes().forEach(node -> sortMap(node, "launchedContainers"));
            for (var app : scheduler.getSchedulerApplications().values()) {
                sortMap(app.getCurrentAppAttempt(), "liveContainers");
                sortMap(app.getCurrentAppAttempt(), "reservedContainers");
                Map<Object, Map<NodeId, Object>> reservations =
                    Fields.read(app.getCurrentAppAttempt(), "reservedContainers");
                reservations.replaceAll((ask, byNode) -> sorted(byNode, byArrival));
            }
        }

        @Override
        List<ContainerStatus> lateCompletions(BareManager manager, RMApp app) {
            drain(manager.events);
            RMAppAttempt attempt = app.getCurrentAppAttempt();
            List<ContainerStatus> late = attempt.getJustFinishedContainers();
            attempt.getJustFinishedContainersReference().forEach((node, ended) -> {
                attempt.getFinishedContainersSentToAMReference().computeIfAbsent(node, key -> new ArrayList<>())
                    .addAll(ended);
                ended.clear();
            });
            return late;
        }

        private static void sortQueue(CSQueue queue, Site site) {
            if (queue instanceof LeafQueue leaf) {
                sortMap(leaf.getUsersManager(), "users");
                return;
            }
            List<CSQueue> children = Fields.read(queue, "childQueues");
            List<String> inFile = site.children(queue.getQueuePath());
            children.sort(Comparator.comparing(child -> inFile.indexOf(child.getQueuePath())));
            children.forEach(child -> sortQueue(child, site));
        }

        private static void sortMap(Object owner, String field) {
            Fields.write(owner, field, sorted(Fields.read(owner, field), null));
        }

        private static <K, V> Map<K, V> sorted(Map<K, V> map, Comparator<K> order) {
            if (map instanceof ConcurrentSkipListMap) {
                return map;
            }
            Map<K, V> sorted = new ConcurrentSkipListMap<>(order);
            sorted.putAll(map);
            return sorted;
        }
    }
}
