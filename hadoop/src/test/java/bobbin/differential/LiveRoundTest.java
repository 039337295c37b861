package bobbin.differential;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import cluster.Calls.PreemptionReport;
import cluster.Calls.Subject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.TempQueuePerPartition;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.ContainerPreemptEvent;
import org.junit.Rule;
import org.junit.Test;

/** Checks the snapshot that preemption takes of a live cluster: both sides take the same steps, then run a round. */
public class LiveRoundTest {
    private static final Path FOLDER = Path.of(System.getProperty("bobbin.build"), "hadoop/run/LiveRoundTest");
    private static final String KEY = "yarn.resourcemanager.monitor.capacity.preemption.";
    private static final String[] SETTINGS = {"yarn.resourcemanager.scheduler.monitor.enable=true",
        KEY + "observe_only=true", KEY + "monitoring_interval=1", KEY + "total_preemption_per_round=1",
        KEY + "natural_termination_factor=1", KEY + "intra-queue-preemption.enabled=true",
        KEY + "intra-queue-preemption.max-allowable-limit=1"};
    private static final int SCRIPTS = 2;
    private static final int CROWDS = 12;
    private static final int APPS = 7;

    @Rule
    public final Quiet quiet = new Quiet();

    private final List<String> differences = new ArrayList<>();
    private int victims;

    /**
     * bobbin observes a round before each call and Hadoop runs none, so any trace that a snapshot left would show. Only
     * the odd seeds have the resource types that this JVM has.
     */
    @Test
    public void snapshotsChangeNoPlacement() throws Exception {
        try (Ours ours = new Ours(FOLDER.resolve("bobbin"))) {
            for (long seed = 1; seed <= SCRIPTS * 2; seed += 2) {
                ours.forget();
                try (Hadoop hadoop = new Hadoop(FOLDER.resolve("hadoop"), new Chance.Pinned())) {
                    new Run(seed, ours, hadoop, FOLDER.resolve(seed + ".txt"), SETTINGS).play(new Coverage());
                    compare(seed, ours.lastRound(), hadoop.manager());
                }
            }
        }
        assertEquals("", String.join("\n", differences));
    }

    @Test
    public void inACrowdedClusterBothPickTheSameContainers() throws IOException {
        String[] seeds = System.getProperty("seeds", "1-" + CROWDS).split("-");
        for (long seed = Long.parseLong(seeds[0]); seed <= Long.parseLong(seeds[seeds.length - 1]); seed++) {
            Dice dice = new Dice(seed);
            try (Both both = new Both(crowdedSite(dice), new Chance.Pinned())) {
                both.addNodes(16, Both.A, Both.B);
                both.take(Step.registerNode(Both.C, Size.of(8192, 8), "x"));
                for (int app = 1; app <= APPS; app++) {
                    arrive(both, app, dice);
                }
                assertEquals("seed " + seed, both.hadoop.state().containers(), both.ours.containers());
                compare(seed, both.ours.lastRound(), both.hadoop.manager());
            }
        }
        assertEquals("", String.join("\n", differences));
        System.out.printf(" %d victims agree%n", victims);
        assertTrue("no round picked anything", victims > 0);
    }

    private static Site crowdedSite(Dice dice) {
        int share = dice.between(20, 80);
        Site site = Site.plain().with(SETTINGS).with("root.queues=a,b", "root.a.capacity=" + share,
            "root.b.capacity=" + (100 - share), "root.b.queues=c,d", "root.b.c.capacity=35", "root.b.d.capacity=65",
            "user-limit-factor=" + dice.oneOf(2, 9), "minimum-user-limit-percent=" + dice.oneOf(25, 100),
            "maximum-am-resource-percent=0.5", "yarn.cluster.max-application-priority=3",
            "root.a.ordering-policy=" + dice.oneOf("fifo", "fair"), "root.a.user-settings.bob.weight=0.5",
            "root.b.c.disable_preemption=" + dice.percent(20), "yarn.node-labels.enabled=true",
            "bobbin.node-labels=x(exclusive=false)", "root.accessible-node-labels.x.capacity=100",
            "root.a.accessible-node-labels.x.capacity=100",
            KEY + "intra-queue-preemption.preemption-order-policy=" + dice.oneOf("userlimit_first", "priority_first"));
        return dice.percent(40) ? site.with(Both.DOMINANT) : site;
    }

    /** An app takes what it can get. Its master may have to wait. */
    private static void arrive(Both both, int id, Dice dice) throws IOException {
        String queue = dice.oneOf("a", "a", "c", "d");
        boolean unmanaged = dice.percent(50);
        var app = Both.app(id, queue).setUnmanagedAm(unmanaged);
        app.getPriorityBuilder().setPriority(dice.between(0, 3));
        both.take(Step.submit(dice.oneOf("ann", "bob", "cy"), app), Step.heartbeat(Both.A), Step.heartbeat(Both.B));
        if (!unmanaged && both.ours.containers().stream().noneMatch(one -> one.id().app() == id && one.master())) {
            return;
        }
        var ask = Step.ask(1, Step.ANY, Both.gb(dice.between(1, 3)), dice.between(2, 14));
        both.take(Step.registerMaster(id, 1), Step.allocate(id, 1,
            queue.equals("a") && dice.percent(25) ? ask.setNodeLabelExpression(ByteString.copyFromUtf8("x")) : ask));
        for (int beats = dice.between(2, 8); beats > 0; beats--) {
            both.take(Step.heartbeat(Both.A), Step.heartbeat(Both.B), Step.heartbeat(Both.C));
        }
    }

    private void compare(long seed, List<PreemptionReport> ours, BareManager manager) {
        manager.capacityScheduler().getConfiguration().setPreemptionObserveOnly(false);
        var policy = new ProportionalCapacityPreemptionPolicy();
        policy.init(manager.getConfig(), manager.getRMContext(), manager.capacityScheduler());
        policy.editSchedule();
        Set<Id> picked = new TreeSet<>();
        for (PreemptionReport report : ours) {
            String where = "seed " + seed + ", " + report.getQueue() + " in \"" + report.getPartition() + "\"";
            TempQueuePerPartition queue = policy.getQueueByPartition(report.getQueue(), report.getPartition());
            if (report.getSubject() == Subject.SUBJECT_QUEUE) {
                expect(where + ", pending", Size.of(report.getPending()), Size.of(queue.getPending()));
                expect(where + ", maximum", Size.of(report.getMaximum()), Size.of(queue.getMax()));
            } else if (report.getSubject() == Subject.SUBJECT_USER) {
                Object user = queue.getUsersPerPartition().get(report.getUser().toStringUtf8());
                expect(where + ", a user's limit", Size.of(report.getLimit()),
                    user == null ? null : Size.of(Fields.<Resource>read(user, "userLimit")));
            } else if (report.getSubject() == Subject.SUBJECT_CONTAINER) {
                picked.add(Id.of(report.getContainer()));
            }
        }
        expect("seed " + seed + ", victims", picked, pickedBy(manager));
        victims += picked.size();
    }

    private static Set<Id> pickedBy(BareManager manager) {
        Set<Id> picked = new TreeSet<>();
        for (Event<?> event = manager.events.next(); event != null; event = manager.events.next()) {
            picked.add(Id.of(((ContainerPreemptEvent) event).getContainer().getContainerId()));
        }
        return picked;
    }

    private void expect(String what, Object inBobbin, Object inHadoop) {
        if (!inBobbin.equals(inHadoop)) {
            differences.add(what + ": " + inBobbin + " in bobbin, " + inHadoop + " in Hadoop");
        }
    }
}
