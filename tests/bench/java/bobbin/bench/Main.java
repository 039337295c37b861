package bobbin.bench;

import static bobbin.bench.Row.NO_TARGET;
import static bobbin.bench.Unit.APPS_A_SECOND;
import static bobbin.bench.Unit.CONTAINERS_A_SECOND;
import static bobbin.bench.Unit.HEARTBEATS_A_SECOND;
import static bobbin.bench.Unit.MEGABYTES;
import static bobbin.bench.Unit.MICROSECONDS;
import static bobbin.bench.Unit.MILLISECONDS;
import static bobbin.bench.Unit.NANOSECONDS;

import bobbin.bench.Failover.Spans;
import java.util.List;
import java.util.stream.Stream;

/** Runs the rows that the arguments name, or all of them. docs/benchmarks.md gives the method. */
public final class Main {
    private static final String ZK_STORE = "ZKRMStateStore";
    private static final String LEVELDB_STORE = "LeveldbRMStateStore (never flushes)";
    private static final String ENSEMBLE = "ZKRMStateStore on three ZooKeeper nodes";
    private static final String STOCK_PAIR = "a stock ResourceManager pair on three ZooKeeper nodes";
    private static final String FLOOR = "one flush plus one nng echo";
    private static final WriteLatency LATENCY = WriteLatency.single();
    private static final WriteLatency SLOW_LATENCY = WriteLatency.single();
    private static final WriteLatency REPLICATED = WriteLatency.replicated(15);
    private static final WriteLatency SLOW_REPLICATED = WriteLatency.replicated(5);
    private static final Failover FAILOVER = new Failover();

