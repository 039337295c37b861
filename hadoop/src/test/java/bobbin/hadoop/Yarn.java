package bobbin.hadoop;

import bobbin.differential.Site;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** Runs one release's unmodified daemons as processes, on loopback, with the built jar on their class path. */
final class Yarn {
    static final Path JAR = Workspace.BUILD.resolve("bobbin-hadoop.jar");
    static final String OLDEST = System.getProperty("hadoop.oldest");
    static final String TESTED = System.getProperty("hadoop.tested");
    static final String NEWEST = System.getProperty("hadoop.newest");
    static final String PLAN = "reserved";

    /** A ResourceManager that exits on a fatal event waits this out in full. */
    private static final Map<String, String> CORE = Map.of("hadoop.service.shutdown.timeout", "4s");
    private static final Map<String, String> QUEUES = Map.of(
        "yarn.scheduler.capacity.root.queues", "default," + PLAN,
        "yarn.scheduler.capacity.root.default.capacity", "50",
        "yarn.scheduler.capacity.root." + PLAN + ".capacity", "50",
        "yarn.scheduler.capacity.root." + PLAN + ".reservable", "true",
        "yarn.scheduler.capacity.maximum-am-resource-percent", "1");
    private static final Map<String, String> SITE = Map.of(
        YarnConfiguration.RECOVERY_ENABLED, "true",
        YarnConfiguration.RM_FAIL_FAST, "false",
        YarnConfiguration.RM_RESERVATION_SYSTEM_ENABLE, "true",
        YarnConfiguration.RM_WORK_PRESERVING_RECOVERY_SCHEDULING_WAIT_MS, "0",
        YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS, "200",
        YarnConfiguration.RESOURCEMANAGER_CONNECT_RETRY_INTERVAL_MS, "200",
        YarnConfiguration.NM_VMEM_CHECK_ENABLED, "false",
        YarnConfiguration.NM_DISK_HEALTH_CHECK_ENABLE, "false",
        YarnConfiguration.NM_MAX_PER_DISK_UTILIZATION_PERCENTAGE, "100");
    private static final List<String> RM_ADDRESSES = List.of(YarnConfiguration.RM_ADDRESS,
        YarnConfiguration.RM_SCHEDULER_ADDRESS, YarnConfiguration.RM_RESOURCE_TRACKER_ADDRESS,
        YarnConfiguration.RM_ADMIN_ADDRESS, YarnConfiguration.RM_WEBAPP_ADDRESS,
        YarnConfiguration.RM_WEBAPP_HTTPS_ADDRESS);

    final Configuration site;
    private final Workspace workspace;
    private String release;
    private Map<String, String> queues = QUEUES;
    private int processes;

    /** With ids, a pair under manual failover; without, a single ResourceManager. */
    Yarn(Workspace workspace, Bobbin bobbin, String release, String... ids) {
        this(workspace, bobbin.configuration(), release, ids);
    }

    Yarn(Workspace workspace, Configuration store, String release, String... ids) {
        this.workspace = workspace;
        this.release = release;
        site = store;
        SITE.forEach(site::set);
        site.set(YarnConfiguration.RM_HOSTNAME, "127.0.0.1");
        site.set("hadoop.tmp.dir", workspace.path("tmp").toString());
        if (ids.length == 0) {
            RM_ADDRESSES.forEach(key -> site.set(key, workspace.freeAddress()));
        } else {
            enableHighAvailability(ids);
        }
    }

    /** Its queues replace the usual two. */
    Yarn configure(Site settings) {
        queues = settings.settings();
        queues.forEach(site::set);
        return this;
    }

    /** For the processes that start from now on. */
    Yarn upgrade(String newRelease) {
        release = newRelease;
        return this;
    }

    /** The id is null without high availability. */
    Manager startResourceManager(String id) throws Exception {
        Configuration conf = new Configuration(site);
        if (id != null) {
            conf.set(YarnConfiguration.RM_HA_ID, id);
        }
        return new Manager(start("rm", conf, ResourceManager.class), site, id == null ? "" : "." + id);
    }

    /** As {@code yarn resourcemanager ARGUMENTS}. */
    Child runResourceManagerWith(String... arguments) throws IOException {
        return start("flag", site, ResourceManager.class, arguments);
    }

    Child startNodeManager() throws IOException {
        Configuration conf = new Configuration(site);
        List.of(YarnConfiguration.NM_ADDRESS, YarnConfiguration.NM_LOCALIZER_ADDRESS,
            YarnConfiguration.NM_WEBAPP_ADDRESS).forEach(key -> conf.set(key, workspace.freeAddress()));
        conf.set("yarn.nodemanager.hostname", "127.0.0.1");
        conf.set(YarnConfiguration.NM_LOG_DIRS, workspace.path("containers").toString());
        return start("nm", conf, NodeManager.class);
    }

    /** Launches a master that runs until the file exists. */
    ContainerLaunchContext waitingMaster(Path finish) throws IOException {
        List<String> words = command(workspace.path("master"), site, WaitingMaster.class, finish.toString());
        return ContainerLaunchContext.newInstance(null, null, List.of(String.join(" ", words)), null, null, null);
    }

    /** Writes a folder of settings for a process, and returns the command that starts it. */
    List<String> command(Path folder, Configuration conf, Class<?> main, String... arguments) throws IOException {
        Files.createDirectories(folder);
        write(queues.entrySet(), folder.resolve("capacity-scheduler.xml"));
        write(conf, folder.resolve("yarn-site.xml"));
        write(CORE.entrySet(), folder.resolve("core-site.xml"));
        Path options = Files.write(folder.resolve("java.options"), List.of(
            "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-Djava.io.tmpdir=" + folder,
            "-Djdk.net.hosts.file=" + System.getProperty("jdk.net.hosts.file"),
            "-Dlog.file=" + folder.resolve("log"),
            "-cp", folder + ":" + JAR + ":" + Workspace.BUILD.resolve("hadoop/tests.jar") + ":" + libraries()));
        List<String> command = new ArrayList<>(
            List.of(Path.of(System.getProperty("java.home"), "bin/java").toString(), "@" + options, main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    private Child start(String name, Configuration conf, Class<?> main, String... arguments) throws IOException {
        processes++;
        Path folder = workspace.path(processes + "-" + name);
        return workspace.own(new Child(folder.resolve("log"), command(folder, conf, main, arguments)));
    }

    /** Leaves out Hadoop's test jar, whose settings and plug-ins no real daemon has. */
    private String libraries() throws IOException {
        return Files.readString(Workspace.BUILD.resolve("hadoop/" + release + ".classpath"))
            .replaceAll(":[^:]*-tests\\.jar", "");
    }

    private void enableHighAvailability(String... ids) {
        site.setBoolean(YarnConfiguration.RM_HA_ENABLED, true);
        site.setBoolean(YarnConfiguration.AUTO_FAILOVER_ENABLED, false);
        site.set(YarnConfiguration.RM_CLUSTER_ID, "test");
        site.setStrings(YarnConfiguration.RM_HA_IDS, ids);
        for (String id : ids) {
            RM_ADDRESSES.forEach(key -> site.set(key + "." + id, workspace.freeAddress()));
        }
    }

    private static void write(Iterable<Map.Entry<String, String>> settings, Path file) throws IOException {
        Configuration conf = new Configuration(false);
        settings.forEach(setting -> conf.set(setting.getKey(), setting.getValue()));
        try (OutputStream out = Files.newOutputStream(file)) {
            conf.writeXml(out);
        }
    }
}
