package bobbin.differential;

import static bobbin.differential.Both.A;
import static bobbin.differential.Both.B;
import static bobbin.differential.Both.C;
import static bobbin.differential.Both.DOMINANT;
import static bobbin.differential.Both.ONE_QUEUE;
import static bobbin.differential.Both.TWO_QUEUES;
import static bobbin.differential.Both.app;
import static bobbin.differential.Both.gb;
import static org.apache.hadoop.thirdparty.protobuf.ByteString.copyFromUtf8;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.metrics2.lib.MutableRate;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerMetrics;
import org.junit.After;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.Timeout;
import yarn.Reports.YarnApplicationState;

/** The defects in docs/hadoop-differences.md. A name says what bobbin does; Hadoop's figure is the second of a pair. */
public class DefectsTest {
    private static final String DEFAULT = "root.default";
    private static final Site NESTED = TWO_QUEUES.with("root.other.queues=left,right", "root.other.left.capacity=50",
        "root.other.right.capacity=50");

    @Rule
    public final Quiet quiet = new Quiet();
    @Rule
    public final Timeout timeout = Timeout.seconds(60);

    private Both both;

    @After
    public void close() throws IOException {
        both.close();
    }

    private void start(Site site, String... settings) throws IOException {
        both = new Both(site.with(settings));
        both.addNodes(8, A);
    }

    // Limits

    @Test
    public void eachUserHasTheirOwnAmLimit() throws IOException {
        both = new Both(ONE_QUEUE.with("maximum-am-resource-percent=0.5",
            "root.default.user-settings.bob.weight=0.25"));
        both.take(Step.submit("ann", app(1, DEFAULT)), Step.submit("bob", app(2, DEFAULT)),
            Step.submit("bob", app(3, DEFAULT)));
        both.addNodes(8, A);
        both.expectActive(DEFAULT, 2, 3);
    }

    @Test
    public void keptContainersStillCountAgainstTheirUser() throws IOException {
        start(ONE_QUEUE, "root.default.user-limit-factor=0.5");
        Id task = new Id(1, 1, 2);
        both.take(Step.submit("ann", app(1, DEFAULT).setKeepContainersAcrossApplicationAttempts(true)),
            Step.heartbeat(A), Step.registerMaster(1, 1));
        both.ask(1, gb(2), 1);
        both.take(Step.heartbeat(A), Step.allocate(1, 1));
        both.fail(A, List.of(task), new Id(1, 1, 1));
        both.take(Step.heartbeat(A, task), Step.registerMaster(1, 2), Step.allocate(1, 2));
        both.expectHeadroomGb(1, 3);
    }

    @Test
    public void anAbsoluteQueueAdmitsAppsBeforeTheFirstNodeComes() throws IOException {
        both = new Both(ONE_QUEUE.with("root.default.capacity=[memory=8192,vcores=8]"));
        both.take(Step.submit("ann", app(1, DEFAULT)));
        both.expectState(state -> state.app(1).state(), YarnApplicationState.ACCEPTED, YarnApplicationState.FAILED);
    }

    @Test
    public void aReloadTakesAWeightAway() throws IOException {
        start(TWO_QUEUES, "root.default.capacity=1w", "root.other.capacity=1w");
        for (Site next : List.of(TWO_QUEUES.with("root.default.capacity=0", "root.other.capacity=100"),
            TWO_QUEUES.with("root.default.capacity=0w", "root.other.capacity=1w"))) {
            both.take(Step.configure(next));
            both.expectState(state -> state.shares().stream().filter(share -> share.path().equals(DEFAULT))
                .mapToLong(share -> share.guaranteed().memory()).sum(), 0L, 4096L);
        }
    }

    @Test
    public void aRefusedReloadChangesNothing() throws IOException {
        start(NESTED, "root.other.maximum-capacity=50", "root.other.left.capacity=90", "root.other.right.capacity=10");
        both.take(Step.submit("ann", app(1, "left")), Step.heartbeat(A), Step.registerMaster(1, 1));
        both.take(Step.submit("ann", app(2, "right")), Step.heartbeat(A));
        Step withoutTheBusyQueues = Step.configure(ONE_QUEUE);
        assertEquals(Outcome.REFUSED, both.ours.take(withoutTheBusyQueues));
        assertEquals(Outcome.REFUSED, both.hadoop.take(withoutTheBusyQueues));
        both.take(Step.allocate(1, 1));
        both.expectHeadroomGb(3, 2);
    }

    // Asks

    @Test
    public void aReservationGoesWhenItsAskChangesSize() throws IOException {
        start(ONE_QUEUE);
        both.addNodes(8, B);
        both.startUnmanaged(1, "ann", DEFAULT);
        both.ask(1, gb(5), 2);
        both.take(Step.heartbeat(A), Step.heartbeat(A));
        both.ask(1, gb(1), 1);
        both.take(Step.heartbeat(A), Step.heartbeat(A));
        both.expectState(DefectsTest::sizes, List.of(gb(5), gb(1)), List.of(gb(5), gb(5))); // On a node of 8 GB.
    }

