package bobbin.bench;

import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;

/** The blocking update of a live app, which a change of queue, priority or timeout makes. One run has several rows. */
final class WriteLatency {
    private final List<Store.Kind<?>> ours; // bobbin, its floor, and one of those with TLS.
    private final Store.Kind<?> theirs;
    private final int rounds;
    private List<Duel<double[]>> duels;

    private WriteLatency(List<Store.Kind<?>> ours, Store.Kind<?> theirs, int rounds) {
        this.ours = ours;
        this.theirs = theirs;
        this.rounds = rounds;
    }

    static WriteLatency single() {
        return new WriteLatency(List.of(BobbinServer::new, bare(0, false), BobbinServer::withTls),
            ZooKeeperServer::new, 5);
    }

    static WriteLatency replicated(int rounds) {
        return new WriteLatency(List.of(BobbinMembers::new, bare(2, false), bare(2, true)), ZooKeeperEnsemble::new,
            rounds);
    }

    Figures median(Bench bench) throws Exception {
        return duels(bench).get(0).medians(times -> Duel.percentile(times, 50));
    }

    Figures tail(Bench bench) throws Exception {
        return duels(bench).get(0).medians(times -> Duel.percentile(times, 99));
    }

    /** With a bare server in bobbin's place. */
    Figures floor(Bench bench) throws Exception {
        return duels(bench).get(1).medians(times -> Duel.percentile(times, 50));
    }

    Figures withTls(Bench bench) throws Exception {
        return duels(bench).get(2).medians(times -> Duel.percentile(times, 50));
    }

    private static Store.Kind<?> bare(int followers, boolean hasTls) {
        return home -> new BareServer(home, followers, hasTls);
    }

    private List<Duel<double[]>> duels(Bench bench) throws Exception {
        if (duels == null) {
            duels = Duel.runEach(ours.stream().map(kind -> side(bench, kind)).toList(), side(bench, theirs));
        }
        return duels;
    }

    private Side<double[]> side(Bench bench, Store.Kind<?> kind) {
        return Side.of(() -> new Updater(bench, kind)::round).repeated(2, rounds);
    }

    private static final class Updater {
        private final int apps = Settings.scaled(SlowDisk.isInUse() ? 1000 : 4000);
        private final Bench bench;
        private final Store store;
        private final Manager manager;
        private long round;

        Updater(Bench bench, Store.Kind<?> kind) throws Exception {
            this.bench = bench;
            store = bench.newStore(kind);
            manager = bench.closeLater(store.open());
            for (Life life : Life.range(1, apps)) {
                manager.store.storeNewApplication(life.rmApp);
                Bench.expect("event", RMAppEventType.APP_NEW_SAVED, manager.nextEvent().getType());
            }
        }

        /** Each round has launch times of its own, by which to tell that its writes arrived. */
        double[] round() throws Exception {
            round++;
            List<Life> lives = Life.range(1, apps);
            lives.forEach(life -> life.launched.setLaunchTime(life.app.launchTime + round));
            double[] times = new double[apps];
            bench.settle();
            for (int i = 0; i < apps; i++) {
                times[i] = timeUpdate(lives.get(i).launched);
            }
            expectStored(lives);
            SlowDisk.expectFelt(times);
            store.expectUndisturbed();
            return times;
        }

        private double timeUpdate(ApplicationStateData app) throws Exception {
            return Bench.seconds(() -> manager.update(app));
        }

        private void expectStored(List<Life> lives) throws Exception {
            Map<ApplicationId, ApplicationStateData> stored = manager.store.loadState().getApplicationState();
            for (Life life : lives) {
                Bench.expect("launch time", life.app.launchTime + round, stored.get(life.app.id).getLaunchTime());
            }
        }
    }
}