    private static final List<Row> ROWS = List.of(
        new Row("write-latency", ZK_STORE, MICROSECONDS, 3, LATENCY::median),
        new Row("write-latency-floor", ZK_STORE, MICROSECONDS, NO_TARGET, LATENCY::floor),
        new Row("write-latency-tls", ZK_STORE, MICROSECONDS, NO_TARGET, LATENCY::withTls),
        new Row("write-tail", ZK_STORE, MICROSECONDS, 2, LATENCY::tail),
        new Row("write-floor", FLOOR, MICROSECONDS, 0.8, WriteFloor::measure),
        new Row("heartbeat", "nng echo", HEARTBEATS_A_SECOND, 0.7, Heartbeats::measure),
        new Row("apps-zk", ZK_STORE, APPS_A_SECOND, 20, Throughput::againstZooKeeper),
        new Row("apps-leveldb", LEVELDB_STORE, APPS_A_SECOND, 1, Throughput::againstLeveldb),
        new Row("load-zk", ZK_STORE, MILLISECONDS, 20, Load::againstZooKeeper),
        new Row("load-leveldb", LEVELDB_STORE, MILLISECONDS, 2, Load::againstLeveldb),
        new Row("restart", "ZooKeeper", MILLISECONDS, 20, StartUp::afterKill),
        new Row("history", "bobbin with no finished apps", MILLISECONDS, 0.5, StartUp::withHistory),
        new Row("memory", "ZooKeeper", MEGABYTES, 20, Footprint::memory),
        new Row("disk", LEVELDB_STORE, MEGABYTES, 1, Footprint::disk),
        new Row("compact", "mdb_copy -c and a sync", MILLISECONDS, 0.6, Compaction::measure),
        new Row("compact-pause", "the limit", MILLISECONDS, 1, Compaction::longestPause),
        new Row("allocate", "CapacityScheduler", CONTAINERS_A_SECOND, 20, Placement::againstHadoop),
        new Row("preempt", "ProportionalCapacityPreemptionPolicy", MILLISECONDS, 20, Preemption::measure),
        new Row("admit", "InMemoryPlan", MICROSECONDS, 50, Admission::againstHadoop),
        new Row("import-zk", ZK_STORE, MILLISECONDS, 3, Import::measure),
        new Row("rest-apps", "ResourceManager", MILLISECONDS, 10, Rest::apps),
        new Row("rest-nodes", "ResourceManager", MILLISECONDS, 10, Rest::nodes),
        new Row("replicated-latency", ENSEMBLE, MICROSECONDS, 2, REPLICATED::median),
        new Row("replicated-latency-floor", ENSEMBLE, MICROSECONDS, NO_TARGET, REPLICATED::floor),
        new Row("replicated-tls-floor", ENSEMBLE, MICROSECONDS, NO_TARGET, REPLICATED::withTls),
        new Row("replicated-apps", ENSEMBLE, APPS_A_SECOND, 10, Throughput::againstEnsemble),
        new Row("resume", "the limit", MILLISECONDS, 1, Resumption::worst),
        new Row("failover", STOCK_PAIR, MILLISECONDS, 3, bench -> FAILOVER.span(bench, Spans::recovery)),
        new Row("failover-load", STOCK_PAIR, MILLISECONDS, NO_TARGET, bench -> FAILOVER.span(bench, Spans::load)),
        new Row("failover-detection", STOCK_PAIR, MILLISECONDS, NO_TARGET,
            bench -> FAILOVER.span(bench, Spans::detection)),
        new Row("failover-total", STOCK_PAIR, MILLISECONDS, NO_TARGET, bench -> FAILOVER.span(bench, Spans::total)),
        slow("write-latency", ZK_STORE, MICROSECONDS, 1, SLOW_LATENCY::median),
        slow("write-tail", ZK_STORE, MICROSECONDS, 1, SLOW_LATENCY::tail),
        slow("write-floor", FLOOR, MICROSECONDS, 0.8, WriteFloor::measure),
        slow("apps-zk", ZK_STORE, APPS_A_SECOND, 1, Throughput::againstZooKeeper),
        slow("apps-leveldb", LEVELDB_STORE, APPS_A_SECOND, NO_TARGET, Throughput::againstLeveldb),
        slow("replicated-latency", ENSEMBLE, MICROSECONDS, 1, SLOW_REPLICATED::median),
        slow("replicated-apps", ENSEMBLE, APPS_A_SECOND, 1, Throughput::againstEnsemble),
        new Row("place-queues", "bobbin with a hundredth of the queues", NANOSECONDS, 0.25, Placement::byQueues),
        new Row("place-stuck", "bobbin with a hundredth of the queues", NANOSECONDS, 0.25, Placement::byStuckQueues),
        new Row("place-apps", "bobbin with a hundredth of the apps", NANOSECONDS, 0.25, Placement::byApps),
        new Row("place-limited", "bobbin with a hundredth of the apps", NANOSECONDS, 0.25, Placement::byAppsAtTheLimit),
        new Row("recover-plan", "bobbin with a tenth of the plan", NANOSECONDS, 10.0 / 15, Admission::recovery),
        new Row("recover-apps", "bobbin with a tenth of the apps", NANOSECONDS, 10.0 / 12, Placement::recovery));

    private Main() {
    }

    public static void main(String[] names) {
        List<Row> rows = names.length == 0 ? ROWS : Stream.of(names).flatMap(Main::rowsFor).toList();
        try {
            run(rows);
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1); // A store that is still open would keep the process alive.
        }
    }

    private static void run(List<Row> rows) throws Exception {
        Report report = new Report(ROWS);
        for (Row row : rows) {
            Bench.log("%s", row.name());
            try (Bench bench = new Bench()) {
                report.add(row, row.measurement().take(bench));
            }
            if (Settings.isFullRun()) {
                report.save(Settings.BUILD);
            }
        }
        report.print();
    }

    private static Row slow(String name, String peer, Unit unit, double target, Row.Measurement measurement) {
        return new Row("slow-" + name, peer, unit, target, SlowDisk.under(measurement));
    }

    private static Stream<Row> rowsFor(String name) {
        List<String> names = ROWS.stream().map(Row::name).toList();
        if (!names.contains(name)) {
            System.err.println("There is no row " + name + ". Choose from " + String.join(", ", names));
            System.exit(2);
        }
        return ROWS.stream().filter(row -> row.runsFor(name));
    }
}