    @Test
    public void aContainerHasTheSizeOfTheAskForAnywhere() throws IOException {
        start(ONE_QUEUE);
        both.startUnmanaged(1, "ann", DEFAULT);
        both.take(Step.allocate(1, 1, Step.ask(1, A, gb(4), 1), Step.ask(1, Racks.of(A), gb(4), 1),
            Step.ask(1, Step.ANY, gb(1), 1)), Step.heartbeat(A));
        both.expectState(DefectsTest::sizes, List.of(gb(1)), List.of(gb(4)));
    }

    /** The ask is within its leaf's limit, but would take the parent past its 8 cores. */
    @Test
    public void aHeartbeatEndsAlthoughAPlacementIsRefusedAgainAndAgain() throws Exception {
        both = new Both(NESTED.with(DOMINANT, "per-node-heartbeat.maximum-container-assignments=-1",
            "root.other.maximum-capacity=50", "root.other.right.maximum-capacity=50",
            "root.other.left.user-limit-factor=2"));
        both.take(Step.registerNode(A, Size.of(16384, 16), ""));
        both.startUnmanaged(1, "ann", "left");
        both.startUnmanaged(2, "ann", "right");
        for (int vcores : List.of(4, 3)) {
            both.ask(1, Size.of(1024, vcores), 1);
            both.take(Step.heartbeat(A));
        }
        Size size = Size.of(1024, 2);
        both.take(Step.allocate(2, 1, Step.ask(1, A, size, 1), Step.ask(1, Racks.of(A), size, 1),
            Step.ask(1, Step.ANY, size, 1)));
        assertEquals(Outcome.DONE, both.ours.take(Step.heartbeat(A)));

        FutureTask<Outcome> heartbeat = new FutureTask<>(() -> both.hadoop.take(Step.heartbeat(A)));
        new Thread(heartbeat).start();
        MutableRate refusals = Fields.read(CapacitySchedulerMetrics.getMetrics(), "commitFailure");
        long enough = refusals.lastStat().numSamples() + 10_000;
        while (refusals.lastStat().numSamples() < enough) {
            assertFalse(heartbeat.isDone());
            Thread.sleep(10);
        }
        Fields.write(both.hadoop.manager().capacityScheduler(), "maxAssignPerHeartbeat", 1);
        heartbeat.get();
        both.expectOwners(List.of(1, 1), List.of(1, 1));
    }

    // max-parallel-apps

    @Test
    public void theEndOfAHeldAppDoesNotStarveItsUsersOther() throws IOException {
        start(ONE_QUEUE, "root.default.max-parallel-apps=1");
        both.take(Step.submit("ann", app(1, DEFAULT)), Step.submit("ann", app(2, DEFAULT)));
        both.take(Step.kill(2), Step.heartbeat(A));
        both.expectOwners(List.of(1), List.of());
    }

    @Test
    public void aHeldAppStaysHeldWhenItsPriorityChanges() throws IOException {
        start(ONE_QUEUE, "root.default.max-parallel-apps=1", "yarn.cluster.max-application-priority=1");
        both.take(Step.submit("ann", app(1, DEFAULT)), Step.submit("ann", app(2, DEFAULT)), Step.reprioritise(2, 1));
        both.addNodes(8, B);
        both.expectActive(DEFAULT, 1, 2);
    }

    @Test
    public void aHeldAppsAsksDoNotShrinkOtherUsersLimits() throws IOException {
        start(ONE_QUEUE, "root.default.max-parallel-apps=1", "root.default.minimum-user-limit-percent=10");
        both.startUnmanaged(1, "ann", DEFAULT);
        both.startUnmanaged(2, "bob", DEFAULT);
        both.startUnmanaged(3, "ann", DEFAULT);
        both.take(Step.kill(1));
        both.ask(2, gb(3), 2);
        both.take(Step.heartbeat(A));
        both.ask(3, gb(1), 1);
        both.take(Step.allocate(2, 1));
        both.expectHeadroomGb(1, 0);
    }

    @Test
    public void aMoveFreesAPlaceInTheLeaf() throws IOException {
        start(TWO_QUEUES, "root.default.max-parallel-apps=1");
        both.take(Step.submit("ann", app(1, DEFAULT)), Step.submit("ann", app(2, DEFAULT)), Step.move(1, "other"));
        both.expectActive(DEFAULT, 1, 0);
    }

