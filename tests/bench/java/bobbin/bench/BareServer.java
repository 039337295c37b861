package bobbin.bench;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.SocketFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.thirdparty.protobuf.MessageLite;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.MemoryRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;

/** bare_server.c and the least of store classes: the floor of a durable update through Hadoop and nng. */
final class BareServer extends Store {
    private static final Path COMMAND = Settings.BUILD.resolve("bench/bare_server");
    private static final String PORT_SETTING = "bench.bare.port";
    private static final String PEM_SETTING = "bench.bare.pem";
    private static final long POLL_MS = 10;

    private final Daemon daemon = new Daemon(home);
    private final int port = Daemon.freePort();
    private final int followers;
    private final String pem; // Empty without TLS.

    BareServer(Path home, int followers, boolean hasTls) throws IOException {
        super(home);
        this.followers = followers;
        pem = hasTls ? home.resolve("server.pem").toString() : "";
    }

    @Override
    void start() throws Exception {
        String address = Daemon.HOST + ":" + port;
        if (pem.isEmpty()) {
            daemon.start(COMMAND, home, "tcp://" + address, followers);
        } else {
            Child.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
                "-subj", "/CN=bare", "-keyout", pem, "-out", pem);
            daemon.start(COMMAND, home, "tls+tcp://" + address, followers, pem);
        }
        daemon.await("the server to start", POLL_MS, () -> {
            connect(port, pem).close();
            return true;
        });
    }

    @Override
    void stop() {
        daemon.stop();
    }

    @Override
    void fill(Population population) {
        throw new UnsupportedOperationException("it keeps no records");
    }

    @Override
    protected void configure(Configuration conf) {
        conf.set(YarnConfiguration.RM_STORE, Client.class.getName());
        conf.setInt(PORT_SETTING, port);
        conf.set(PEM_SETTING, pem);
    }

    private static NngSocket connect(int port, String pem) throws IOException, GeneralSecurityException {
        return new NngSocket(pem.isEmpty() ? SocketFactory.getDefault() : trusting(Path.of(pem)), port);
    }

    private static SocketFactory trusting(Path pem) throws IOException, GeneralSecurityException {
        String text = Files.readString(pem);
        byte[] certificate = text.substring(text.indexOf("-----BEGIN CERT")).getBytes(StandardCharsets.US_ASCII);
        KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
        trusted.load(null, null);
        trusted.setCertificateEntry("server",
            CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(certificate)));
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context.getSocketFactory();
    }

    static final class Client extends MemoryRMStateStore {
        private NngSocket socket;

        @Override
        protected synchronized void startInternal() throws IOException, GeneralSecurityException {
            socket = connect(getConfig().getInt(PORT_SETTING, 0), getConfig().get(PEM_SETTING, ""));
        }

        @Override
        protected synchronized void closeInternal() throws IOException {
            socket.close();
        }

        @Override
        public synchronized void updateApplicationStateInternal(ApplicationId id, ApplicationStateData app)
                throws Exception {
            MessageLite record = app.getProto();
            int flushed = ByteBuffer.wrap(socket.exchange(record)).getInt();
            Bench.expect("flushed bytes", record.getSerializedSize(), flushed);
            super.updateApplicationStateInternal(id, app);
        }
    }
}
