package bobbin.bench;

import java.util.Set;

/** Whole app lives a second. */
final class Throughput {
    private static final int APPS = Settings.scaled(20_000);
    private static final int WARM_UP_APPS = Settings.scaled(2000);

    private Throughput() {
    }

    static Figures againstZooKeeper(Bench bench) throws Exception {
        return Duel.medians(side(bench, BobbinServer::new), side(bench, ZooKeeperServer::new).once());
    }

    static Figures againstLeveldb(Bench bench) throws Exception {
        return Duel.medians(side(bench, BobbinServer::new), side(bench, Leveldb::new));
    }

    private static Side<Double> side(Bench bench, Store.Kind<?> kind) {
        return Side.eachRound(() -> appsASecond(bench, kind)).repeated(1, 3);
    }

    /** A new store each time, or one side's background compaction would run in the other's turn. */
    private static double appsASecond(Bench bench, Store.Kind<?> kind) throws Exception {
        try (Store store = bench.newStore(kind); Manager manager = store.open()) {
            new Traffic(manager, 1, WARM_UP_APPS).run();
            Traffic traffic = new Traffic(manager, 1 + WARM_UP_APPS, APPS);
            bench.settle();
            double seconds = Bench.seconds(traffic::run);
            Bench.expect("apps left", Set.of(App.id(Traffic.CLOSING_APP)),
                manager.store.loadState().getApplicationState().keySet());
            return APPS / seconds;
        }
    }
}
