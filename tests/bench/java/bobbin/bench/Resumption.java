package bobbin.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;

/** How long writes stop when a cluster loses its leader in the middle of a full load. */
final class Resumption {
    private interface Death {
        void strike(Daemon leader) throws Exception;
    }

    private static final double LIMIT_SECONDS = 2;
    private static final int TRIES = 10;
    private static final int APPS = Settings.scaled(4000);

    private final BobbinMembers members;
    private final Manager manager;

    private Resumption(Bench bench) throws Exception {
        members = bench.newStore(BobbinMembers::new);
        manager = bench.closeLater(members.open());
    }

    static Figures worst(Bench bench) throws Exception {
        Resumption row = new Resumption(bench);
        return new Figures(Math.max(row.worst("killed", Daemon::kill), row.worst("frozen", Daemon::freeze)),
            LIMIT_SECONDS);
    }

    private double worst(String how, Death death) throws Exception {
        List<Double> pauses = new ArrayList<>();
        while (pauses.size() < TRIES) {
            BobbinMembers.Member leader = members.settledLeader();
            Traffic traffic = new Traffic(manager, 1, APPS);
            traffic.run(() -> pauses.add(secondsToNextWrite(leader.daemon(), death)));
            traffic.expectAllRemoved();
            leader.daemon().kill();
            members.serve(leader);
        }
        Bench.log("  %-6s %s", how, pauses.stream().map(Report::shown).toList());
        return Collections.max(pauses);
    }

    /** The write is made after the death, so that no answer already on its way can count. */
    private double secondsToNextWrite(Daemon leader, Death death) throws Exception {
        ApplicationStateData app = Life.range(Traffic.CLOSING_APP, 1).get(0).launched;
        return Bench.seconds(() -> {
            death.strike(leader);
            manager.update(app);
        });
    }
}
