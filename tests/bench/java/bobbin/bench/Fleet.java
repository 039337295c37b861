package bobbin.bench;

import bobbin.bench.Workload.Node;
import cluster.Calls;
import cluster.Calls.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeysPublic;
import org.apache.hadoop.net.TableMapping;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceUtilization;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.api.ResourceTracker;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.records.NodeAction;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import yarn.Ids;
import yarn.Resources;

/** Nodes that join either side. Each registers, and sends one heartbeat with its health and utilisation. */
record Fleet(List<Node> nodes) {
    private static final int PORT = 8041;
    private static final int HTTP_PORT = 8042;
    private static final String VERSION = YarnVersionInfo.getVersion();

    Stream<String> ids() {
        return nodes.stream().map(node -> node.host() + ":" + PORT);
    }

    /** A node tells bobbin its rack, but Hadoop looks it up. */
    Configuration racks(Path directory) throws IOException {
        Path table = Files.write(directory.resolve("racks"),
            nodes.stream().map(node -> node.host() + " " + node.rack()).toList());
        Configuration site = new Configuration(false);
        site.set(CommonConfigurationKeysPublic.NET_TOPOLOGY_NODE_SWITCH_MAPPING_IMPL_KEY, TableMapping.class.getName());
        site.set(CommonConfigurationKeysPublic.NET_TOPOLOGY_TABLE_MAPPING_FILE_KEY, table.toString());
        return site;
    }

    void join(BobbinServer server) throws IOException {
        try (BobbinClient client = server.connect()) {
            for (Node node : nodes) {
                join(client, node);
            }
        }
    }

    void join(ManagerProcess manager) throws Exception {
        ResourceTracker tracker = manager.proxy(ResourceTracker.class, YarnConfiguration.RM_RESOURCE_TRACKER_ADDRESS);
        for (Node node : nodes) {
            join(tracker, node);
        }
        manager.awaitNodes(nodes.size());
    }

    private static void join(BobbinClient client, Node node) throws IOException {
        Ids.NodeId id = Ids.NodeId.newBuilder().setHost(ByteString.copyFromUtf8(node.host())).setPort(PORT).build();
        Resources.Resource size =
            Resources.Resource.newBuilder().setMemory(node.memory()).setVirtualCores(node.vcores()).build();
        Calls.ToNode answer = client.schedule(Call.newBuilder().setRegisterNode(Calls.RegisterNode.newBuilder()
            .setId(id).setHttpPort(HTTP_PORT).setRack(ByteString.copyFromUtf8(node.rack()))
            .setVersion(ByteString.copyFromUtf8(VERSION)).setTotal(size).setPhysical(size))).getNode();
        ResourceUtilization used = utilisation(node);
        answer = client.schedule(Call.newBuilder().setHeartbeat(Calls.Heartbeat.newBuilder()
            .setId(id).setResponseId(answer.getResponseId())
            .setHealth(Calls.NodeHealth.newBuilder().setHealthy(true).setTime(App.CLUSTER_START))
            .setNodeUtilization(Calls.Utilization.newBuilder().setPhysicalMemoryMb(used.getPhysicalMemory())
                .setVirtualMemoryMb(used.getVirtualMemory()).setCpu(used.getCPU())))).getNode();
        Bench.expect("answer to " + node.host(), Calls.Action.CONTINUE, answer.getAction());
    }

    private static void join(ResourceTracker tracker, Node node) throws Exception {
        NodeId id = NodeId.newInstance(node.host(), PORT);
        Resource size = Resource.newInstance(node.memory(), node.vcores());
        NodeStatus status = NodeStatus.newInstance(id, 0, List.of(), List.of(),
            NodeHealthStatus.newInstance(true, "", App.CLUSTER_START), ResourceUtilization.newInstance(0, 0, 0),
            utilisation(node), List.of());
        RegisterNodeManagerResponse keys = tracker.registerNodeManager(
            RegisterNodeManagerRequest.newInstance(id, HTTP_PORT, size, VERSION, List.of(), List.of(), Set.of(), size));
        NodeAction action = tracker.nodeHeartbeat(NodeHeartbeatRequest.newInstance(status,
            keys.getContainerTokenMasterKey(), keys.getNMTokenMasterKey(), Set.of())).getNodeAction();
        Bench.expect("answer to " + node.host(), NodeAction.NORMAL, action);
    }

    /** Measured values are seldom round, and so cost more to print. */
    private static ResourceUtilization utilisation(Node node) {
        Dice dice = new Dice(node.host(), 0);
        int memory = dice.below(node.memory());
        return ResourceUtilization.newInstance(memory, memory + dice.below(memory + 1),
            node.vcores() * (dice.below(Integer.MAX_VALUE) / (float) Integer.MAX_VALUE));
    }
}
