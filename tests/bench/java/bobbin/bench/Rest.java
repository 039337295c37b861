package bobbin.bench;

import static java.util.stream.Collectors.toMap;

import bobbin.bench.RestClient.Listing;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** One whole list over YARN's REST API, from bobbin and from a ResourceManager's own web app. */
final class Rest {
    private static final Population APPS = Population.usual(Settings.scaled(10_000));
    private static final int WARM_UPS = 15;
    private static final int ROUNDS = 11;

    private Rest() {
    }

    static Figures apps(Bench bench) throws Exception {
        Listing listing = new Listing("apps", "app", APPS.stream().collect(toMap(app -> "" + app.id, Rest::state)));
        return Duel.medians(side(bench, listing, () -> bobbinWithApps(bench)),
            side(bench, listing, () -> hadoopWithApps(bench)));
    }

    static Figures nodes(Bench bench) throws Exception {
        Workload idle = new Workload(1, 1, 0, 0);
        Fleet fleet = new Fleet(idle.nodes);
        Listing listing = new Listing("nodes", "node", fleet.ids().collect(toMap(id -> id, id -> "RUNNING")));
        Path conf = idle.write(bench.newDirectory("conf"));
        return Duel.medians(side(bench, listing, () -> bobbinWithNodes(bench, conf, fleet)),
            side(bench, listing, () -> hadoopWithNodes(bench, fleet)));
    }

    private static Side<Double> side(Bench bench, Listing listing, Callable<InetSocketAddress> server) {
        return Side.<Double>of(() -> bench.closeLater(new RestClient(bench, server.call(), listing))::seconds)
            .repeated(WARM_UPS, ROUNDS);
    }

    private static String state(App app) {
        if (APPS.isLive(app.id.getId())) {
            return "ACCEPTED";
        }
        return app.fails ? "FAILED" : "FINISHED";
    }

    private static InetSocketAddress bobbinWithApps(Bench bench) throws Exception {
        int port = Daemon.freePort();
        bench.closeLater(bench.newStore(home -> bobbin(home, port), APPS).open());
        return new InetSocketAddress(Daemon.HOST, port);
    }

    private static InetSocketAddress bobbinWithNodes(Bench bench, Path conf, Fleet fleet) throws Exception {
        int port = Daemon.freePort();
        fleet.join(bench.<BobbinServer>newStore(home -> bobbin(home, port, "--conf", conf)));
        return new InetSocketAddress(Daemon.HOST, port);
    }

    /** It answers from memory, so its store only has to be quick to recover from. */
    private static InetSocketAddress hadoopWithApps(Bench bench) throws Exception {
        Configuration site = bench.newStore(Leveldb::new, APPS).readyForRecovery(APPS);
        return ManagerProcess.alone(bench, site, APPS).address(YarnConfiguration.RM_WEBAPP_ADDRESS);
    }

    private static InetSocketAddress hadoopWithNodes(Bench bench, Fleet fleet) throws Exception {
        Configuration site = fleet.racks(bench.newDirectory("racks"));
        ManagerProcess manager = ManagerProcess.alone(bench, site, Population.usual(1)); // For a queue.
        fleet.join(manager);
        return manager.address(YarnConfiguration.RM_WEBAPP_ADDRESS);
    }

    private static BobbinServer bobbin(Path home, int httpPort, Object... options) throws IOException {
        return new BobbinServer(home,
            Stream.concat(Stream.of("--http", Daemon.HOST + ":" + httpPort), Stream.of(options)).toArray());
    }
}
