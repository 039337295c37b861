package bobbin.bench;

import java.util.List;
import java.util.concurrent.Callable;

/** Rounds of preemption over a full cluster, half of whose leaves have borrowed the room of the others. */
final class Preemption {
    private static final String PREFIX = "yarn.resourcemanager.monitor.capacity.preemption.";
    private static final int TICKS = 4; // Enough to fill the cluster, and all before the first round is due.
    private static final int WARM_UP_ROUNDS = 30;
    private static final int ROUNDS = 15;

    record Round(long victims, double seconds) {
    }

    private Preemption() {
    }

    /** No wait ends, so each round has the same work to do. */
    static Figures measure(Bench bench) throws Exception {
        Workload workload = new Workload(Settings.scaled(1000), 10, Settings.scaled(10_000), 0).withLatecomers(TICKS)
            .with("yarn.resourcemanager.scheduler.monitor.enable=true", PREFIX + "monitoring_interval=10000",
                PREFIX + "max_wait_before_kill=3600000");
        Duel<Round> duel = Duel.run(new Side<>(WARM_UP_ROUNDS, ROUNDS, () -> {
            BobbinCluster cluster = bench.closeLater(new BobbinCluster(bench, workload));
            fill(cluster::tick);
            return cluster::round;
        }), new Side<>(WARM_UP_ROUNDS, ROUNDS, () -> {
            HadoopCluster cluster =
                bench.closeLater(new HadoopCluster(workload, workload.write(bench.newDirectory("hadoop"))));
            fill(cluster::tick);
            return cluster.rounds();
        }));
        checkVictims(duel.ours().stream().map(Round::victims).toList(),
            duel.theirs().stream().map(Round::victims).toList());
        return duel.medians(Round::seconds);
    }

    private static void fill(Callable<Placement.Tick> tick) throws Exception {
        long containers = 0;
        for (int i = 0; i < TICKS; i++) {
            containers += tick.call().granted();
        }
        Bench.log("  %d containers run", containers);
    }

    private static void checkVictims(List<Long> ours, List<Long> theirs) {
        Bench.log("  victims in each round: ours %s, theirs %s", ours, theirs);
        Bench.expect("a round without victims", false, ours.contains(0L));
        Bench.expect("victims within a tenth of ours", true,
            theirs.stream().allMatch(count -> 10 * Math.abs(count - ours.get(0)) <= ours.get(0)));
    }
}
