package bobbin.bench;

import bobbin.differential.Site;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Gives heartbeat.c a server with its queues, and lets it do the timing. */
final class Heartbeats {
    private static final Path PROGRAM = Settings.BUILD.resolve("bench/heartbeat");
    private static final int NODES = Settings.scaled(10_000);
    private static final int PARENTS = Settings.scaled(50);
    private static final int LEAVES_EACH = 20;
    /** The median of three varies by more than the distance to the target. */
    private static final int ROUNDS = 7;

    private Heartbeats() {
    }

    static Figures measure(Bench bench) throws Exception {
        Path conf = configure(bench.newDirectory("conf"));
        return Duel.medians(Side.eachRound(() -> throughBobbin(bench, conf)).repeated(0, ROUNDS),
            Side.eachRound(() -> perSecond(bench, "echo", bench.newDirectory("echo"))).repeated(0, ROUNDS));
    }

    private static Path configure(Path directory) throws IOException {
        List<String> settings = new ArrayList<>(List.of("maximum-applications=1000000"));
        addChildren(settings, "root", "p", PARENTS);
        for (int parent = 0; parent < PARENTS; parent++) {
            addChildren(settings, "root.p" + parent, "q", LEAVES_EACH);
        }
        Site.plain().with(settings.toArray(String[]::new)).write(directory);
        return directory;
    }

    private static void addChildren(List<String> settings, String parent, String prefix, int count) {
        List<String> names = IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
        settings.add(parent + ".queues=" + String.join(",", names));
        names.forEach(name -> settings.add(parent + "." + name + ".capacity=1w"));
    }

    private static double throughBobbin(Bench bench, Path conf) throws Exception {
        try (BobbinServer server = bench.newStore(home -> new BobbinServer(home, "--conf", conf))) {
            return perSecond(bench, "bobbin", server.data);
        }
    }

    private static double perSecond(Bench bench, String side, Path directory) throws Exception {
        bench.settle();
        return Double.parseDouble(Child.run(PROGRAM, side, directory, NODES, PARENTS, LEAVES_EACH));
    }
}
