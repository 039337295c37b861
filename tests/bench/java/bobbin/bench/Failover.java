package bobbin.bench;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeys;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** A standby ResourceManager takes over from one that was killed. One duel serves a row for each span of that time. */
final class Failover {
    /** In seconds. Detection ends when the standby wins the election; the load is a part of the recovery after it. */
    record Spans(double detection, double recovery, double load) {
        double total() {
            return detection + recovery;
        }
    }

    /** The settings that choose an elector, and what it logs first on winning. */
    private record Election(Map<String, String> settings, String victory) {
    }

    private static final Population APPS = Population.usual(Settings.scaled(10_000));
    /** The shortest session that ZooKeeper grants by default. */
    private static final int TIMEOUT_S = 4;
    private static final Election BY_LEASE = new Election(Map.of(YarnConfiguration.AUTO_FAILOVER_ENABLED, "false",
        "yarn.resourcemanager.bobbin.election.enabled", "true"), "Elected, as");
    private static final Election BY_SESSION = new Election(
        Map.of(CommonConfigurationKeys.ZK_TIMEOUT_MS, TIMEOUT_S + "000"), "Checking for any old active");
    private static final List<String> IDS = List.of("rm1", "rm2");

    private Duel<Spans> duel;

    Figures span(Bench bench, ToDoubleFunction<Spans> span) throws Exception {
        if (duel == null) {
            duel = Duel.run(side(bench, home -> new BobbinMembers(home, "--lease", TIMEOUT_S), BY_LEASE),
                side(bench, ZooKeeperEnsemble::new, BY_SESSION));
        }
        return duel.medians(span);
    }

    /** The first ResourceManager's own recovery warms the servers. Each standby is a new JVM. */
    private static Side<Spans> side(Bench bench, Store.Kind<?> kind, Election election) {
        return Side.<Spans>of(() -> new Pair(bench, kind, election)::round).repeated(0, 3);
    }

    private static Configuration site(Store store, Election election) throws Exception {
        Configuration site = store.readyForRecovery(APPS);
        election.settings.forEach(site::set);
        site.setBoolean(YarnConfiguration.RM_HA_ENABLED, true);
        site.set(YarnConfiguration.RM_CLUSTER_ID, "bench");
        site.set(YarnConfiguration.RM_HA_IDS, String.join(",", IDS));
        for (String id : IDS) {
            for (String key : YarnConfiguration.getServiceAddressConfKeys(site)) {
                site.set(key + "." + id, Daemon.freeAddress());
            }
        }
        return site;
    }

    private static double seconds(Instant from, Instant to) {
        return Duration.between(from, to).toNanos() / 1e9;
    }

    private static final class Pair {
        private final Bench bench;
        private final Store store;
        private final Election election;
        private ManagerProcess active;
        private ManagerProcess standby;
        private int jobs;

        Pair(Bench bench, Store.Kind<?> kind, Election election) throws Exception {
            this.bench = bench;
            this.election = election;
            store = bench.newStore(kind, APPS);
            Configuration site = site(store, election);
            active = manager(IDS.get(0), site);
            standby = manager(IDS.get(1), site);
            active.startAs(HAServiceState.ACTIVE);
            active.submit(nextJob());
        }

        Spans round() throws Exception {
            standby.startAs(HAServiceState.STANDBY);
            ApplicationSubmissionContext job = nextJob();
            bench.settle();
            Instant killed = Instant.now();
            active.close();
            standby.submit(job);
            Instant accepted = Instant.now();
            standby.expectApps(APPS.apps() + jobs, APPS.liveApps() + jobs);
            store.expectUndisturbed();
            swap();
            Instant elected = active.logged(election.victory);
            return new Spans(seconds(killed, elected), seconds(elected, accepted),
                seconds(active.logged("Recovery started"), active.logged("recovering RMDelegationToken")));
        }

        private ManagerProcess manager(String id, Configuration site) throws IOException {
            Configuration own = new Configuration(site);
            own.set(YarnConfiguration.RM_HA_ID, id);
            return bench.closeLater(new ManagerProcess(bench.newDirectory("manager"), own, APPS));
        }

        private void swap() {
            ManagerProcess dead = active;
            active = standby;
            standby = dead;
        }

        private ApplicationSubmissionContext nextJob() {
            App app = new App(++jobs);
            return app.submission(new Launch(app).asSubmitted());
        }
    }
}
