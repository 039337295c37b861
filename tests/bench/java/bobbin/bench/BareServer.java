package bobbin.bench;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.thirdparty.protobuf.MessageLite;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.MemoryRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;

/** bare_server.c and the least of store classes: the floor of a durable update through Hadoop and nng. */
final class BareServer extends Store {
    private static final String PORT_SETTING = "bench.bare.port";
    private static final long POLL_MS = 10;

    private final Daemon daemon = new Daemon(home);
    private final int port = Daemon.freePort();
    private final int followers;

    BareServer(Path home, int followers) throws IOException {
        super(home);
        this.followers = followers;
    }

    @Override
    void start() throws Exception {
        daemon.start(Settings.BUILD.resolve("bench/bare_server"), home, "tcp://" + Daemon.HOST + ":" + port, followers);
        daemon.await("the server to start", POLL_MS, () -> {
            new NngSocket(port).close();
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
    }

    static final class Client extends MemoryRMStateStore {
        private NngSocket socket;

        @Override
        protected synchronized void startInternal() throws IOException {
            socket = new NngSocket(getConfig().getInt(PORT_SETTING, 0));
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
