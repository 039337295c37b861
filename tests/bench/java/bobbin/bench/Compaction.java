package bobbin.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Compaction of a 2 GB store. */
final class Compaction {
    private static final double FULL_BYTES = 2e9 * Settings.SCALE;
    private static final double PAUSE_LIMIT_SECONDS = 0.1;
    private static final String FILE = "data.mdb";

    private final Bench bench;
    private final Path original;
    private final int appsLeft;

    /** The store loses the older half of its apps. */
    private Compaction(Bench bench) throws Exception {
        this.bench = bench;
        BobbinServer server = bench.newStore(BobbinServer::new);
        original = server.data;
        int apps = grow(server);
        try (BobbinClient client = server.connect()) {
            for (int number = 1; number <= apps / 2; number++) {
                client.remove(App.id(number).toString());
            }
        }
        appsLeft = apps - apps / 2;
        server.stop();
        Bench.log("  %d apps left, using %d of %d MB", appsLeft, bytesInUse(original) / 1_000_000,
            server.diskBytes() / 1_000_000);
    }

    static Figures measure(Bench bench) throws Exception {
        Compaction store = new Compaction(bench);
        return Duel.medians(Side.eachRound(store::compact).repeated(1, 3), Side.eachRound(store::copy).repeated(1, 3));
    }

    /** Nothing is removed, so all of it is copied. The worst round counts. */
    static Figures longestPause(Bench bench) throws Exception {
        BobbinServer server = bench.newStore(BobbinServer::new);
        grow(server);
        Path records = WriteFloor.records(bench);
        double longest = 0;
        for (int round = 0; round < 3; round++) {
            bench.settle();
            double seconds = Child.run(WriteFloor.PROGRAM, "bobbin", server.data, records, BobbinServer.COMMAND,
                "compact", "--data", server.data).lines().filter(line -> !line.startsWith("Compacted from"))
                .mapToDouble(Double::parseDouble).max().orElseThrow();
            Bench.log("  ours   %s", Report.shown(seconds));
            longest = Math.max(longest, seconds);
        }
        return new Figures(longest, PAUSE_LIMIT_SECONDS);
    }

    /** Returns the number of apps that it took. */
    private static int grow(BobbinServer server) throws Exception {
        Population more = Population.usual(Settings.scaled(20_000));
        while (bytesInUse(server.data) < FULL_BYTES) {
            server.fill(more);
            more = more.next();
        }
        return more.first() - 1;
    }

    /** The file's length would count the space that the server holds in reserve. */
    private static long bytesInUse(Path data) throws IOException {
        JsonNode status = BobbinServer.status(data);
        return status.get("file_bytes").asLong() - status.get("free_bytes").asLong();
    }

    private double compact() throws Exception {
        Path data = duplicate();
        double seconds = Bench.seconds(() -> BobbinServer.compact(data));
        Bench.expect("apps", appsLeft, BobbinServer.status(data).at("/records/apps").asInt());
        Bench.discard(data);
        return seconds;
    }

    private double copy() throws Exception {
        Path data = duplicate();
        Path copy = data.resolve("copy.mdb");
        double seconds = Bench.seconds(() -> {
            Child.run("mdb_copy", "-n", "-c", data.resolve(FILE), copy);
            Child.run("sync", copy);
        });
        Bench.expect("rows", rowCounts(data.resolve(FILE)), rowCounts(copy));
        Bench.discard(data);
        return seconds;
    }

    /** Each round starts from the same files, on the disk and in the page cache. */
    private Path duplicate() throws IOException {
        Path data = bench.newDirectory("duplicate");
        Child.run("cp", "--archive", "--reflink=never", original + "/.", data);
        bench.settle();
        return data;
    }

    private static List<String> rowCounts(Path file) throws IOException {
        return Child.run("mdb_stat", "-n", "-a", file).lines().filter(line -> line.contains("Entries")).toList();
    }
}
