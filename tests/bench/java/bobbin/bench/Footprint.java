package bobbin.bench;

/** The memory and disk that a store takes. */
final class Footprint {
    private static final Population POPULATION = Population.usual(Settings.scaled(100_000));

    private Footprint() {
    }

    static Figures memory(Bench bench) throws Exception {
        return Duel.medians(Side.eachRound(() -> privateBytes(bench, BobbinServer::new)).repeated(0, 3),
            Side.eachRound(() -> privateBytes(bench, ZooKeeperServer::new)).once());
    }

    static Figures disk(Bench bench) throws Exception {
        return Duel.medians(Side.eachRound(() -> compactedBobbin(bench)).once(),
            Side.eachRound(() -> compactedLeveldb(bench)).once());
    }

    private static double privateBytes(Bench bench, Store.Kind<? extends Server> kind) throws Exception {
        try (Server server = bench.newStore(kind, POPULATION)) {
            expectWhole(server);
            return server.privateBytes();
        }
    }

    private static double compactedBobbin(Bench bench) throws Exception {
        BobbinServer server = bench.newStore(BobbinServer::new, POPULATION);
        server.stop();
        BobbinServer.compact(server.data);
        return checkedDiskBytes(server);
    }

    private static double compactedLeveldb(Bench bench) throws Exception {
        return checkedDiskBytes(bench.newStore(Leveldb::new, POPULATION));
    }

    private static double checkedDiskBytes(Store stopped) throws Exception {
        long bytes = stopped.diskBytes();
        stopped.start();
        expectWhole(stopped);
        return bytes;
    }

    private static void expectWhole(Store store) throws Exception {
        try (Manager manager = store.open()) {
            POPULATION.expectLoaded(manager.store.loadState());
        }
    }
}
