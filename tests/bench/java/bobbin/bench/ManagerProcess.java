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

/** One of a pair of unmodified ResourceManagers, in a process of its own. Its clients never sleep between tries. */
final class ManagerProcess implements Closeable {
    private static final long POLL_MS = 5;
    private static final long STATE_POLL_MS = 200;

    private final Path home;
    private final Daemon daemon;
    private final InetSocketAddress address;
    private final ApplicationClientProtocol client;
    private final HAServiceProtocolClientSideTranslatorPB admin;

    ManagerProcess(Path home, String id, Configuration site, Population population) throws IOException {
        this.home = home;
        daemon = new Daemon(home);
        site.set(YarnConfiguration.RM_HA_ID, id);
        write(site, YarnConfiguration.YARN_SITE_CONFIGURATION_FILE);
        write(Tenancy.queues(population), YarnConfiguration.CS_CONFIGURATION_FILE);
        write(Tenancy.groups(population), YarnConfiguration.CORE_SITE_CONFIGURATION_FILE);

        Configuration conf = new Configuration();
        conf.setInt(CommonConfigurationKeysPublic.IPC_CLIENT_CONNECT_MAX_RETRIES_KEY, 0);
        address = NetUtils.createSocketAddr(site.get(HAUtil.addSuffix(YarnConfiguration.RM_ADDRESS, id)));
        client = (ApplicationClientProtocol) YarnRPC.create(conf)
            .getProxy(ApplicationClientProtocol.class, address, conf);
        admin = new HAServiceProtocolClientSideTranslatorPB(
            NetUtils.createSocketAddr(site.get(HAUtil.addSuffix(YarnConfiguration.RM_ADMIN_ADDRESS, id))), conf);
    }

    /** Hadoop's test jar has settings and plug-ins that no real daemon has. */
    void startAs(HAServiceState state) throws Exception {
        daemon.start(Child.javaTool("java"), "-XX:+UseG1GC", "-Xms2g", "-Xmx2g",
            "--add-opens=java.base/java.lang=ALL-UNNAMED", "-Djava.io.tmpdir=" + home,
            Child.inherited("jute.maxbuffer"), Child.inherited("jdk.net.hosts.file"),
            "-Dlog4j.configuration=file:tests/bench/manager-log4j.properties",
            "-cp", home + ":" + Child.classPath(jar -> !jar.endsWith("tests.jar")), ResourceManager.class.getName());
        daemon.await("a ResourceManager to be " + state, STATE_POLL_MS,
            () -> admin.getServiceStatus().getState() == state);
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

    private boolean listens() throws IOException {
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
