package bobbin.bench;

import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMState;

/** The load that a ResourceManager makes on becoming active, at two sizes. */
final class Load {
    private static final Population SMALL = Population.usual(Settings.scaled(10_000)).withTokens(10);
    private static final Population LARGE = Population.usual(Settings.scaled(100_000)).withTokens(10);

    private Load() {
    }

    static Figures againstZooKeeper(Bench bench) throws Exception {
        return worse(against(bench, SMALL, side(bench, ZooKeeperServer::new, SMALL).repeated(1, 3)),
            against(bench, LARGE, side(bench, ZooKeeperServer::new, LARGE).once()));
    }

    static Figures againstLeveldb(Bench bench) throws Exception {
        return worse(against(bench, SMALL, side(bench, Leveldb::new, SMALL)),
            against(bench, LARGE, side(bench, Leveldb::new, LARGE).repeated(1, 3)));
    }

    /** A new store object each time, as after a failover. */
    static double seconds(Bench bench, Store store, Population population) throws Exception {
        try (Manager manager = store.open()) {
            AtomicReference<RMState> state = new AtomicReference<>();
            bench.settle();
            double seconds = Bench.seconds(() -> state.set(manager.store.loadState()));
            population.expectLoaded(state.get());
            return seconds;
        }
    }

    private static Figures against(Bench bench, Population population, Side<Double> peer) throws Exception {
        return Duel.medians(side(bench, BobbinServer::new, population), peer);
    }

    private static Side<Double> side(Bench bench, Store.Kind<?> kind, Population population) {
        return Side.of(() -> {
            Store store = bench.newStore(kind, population);
            return () -> seconds(bench, store, population);
        });
    }

    private static Figures worse(Figures small, Figures large) {
        return Unit.MILLISECONDS.ratio(small) < Unit.MILLISECONDS.ratio(large) ? small : large;
    }
}