    @Test
    public void aMoveFreesAPlaceInTheParent() throws IOException {
        start(NESTED, "root.other.max-parallel-apps=1");
        both.take(Step.submit("ann", app(1, "left")), Step.move(1, DEFAULT), Step.submit("ann", app(2, "left")));
        both.expectActive("root.other.left", 1, 0);
    }

    // Moves and priorities

    @Test
    public void aMoveToTheSameQueueChangesNothing() throws IOException {
        start(ONE_QUEUE, "maximum-am-resource-percent=0.1");
        both.startUnmanaged(1, "ann", DEFAULT);
        both.ask(1, gb(1), 1);
        both.take(Step.submit("ann", app(2, DEFAULT)), Step.move(1, DEFAULT), Step.heartbeat(A));
        both.expectOwners(List.of(1), List.of(2));
    }

    @Test
    public void aWaitingAppDoesNotSlipPastTheAmLimitOfAFairQueue() throws IOException {
        start(ONE_QUEUE, "maximum-am-resource-percent=0.1", "root.default.ordering-policy=fair",
            "root.default.ordering-policy.fair.enable-size-based-weight=true");
        both.startUnmanaged(1, "ann", DEFAULT);
        both.startUnmanaged(2, "ann", DEFAULT);
        both.ask(2, gb(1), 1);
        both.take(Step.heartbeat(A));
        both.expectOwners(List.of(), List.of(2));
    }

    @Test
    public void aNewPriorityOutlastsTheAttempt() throws IOException {
        start(ONE_QUEUE, "yarn.cluster.max-application-priority=1");
        both.addNodes(8, B);
        both.take(Step.submit("ann", app(1, DEFAULT)), Step.submit("ann", app(2, DEFAULT)), Step.reprioritise(2, 1));
        both.take(Step.heartbeat(A), Step.unregisterNode(A), Step.heartbeat(B));
        both.expectOwners(List.of(2), List.of(1));
    }

    @Test
    public void anAppCanGoBackToItsFirstPriority() throws IOException {
        start(ONE_QUEUE, "yarn.cluster.max-application-priority=1");
        both.take(Step.submit("ann", app(1, DEFAULT)), Step.submit("ann", app(2, DEFAULT)));
        both.take(Step.reprioritise(2, 1), Step.reprioritise(2, 0), Step.heartbeat(A));
        both.expectOwners(List.of(1), List.of(2));
    }

    @Test
    public void movingAGuestsReservationLeavesNoneInTheDefaultPartition() throws IOException {
        start(TWO_QUEUES, "yarn.node-labels.enabled=true", "bobbin.node-labels=ssd(exclusive=false)");
        both.take(Step.registerNode(B, Size.of(3072, 100), "ssd"), Step.registerNode(C, Size.of(3072, 100), "ssd"));
        both.startUnmanaged(1, "ann", DEFAULT);
        both.ask(1, gb(2), 2);
        for (int i = 0; i < 4; i++) {
            both.take(Step.heartbeat(B));
        }
        both.expectState(state -> state.containers().stream().filter(State.Container::isReserved).count(), 1L, 1L);
        both.take(Step.move(1, "other"));
        assertEquals(0, both.ours.reservedMemory(DEFAULT));
        assertEquals(-2048, both.hadoop.manager().capacityScheduler().getQueue(DEFAULT).getMetrics().getReservedMB());
    }

    // Headroom

    @Test
    public void anUnmanagedAppHasHeadroomFromTheStart() throws IOException {
        start(ONE_QUEUE);
        both.startUnmanaged(1, "ann", DEFAULT);
        both.take(Step.allocate(1, 1));
        both.expectHeadroomGb(8, 0);
    }

    @Test
    public void aMovedAppHasTheHeadroomOfItsNewQueue() throws IOException {
        start(TWO_QUEUES, "root.default.capacity=25", "root.other.capacity=75");
        both.take(Step.submit("ann", app(1, DEFAULT)), Step.heartbeat(A), Step.registerMaster(1, 1));
        both.take(Step.move(1, "other"), Step.allocate(1, 1));
        both.expectHeadroomGb(5, 2);
    }

    @Test
    public void aMovedAppKeepsItsHeadroomInTheDefaultPartition() throws IOException {
        Site site = TWO_QUEUES.with("yarn.node-labels.enabled=true", "bobbin.node-labels=gpu");
        start(site);
        both.take(Step.submit("ann", app(1, DEFAULT)), Step.heartbeat(A), Step.registerMaster(1, 1));
        both.take(Step.allocate(1, 1, Step.ask(1, Step.ANY, gb(1), 1).setNodeLabelExpression(copyFromUtf8("gpu"))));
        both.take(Step.move(1, "other"), Step.configure(site), Step.allocate(1, 1));
        both.expectHeadroomGb(3, 0);
    }

    private static List<Size> sizes(State state) {
        return state.containers().stream().filter(container -> !container.isReserved()).map(State.Container::size)
            .toList();
    }
}
