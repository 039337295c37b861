package bobbin.bench;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeysPublic;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.ha.protocolPB.HAServiceProtocolClientSideTranslatorPB;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.conf.HAUtil;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** An unmodified ResourceManager, in a process of its own. Its clients never sleep between tries. */
final class ManagerProcess implements Closeable {
    private static final long POLL_MS = 5;
    private static final long STATE_POLL_MS = 200;

    private final Path home;
    private final Daemon daemon;
    private final Configuration site;
    private final Configuration clientConf = new Configuration();
    private final ApplicationClientProtocol client;
    private final HAServiceProtocolClientSideTranslatorPB admin;

    ManagerProcess(Path home, Configuration site, Population population) throws IOException {
        this.home = home;
        this.site = site;
        daemon = new Daemon(home);
        write(site, YarnConfiguration.YARN_SITE_CONFIGURATION_FILE);
        write(Tenancy.queues(population), YarnConfiguration.CS_CONFIGURATION_FILE);
        write(Tenancy.groups(population), YarnConfiguration.CORE_SITE_CONFIGURATION_FILE);

        clientConf.setInt(CommonConfigurationKeysPublic.IPC_CLIENT_CONNECT_MAX_RETRIES_KEY, 0);
        client = proxy(ApplicationClientProtocol.class, YarnConfiguration.RM_ADDRESS);
        admin = new HAServiceProtocolClientSideTranslatorPB(address(YarnConfiguration.RM_ADMIN_ADDRESS), clientConf);
    }

    /** Starts one that has no standby, and returns once it has recovered. */
    static ManagerProcess alone(Bench bench, Configuration site, Population population) throws Exception {
        for (String key : YarnConfiguration.getServiceAddressConfKeys(site)) {
            site.set(key, Daemon.freeAddress());
        }
        ManagerProcess manager = bench.closeLater(new ManagerProcess(bench.newDirectory("manager"), site, population));
        manager.launch();
        manager.daemon.await("a ResourceManager to listen", STATE_POLL_MS, manager::listens);
        return manager;
    }

    /** For one of a pair. */
    void startAs(HAServiceState state) throws Exception {
        launch();
        daemon.await("a ResourceManager to be " + state, STATE_POLL_MS,
            () -> admin.getServiceStatus().getState() == state);
    }

    InetSocketAddress address(String setting) {
        return NetUtils.createSocketAddr(site.get(HAUtil.addSuffix(setting, site.get(YarnConfiguration.RM_HA_ID))));
    }

    <P> P proxy(Class<P> protocol, String addressSetting) {
        return protocol.cast(YarnRPC.create(clientConf).getProxy(protocol, address(addressSetting), clientConf));
    }

    /** Waits for it to serve, and returns when Hadoop's own client would: once the job is stored and in its queue. */
    void submit(ApplicationSubmissionContext job) throws Exception {
        daemon.await("a ResourceManager to listen", POLL_MS, this::listens);
        ApplicationId id = client.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId();
        job.setApplicationId(id);
        client.submitApplication(SubmitApplicationRequest.newInstance(job));
        daemon.await(id + " to be accepted", POLL_MS, () -> isLive(
            client.getApplicationReport(GetApplicationReportRequest.newInstance(id)).getApplicationReport()));
    }

    void expectApps(int all, int live) throws Exception {
        List<ApplicationReport> apps = client.getApplications(GetApplicationsRequest.newInstance())
            .getApplicationList();
        Bench.expect("apps", all, apps.size());
        Bench.expect("live apps", live, (int) apps.stream().filter(ManagerProcess::isLive).count());
    }

    /** It answers a registration before it acts on it. */
    void awaitNodes(int count) throws Exception {
        daemon.await(count + " nodes to run", STATE_POLL_MS, () -> count == client
            .getClusterMetrics(GetClusterMetricsRequest.newInstance()).getClusterMetrics().getNumActiveNodeManagers());
    }

    /** The time of the one line in its log that has this text. */
    Instant logged(String text) throws IOException {
        List<String> lines = Files.readAllLines(daemon.log).stream().filter(line -> line.contains(text)).toList();
        Bench.expect("lines with \"" + text + "\"", 1, lines.size());
        return Instant.parse(lines.get(0).split(" ")[0]);
    }

    /** With SIGKILL. It can be started again. */
    @Override
    public void close() {
        daemon.kill();
    }

    /** Hadoop's test jar has settings and plug-ins that no real daemon has. */
    private void launch() throws IOException {
        daemon.start(Child.javaTool("java"), "-XX:+UseG1GC", "-Xms2g", "-Xmx2g",
            "--add-opens=java.base/java.lang=ALL-UNNAMED", "-Djava.io.tmpdir=" + home,
            Child.inherited("jute.maxbuffer"), Child.inherited("jdk.net.hosts.file"),
            "-Dlog4j.configuration=file:tests/bench/manager-log4j.properties",
            "-cp", home + ":" + Child.classPath(jar -> !jar.endsWith("tests.jar")), ResourceManager.class.getName());
    }

    private boolean listens() throws IOException {
        InetSocketAddress address = address(YarnConfiguration.RM_ADDRESS);
        new Socket(address.getAddress(), address.getPort()).close();
        return true;
    }

    /** With no nodes, no app gets further. */
    private static boolean isLive(ApplicationReport app) {
        return app.getYarnApplicationState() == YarnApplicationState.ACCEPTED;
    }

    private void write(Configuration conf, String file) throws IOException {
        try (OutputStream out = Files.newOutputStream(home.resolve(file))) {
            conf.writeXml(out);
        }
    }
}
