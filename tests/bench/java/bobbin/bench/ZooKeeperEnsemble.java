package bobbin.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;

/** Three ZooKeeper servers. Clients are given the leader alone, which spares each write the way through a follower. */
final class ZooKeeperEnsemble extends Store {
    private static final int SIZE = 3;

    private final List<ZooKeeperServer> servers = new ArrayList<>();
    private ZooKeeperServer leader;

    ZooKeeperEnsemble(Path home) throws IOException {
        super(home);
        List<String> quorum = new ArrayList<>(List.of("initLimit=10", "syncLimit=5")); // As in zoo_sample.cfg.
        for (int id = 1; id <= SIZE; id++) {
            quorum.add("server." + id + "=" + Daemon.freeAddress() + ":" + Daemon.freePort());
        }
        for (int id = 1; id <= SIZE; id++) {
            ZooKeeperServer server = new ZooKeeperServer(Files.createDirectory(home.resolve("server-" + id)), quorum);
            Files.writeString(Files.createDirectory(server.data).resolve("myid"), id + "\n");
            servers.add(server);
        }
    }

    @Override
    void start() throws Exception {
        for (ZooKeeperServer server : servers) {
            server.launch();
        }
        for (ZooKeeperServer server : servers) {
            server.awaitAnswer();
            if (server.leads()) {
                leader = server;
            }
        }
    }

    @Override
    void stop() {
        servers.forEach(Server::kill);
    }

    @Override
    void fill(Population population) throws Exception {
        leader.fill(population);
    }

    @Override
    protected void configure(Configuration conf) {
        leader.configure(conf);
    }

    @Override
    void expectUndisturbed() throws IOException {
        Bench.expect("the same leader", true, leader.leads());
    }
}
