package bobbin.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;

/** The whole of {@code bobbin import}, against Hadoop's class loading from the same ZooKeeper server. */
final class Import {
    private static final Population APPS = Population.usual(Settings.scaled(100_000));

    private Import() {
    }

    static Figures measure(Bench bench) throws Exception {
        ZooKeeperServer source = bench.newStore(ZooKeeperServer::new, APPS);
        return Duel.medians(Side.eachRound(() -> seconds(bench, source)).repeated(1, 3),
            Side.eachRound(() -> Load.seconds(bench, source, APPS)).repeated(0, 2));
    }

    private static double seconds(Bench bench, ZooKeeperServer source) throws Exception {
        Path data = bench.newDirectory("import");
        Child.run(BobbinServer.COMMAND, "init", "--data", data);
        bench.settle();
        double seconds = Bench.seconds(() -> Child.run(BobbinServer.COMMAND, "import", source.url(), "--data", data));
        JsonNode records = BobbinServer.status(data).get("records");
        Bench.expect("apps", APPS.apps(), records.get("apps").asInt());
        Bench.expect("attempts", APPS.apps(), records.get("attempts").asInt());
        Bench.discard(data);
        return seconds;
    }
}
