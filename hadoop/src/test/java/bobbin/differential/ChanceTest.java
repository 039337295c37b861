package bobbin.differential;

import static bobbin.differential.Both.A;
import static bobbin.differential.Both.B;
import static bobbin.differential.Both.C;
import static bobbin.differential.Both.DOMINANT;
import static bobbin.differential.Both.ONE_QUEUE;
import static bobbin.differential.Both.TWO_QUEUES;
import static bobbin.differential.Both.app;
import static bobbin.differential.Both.gb;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.junit.Rule;
import org.junit.Test;

/** Each test changes only a name or a timing. Hadoop's result follows that change, and bobbin's does not. */
public class ChanceTest {
    @Rule
    public final Quiet quiet = new Quiet();

    @Test
    public void theReservationOnTheOldestNodeIsGivenUp() throws IOException {
        reserveTwoAndGiveOneUp(A, B);
        reserveTwoAndGiveOneUp(B, A);
    }

    private static void reserveTwoAndGiveOneUp(String older, String newer) throws IOException {
        try (Both both = new Both(ONE_QUEUE)) {
            both.addNodes(8, older, newer, C);
            both.startUnmanaged(1, "ann", "default");
            for (int gigabytes : List.of(5, 4)) {
                both.ask(1, gb(gigabytes), 2);
                both.take(Step.heartbeat(A), Step.heartbeat(B));
            }
            both.take(Step.heartbeat(C));
            both.expectState(state -> state.containers().stream().filter(State.Container::isReserved)
                .map(State.Container::host).toList(), List.of(newer), List.of(A));
        }
    }

    @Test
    public void tiedQueuesAreServedInTheOrderOfTheFileAlsoAfterAReload() throws IOException {
        serveTiedQueues("default", "other", 2);
        serveTiedQueues("other", "default", 1);
    }

    private static void serveTiedQueues(String first, String second, int servedByHadoop) throws IOException {
        Site site = TWO_QUEUES.with("root.queues=" + first + "," + second);
        try (Both both = new Both(site)) {
            both.addNodes(8, A);
            both.take(Step.submit("ann", app(1, first)), Step.submit("ann", app(2, second)));
            both.take(Step.configure(site), Step.heartbeat(A));
            both.expectOwners(List.of(1), List.of(servedByHadoop));
        }
    }

    @Test
    public void theRoundingOfUsersRatiosDoesNotDependOnTheirHashes() throws IOException {
        sumRatios(List.of("ann", "bob", "cat"), 7);
        sumRatios(List.of("bob", "cat", "dan"), 8);
    }

    private static void sumRatios(List<String> users, int hadoopsHeadroom) throws IOException {
        Site site = TWO_QUEUES.with(DOMINANT, "root.default.capacity=20", "root.other.capacity=80",
            "root.default.user-limit-factor=10");
        try (Both both = new Both(site)) {
            both.addNodes(20, A);
            for (int app = 1; app <= users.size(); app++) {
                both.startUnmanaged(app, users.get(app - 1), "default");
                both.ask(app, gb(app < users.size() ? 1 : 5), 1);
                both.take(Step.heartbeat(A));
            }
            both.take(Step.configure(site), Step.allocate(1, 1));
            both.expectHeadroomGb(7, hadoopsHeadroom);
        }
    }

    @Test
    public void theRoundingOfUsersWeightsDoesNotDependOnTheirHashes() throws IOException {
        sumWeights(List.of("ann", "bob", "cat"), 2);
        sumWeights(List.of("bob", "cat", "dan"), 3);
    }

    private static void sumWeights(List<String> users, int hadoopsHeadroom) throws IOException {
        List<Double> weights = List.of(0.7, 0.4, 0.9);
        Site site = ONE_QUEUE.with("root.default.minimum-user-limit-percent=1");
        for (int i = 0; i < users.size(); i++) {
            site = site.with("root.default.user-settings." + users.get(i) + ".weight=" + weights.get(i));
        }
        try (Both both = new Both(site)) {
            both.addNodes(32, A);
            for (int app = 1; app <= users.size(); app++) {
                both.startUnmanaged(app, users.get(app - 1), "default");
            }
            both.ask(3, gb(7), 2);
            both.take(Step.heartbeat(A));
            both.ask(2, gb(1), 1);
            both.ask(1, gb(1), 1);
            both.expectHeadroomGb(2, hadoopsHeadroom);
        }
    }

    @Test
    public void tiedAttemptsInAFairQueueAreServedInTheOrderOfTheirMaking() throws IOException {
        serveTiedAttempts(new Chance.Pinned(), 2);
        serveTiedAttempts(new Chance() {
            @Override
            void afterStep(CapacityScheduler scheduler, Site site) { // All within one millisecond.
                scheduler.getSchedulerApplications().values()
                    .forEach(app -> Fields.write(app.getCurrentAppAttempt(), "startTime", 0L));
            }
        }, 1);
    }

    private static void serveTiedAttempts(Chance clock, int servedByHadoop) throws IOException {
        Site site = ONE_QUEUE.with("root.default.ordering-policy=fair");
        try (Both both = new Both(site, clock)) {
            both.addNodes(8, A, B);
            both.take(Step.submit("ann", app(1, "default")), Step.heartbeat(A), Step.submit("ann", app(2, "default")));
            both.take(Step.unregisterNode(A), Step.configure(site), Step.heartbeat(B));
            both.expectOwners(List.of(2), List.of(servedByHadoop));
        }
    }

    @Test
    public void attemptsThatFailTogetherAreRetriedOneAfterTheOther() throws IOException {
        failTwoAttempts(new Chance.Pinned(), List.of(1, 3));
        failTwoAttempts(Chance.FREE, List.of(3, 4));
    }

    private static void failTwoAttempts(Chance store, List<Integer> activeInHadoop) throws IOException {
        try (Both both = new Both(ONE_QUEUE.with("maximum-am-resource-percent=0.25"), store)) {
            both.addNodes(8, A);
            for (int app = 1; app <= 4; app++) {
                both.take(Step.submit("ann", app(app, "default")), Step.heartbeat(A));
            }
            both.fail(A, List.of(), new Id(1, 1, 1), new Id(2, 1, 1));
            both.take(Step.heartbeat(A), Step.heartbeat(A));
            both.expectOwners(List.of(1, 3), activeInHadoop);
        }
    }

    @Test
    public void aReleaseIsConfirmedInItsOwnAnswer() throws IOException {
        Id container = new Id(1, 1, 1);
        release(new Chance.Pinned(), container, Set.of(container));
        release(Chance.FREE, container, Set.of());
    }

    private static void release(Chance dispatcher, Id container, Set<Id> confirmedByHadoop) throws IOException {
        try (Both both = new Both(ONE_QUEUE, dispatcher)) {
            both.addNodes(8, A);
            both.startUnmanaged(1, "ann", "default");
            both.ask(1, gb(1), 1);
            both.take(Step.heartbeat(A), Step.allocate(1, 1), Step.release(container));
            both.expectAnswer(answer -> answer.ended().keySet(), Set.of(container), confirmedByHadoop);
        }
    }
}
