package bobbin.bench;

/** Whole app lives a second. */
final class Throughput {
    private static final int APPS = Settings.scaled(20_000);
    /** Where all of them would take ZooKeeper many minutes, at the same rate. */
    private static final int ENSEMBLE_APPS = APPS / 4;
    private static final int SLOW_DISK_APPS = APPS / 10;
    private static final int WARM_UP_APPS = Settings.scaled(2000);

    private Throughput() {
    }

    static Figures againstZooKeeper(Bench bench) throws Exception {
        return Duel.medians(side(bench, BobbinServer::new, APPS), zooKeeper(bench, ZooKeeperServer::new, APPS));
    }

    static Figures againstEnsemble(Bench bench) throws Exception {
        return Duel.medians(side(bench, BobbinMembers::new, APPS),
            zooKeeper(bench, ZooKeeperEnsemble::new, ENSEMBLE_APPS));
    }

    static Figures againstLeveldb(Bench bench) throws Exception {
        int rounds = SlowDisk.isInUse() ? 3 : 11; // On a quick disk they vary by as much as the sides differ.
        return Duel.medians(side(bench, BobbinServer::new, APPS).repeated(1, rounds),
            side(bench, Leveldb::new, APPS).repeated(1, rounds));
    }

    private static Side<Double> zooKeeper(Bench bench, Store.Kind<?> kind, int apps) {
        return side(bench, kind, SlowDisk.isInUse() ? SLOW_DISK_APPS : apps).once();
    }

    private static Side<Double> side(Bench bench, Store.Kind<?> kind, int apps) {
        return Side.eachRound(() -> appsASecond(bench, kind, apps)).repeated(1, 3);
    }

    /** A new store each time, or one side's background compaction would run in the other's turn. */
    private static double appsASecond(Bench bench, Store.Kind<?> kind, int apps) throws Exception {
        try (Store store = bench.newStore(kind); Manager manager = store.open()) {
            new Traffic(manager, 1, WARM_UP_APPS).run();
            Traffic traffic = new Traffic(manager, 1 + WARM_UP_APPS, apps);
            bench.settle();
            double seconds = Bench.seconds(traffic::run);
            traffic.expectAllRemoved();
            store.expectUndisturbed();
            return apps / seconds;
        }
    }
}
