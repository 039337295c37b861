package bobbin.bench;

import java.nio.file.Files;
import java.nio.file.Path;

/** Gives write_floor.c its records and a server, and lets it do the timing. */
final class WriteFloor {
    static final Path PROGRAM = Settings.BUILD.resolve("bench/write_floor");
    private static final int ROUNDS = 15; // They vary by as much as the sides differ.

    private WriteFloor() {
    }

    static Figures measure(Bench bench) throws Exception {
        Path records = records(bench);
        Side<Double> ours = Side.eachRound(() -> throughBobbin(bench, records));
        Side<Double> floor = Side.eachRound(() -> medianSeconds(bench, "floor", bench.newDirectory("floor"), records));
        return Duel.medians(ours.repeated(2, ROUNDS), floor.repeated(2, ROUNDS));
    }

    private static Population liveApps() {
        return new Population(1, 1, Settings.scaled(SlowDisk.isInUse() ? 500 : 5000), 1, 0);
    }

    /** A folder with a file for each app. */
    static Path records(Bench bench) throws Exception {
        Path records = bench.newDirectory("records");
        liveApps().forEachApp(entries -> Files.write(records.resolve(entries.get(0).id()), entries.get(0).value()));
        return records;
    }

    private static double throughBobbin(Bench bench, Path records) throws Exception {
        try (BobbinServer server = bench.newStore(BobbinServer::new)) {
            double seconds = medianSeconds(bench, "bobbin", server.data, records);
            Bench.expect("apps", liveApps().apps(), BobbinServer.status(server.data).at("/records/apps").asInt());
            return seconds;
        }
    }

    private static double medianSeconds(Bench bench, String side, Path directory, Path records) throws Exception {
        bench.settle();
        double[] times = Child.run(PROGRAM, side, directory, records).lines().mapToDouble(Double::parseDouble)
            .skip(liveApps().apps() / 10) // The new processes warm up on these.
            .toArray();
        SlowDisk.expectFelt(times);
        return Duel.percentile(times, 50);
    }
}
