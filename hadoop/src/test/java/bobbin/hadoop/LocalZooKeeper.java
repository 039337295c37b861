package bobbin.hadoop;

import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeys;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** A real ZooKeeper server within this process, on loopback. */
final class LocalZooKeeper implements AutoCloseable {
    private static final int TICK_MS = 2000;

    private final ZooKeeperServer server;
    private final ServerCnxnFactory connections;

    LocalZooKeeper(Workspace workspace) throws Exception {
        File folder = Files.createDirectories(workspace.path("zookeeper")).toFile();
        server = new ZooKeeperServer(folder, folder, TICK_MS);
        connections = ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        connections.startup(server);
        workspace.own(this);
    }

    /** For the store at this parent path. */
    String url(String path) {
        return "zk://" + address() + path;
    }

    Configuration configuration(String path) {
        Configuration conf = new Configuration(false);
        conf.set(YarnConfiguration.RM_STORE, ZKRMStateStore.class.getName());
        conf.set(CommonConfigurationKeys.ZK_ADDRESS, address());
        conf.set(YarnConfiguration.ZK_RM_STATE_STORE_PARENT_PATH, path);
        return conf;
    }

    boolean has(String path) {
        return server.getZKDatabase().getNode(path) != null;
    }

    void set(String path, byte[] data) throws Exception {
        ZooKeeper client = new ZooKeeper(address(), 10 * TICK_MS, event -> { });
        client.setData(path, data, -1);
        client.close();
    }

    /** Covers each node's path, data, times and versions. */
    long digest() {
        return server.getZKDatabase().getDataTree().getTreeDigest();
    }

    @Override
    public void close() {
        connections.shutdown();
    }

    private String address() {
        return "127.0.0.1:" + connections.getLocalPort();
    }
}
