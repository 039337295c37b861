package bobbin.differential;

import cluster.Calls.ContainerState;
import cluster.Calls.QueueState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import yarn.Reports.YarnApplicationState;

/** All that the two schedulers must agree on after a step. Containers and apps are in id order. */
record State(List<Container> containers, List<App> apps, Set<Queue> queues, Set<Share> shares, Set<Node> nodes) {
    /** Reservations are among them. */
    record Container(Id id, String host, Size size, int priority, long request, ContainerState state, boolean master) {
        boolean isReserved() {
            return state == ContainerState.CONTAINER_RESERVED;
        }

        boolean isKnownToItsMaster() {
            return state == ContainerState.CONTAINER_ACQUIRED || state == ContainerState.CONTAINER_RUNNING;
        }
    }

    /** An app that has ended shows no queue, priority or attempt. */
    record App(int id, String user, YarnApplicationState state, String queue, int priority, int attempt) {
        App {
            if (!isLive(state)) {
                queue = "";
                priority = 0;
                attempt = 0;
            }
        }

        boolean isLive() {
            return isLive(state);
        }

        private static boolean isLive(YarnApplicationState state) {
            return state.getNumber() < YarnApplicationState.FINISHED_VALUE;
        }
    }

    record Queue(String path, QueueState state, long apps, long active, long pending, long maxApps, long maxPerUser) {
    }

    /** What a queue has of one partition. Those that are all zero are left out. */
    record Share(String path, String partition, Size guaranteed, Size maximum, Size used, Size pending, Size masters) {
        boolean isEmpty() {
            return Stream.of(guaranteed, maximum, used, pending, masters).allMatch(Size.NONE::equals);
        }
    }

    /** Only the nodes that can be given work. */
    record Node(String host, Size used) {
    }

    App app(int id) {
        return apps.stream().filter(app -> app.id == id).findFirst().orElseThrow();
    }

    List<App> liveApps() {
        return apps.stream().filter(App::isLive).toList();
    }

    List<Container> containersOf(int app) {
        return containers.stream().filter(container -> container.id.app() == app).toList();
    }

    List<Container> containersOn(String host) {
        return containers.stream().filter(container -> container.host.equals(host)).toList();
    }

    Queue queue(String path) {
        return queues.stream().filter(queue -> queue.path.equals(path)).findFirst().orElseThrow();
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>();
        Stream.of(containers, apps).forEach(part -> part.forEach(item -> lines.add(item.toString())));
        Stream.of(queues, shares, nodes).forEach(part -> part.stream().map(String::valueOf).sorted()
            .forEach(lines::add));
        return lines;
    }

    List<String> linesNotIn(State other) {
        List<String> lines = lines();
        lines.removeAll(other.lines());
        return lines;
    }
}
