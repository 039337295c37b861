package bobbin.bench;

import java.util.Arrays;

/** The time until a starting server answers its first read. */
final class StartUp {
    private static final int LIVE_APPS = Settings.scaled(10_000);
    private static final int FINISHED_FOR_EACH_LIVE = 100;
    private static final int APPS_BEFORE_KILL = 100;

    private StartUp() {
    }

    static Figures afterKill(Bench bench) throws Exception {
        Population population = Population.usual(10 * LIVE_APPS);
        return Duel.medians(killed(bench, BobbinServer::new, population),
            killed(bench, ZooKeeperServer::new, population).repeated(1, 3));
    }

    /** Both stores hold the same live apps. In one they lie scattered among the finished. */
    static Figures withHistory(Bench bench) throws Exception {
        int spacing = FINISHED_FOR_EACH_LIVE + 1;
        return Duel.medians(stopped(bench, new Population(1, 1, LIVE_APPS * spacing, spacing, 0)),
            stopped(bench, new Population(spacing, spacing, LIVE_APPS, spacing, 0)));
    }

    private static Side<Double> killed(Bench bench, Store.Kind<? extends Server> kind, Population population) {
        return Side.of(() -> {
            Server server = bench.newStore(kind, population);
            return () -> killAndStart(bench, server, population);
        });
    }

    private static Side<Double> stopped(Bench bench, Population population) {
        return Side.of(() -> {
            Server server = bench.newStore(BobbinServer::new, population);
            return () -> stopAndStart(bench, server, population);
        });
    }

    /** The kill follows a burst of writes, so that there is a log to replay. */
    private static double killAndStart(Bench bench, Server server, Population population) throws Exception {
        Entry app = population.newestApp();
        double seconds;
        try (Manager manager = server.open()) {
            Traffic burst = new Traffic(manager, population.next().first(), APPS_BEFORE_KILL);
            bench.settle();
            burst.run();
            seconds = Bench.seconds(() -> {
                server.kill();
                startAndRead(server, app);
            });
            manager.store.removeApplication(App.id(Traffic.CLOSING_APP));
        }
        server.expectRecovered(population);
        return seconds;
    }

    private static double stopAndStart(Bench bench, Server server, Population population) throws Exception {
        Entry app = population.newestApp();
        server.stop();
        bench.settle();
        double seconds = Bench.seconds(() -> startAndRead(server, app));
        server.expectRecovered(population);
        return seconds;
    }

    private static void startAndRead(Server server, Entry app) throws Exception {
        server.start();
        Bench.expect("the first record is intact", true, Arrays.equals(app.value(), server.read(app.id())));
    }
}
