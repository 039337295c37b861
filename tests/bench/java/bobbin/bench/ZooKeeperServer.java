package bobbin.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeys;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;

/** A ZooKeeper server, of the release that Hadoop ships, which flushes before it replies. */
final class ZooKeeperServer extends Server {
    private static final String PARENT = YarnConfiguration.DEFAULT_ZK_RM_STATE_STORE_PARENT_PATH;
    private static final String ROOT = PARENT + "/ZKRMStateRoot/";
    private static final String TOKENS = "RMDTSecretManagerRoot/RMDelegationTokensRoot";
    private static final String SERVING = "Zookeeper version";
    /** Outlasts the listing of a million children. */
    private static final int SESSION_MS = 120_000;
    private static final int FILL_WINDOW = 500;
    /** Asking more often would slow the start that it waits for. */
    private static final long POLL_MS = 10;
    private static final long SHRINK_WAIT_MS = 1000;

    private final String address = Daemon.HOST + ":" + port;
    private final Path settings = home.resolve("zoo.cfg");
    private final Class<?> main;

    ZooKeeperServer(Path home) throws IOException {
        this(home, List.of());
    }

    /** It is standalone unless there are settings for a quorum. */
    ZooKeeperServer(Path home, List<String> quorum) throws IOException {
        super(home, POLL_MS);
        main = quorum.isEmpty() ? ZooKeeperServerMain.class : QuorumPeerMain.class;
        Files.write(settings, List.of("dataDir=" + data, "clientPortAddress=" + Daemon.HOST, "clientPort=" + port,
            "maxSessionTimeout=" + SESSION_MS, "admin.enableServer=false"));
        Files.write(settings, quorum, StandardOpenOption.APPEND);
    }

    String url() {
        return "zk://" + address + PARENT;
    }

    /** Unlike -Xms, InitialHeapSize lets the heap shrink again. */
    @Override
    protected Object[] command() {
        return new Object[] {Child.javaTool("java"), "-XX:+UseG1GC", "-XX:InitialHeapSize=2g", "-Xmx4g",
            Child.inherited("jute.maxbuffer"), Child.inherited("jdk.net.hosts.file"),
            Child.inherited("log4j.configuration"), "-Dzookeeper.digest.enabled=false", "-cp", ownLibraries(),
            main.getName(), settings};
    }

    @Override
    protected void configure(Configuration conf) {
        conf.set(YarnConfiguration.RM_STORE, ZKRMStateStore.class.getName());
        conf.set(CommonConfigurationKeys.ZK_ADDRESS, address);
        conf.setInt(CommonConfigurationKeys.ZK_TIMEOUT_MS, SESSION_MS);
    }

    @Override
    protected boolean answers() throws IOException {
        return statusLine("").startsWith(SERVING);
    }

    boolean leads() throws IOException {
        return "Mode: leader".equals(statusLine("Mode"));
    }

    /** Closing a session takes a tenth of a second, so the caller does not wait for it. */
    @Override
    byte[] read(String appId) throws Exception {
        ZooKeeper client = connect();
        try {
            return client.getData(ROOT + Entry.APPS + "/" + appId, false, null);
        } finally {
            new Thread(() -> disconnect(client)).start();
        }
    }

    /** One app to a transaction: the server keeps its latest 500 in memory, and larger ones would inflate it. */
    @Override
    void fill(Population population) throws Exception {
        Semaphore window = new Semaphore(FILL_WINDOW);
        AtomicInteger failures = new AtomicInteger();
        ZooKeeper client = connect();
        population.forEachApp(entries -> {
            window.acquire();
            client.multi(entries.stream().map(ZooKeeperServer::create).toList(), (code, path, context, results) -> {
                failures.addAndGet(code == 0 ? 0 : 1);
                window.release();
            }, null);
        });
        window.acquire(FILL_WINDOW);
        disconnect(client);
        Bench.expect("failed writes", 0, failures.get());
    }

    @Override
    void expectRecovered(Population population) throws Exception {
        ZooKeeper client = connect();
        List<String> children = client.getChildren(ROOT + Entry.APPS, false);
        disconnect(client);
        Bench.expect("apps", population.apps(), (int) children.stream().filter(name -> name.startsWith("app")).count());
    }

    /** Has the JVM hand back all that it does not need, so that the heap's generous limit does not count. */
    @Override
    long privateBytes() throws Exception {
        for (String command : List.of("VM.set_flag MinHeapFreeRatio 0", "VM.set_flag MaxHeapFreeRatio 0", "GC.run",
                "System.trim_native_heap")) {
            Child.run(Child.javaTool("jcmd"), daemon.pid(), command);
        }
        long before;
        long now = super.privateBytes();
        do {
            Thread.sleep(SHRINK_WAIT_MS); // G1 returns memory in the background.
            before = now;
            now = super.privateBytes();
        } while (now < before);
        return before;
    }

    /** Asks without ZooKeeper's client, which sleeps for up to a second between tries. */
    private String statusLine(String prefix) throws IOException {
        try (Socket socket = new Socket(Daemon.HOST, port)) {
            socket.setSoTimeout(SESSION_MS);
            socket.getOutputStream().write("srvr".getBytes(StandardCharsets.US_ASCII));
            BufferedReader answer = new BufferedReader(
                new InputStreamReader(socket.getInputStream(), StandardCharsets.US_ASCII));
            for (String line = answer.readLine(); line != null; line = answer.readLine()) {
                if (line.startsWith(prefix)) {
                    return line; // It may never close its end.
                }
            }
            return "";
        }
    }

    private ZooKeeper connect() throws IOException {
        return new ZooKeeper(address, SESSION_MS, event -> { });
    }

    private static void disconnect(ZooKeeper client) {
        try {
            client.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static Op create(Entry entry) {
        return Op.create(ROOT + entry.path(TOKENS), entry.value(), ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
    }

    /** Opening the rest of Hadoop's jars would slow its start. */
    private static String ownLibraries() {
        return Child.classPath(
            jar -> jar.matches(".*/(zookeeper|slf4j|reload4j|metrics-core|snappy-java|commons-io)-[^/]*"));
    }
}
