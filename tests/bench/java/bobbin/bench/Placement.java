package bobbin.bench;

import bobbin.differential.Site;
import java.nio.file.Path;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** The scheduler's rows. In a tick, every node sends a heartbeat and then every master calls. */
final class Placement {
    private static final Path RECOVER = Settings.BUILD.resolve("bench/recover");
    private static final int APPS = Settings.scaled(10_000);
    private static final int WARM_UP_TICKS = 10; // Longer than any container runs.
    private static final int TICKS = 5;

    record Tick(long granted, double heartbeatSeconds, double masterSeconds) {
        double containersASecond() {
            return granted / (heartbeatSeconds + masterSeconds);
        }

        /** The masters' calls are left out, since there are as many of them as there are apps. */
        double secondsAPlacement() {
            return heartbeatSeconds / granted;
        }
    }

    private Placement() {
    }

    static Figures againstHadoop(Bench bench) throws Exception {
        Workload workload = new Workload(Settings.scaled(1000), 10, APPS, 0);
        Side<Tick> hadoop = new Side<>(WARM_UP_TICKS, TICKS,
            () -> bench.closeLater(new HadoopCluster(workload, workload.write(bench.newDirectory("hadoop"))))::tick);
        return medians(Duel.run(bobbin(bench, workload), hadoop), Tick::containersASecond);
    }

    static Figures byQueues(Bench bench) throws Exception {
        return compare(bench, underRoot(10_000), underRoot(100));
    }

    static Figures byStuckQueues(Bench bench) throws Exception {
        return compare(bench, underRoot(10_000).withHalfItsQueuesStuck(), underRoot(100).withHalfItsQueuesStuck());
    }

    static Figures byApps(Bench bench) throws Exception {
        return compare(bench, inOneQueue(100_000, 0), inOneQueue(1000, 0));
    }

    static Figures byAppsAtTheLimit(Bench bench) throws Exception {
        return compare(bench, inOneQueue(100_000, 90_000), inOneQueue(1000, 900));
    }

    static Figures recovery(Bench bench) throws Exception {
        Path site = bench.newDirectory("site");
        Site.plain().with("root.queues=default", "root.default.capacity=100", "maximum-applications=1000000")
            .write(site);
        return Duel.medians(secondsAnApp(site, Settings.scaled(100_000)), secondsAnApp(site, Settings.scaled(10_000)));
    }

    private static Side<Double> secondsAnApp(Path site, int apps) {
        return Side.eachRound(
            () -> Double.parseDouble(Child.run(RECOVER, site, apps)) / apps);
    }

    private static Workload underRoot(int queues) {
        return new Workload(Settings.scaled(queues), Integer.MAX_VALUE, APPS, 0);
    }

    private static Workload inOneQueue(int apps, int hogged) {
        return new Workload(1, 1, Settings.scaled(apps), (int) (hogged * Settings.SCALE));
    }

    private static Figures compare(Bench bench, Workload large, Workload small) throws Exception {
        return medians(Duel.run(bobbin(bench, large), bobbin(bench, small)), Tick::secondsAPlacement);
    }

    private static Figures medians(Duel<Tick> duel, ToDoubleFunction<Tick> figure) {
        Bench.log("  containers in each tick: ours %s, theirs %s", duel.ours().stream().map(Tick::granted).toList(),
            duel.theirs().stream().map(Tick::granted).toList());
        Bench.expect("a tick without placements", false,
            Stream.concat(duel.ours().stream(), duel.theirs().stream()).anyMatch(tick -> tick.granted == 0));
        return duel.medians(figure);
    }

    private static Side<Tick> bobbin(Bench bench, Workload workload) {
        return new Side<>(WARM_UP_TICKS, TICKS, () -> bench.closeLater(new BobbinCluster(bench, workload))::tick);
    }
}
