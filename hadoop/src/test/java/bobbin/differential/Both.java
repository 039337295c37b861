package bobbin.differential;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;
import yarn.Apps.ApplicationSubmissionContext;

/** The two schedulers side by side, for a script that is written by hand. */
final class Both implements AutoCloseable {
    static final String A = Racks.host(1, 0);
    static final String B = Racks.host(1, 1);
    static final String C = Racks.host(1, 2);
    static final Site ONE_QUEUE = Site.plain().with("root.queues=default", "root.default.capacity=100",
        "maximum-am-resource-percent=1");
    static final Site TWO_QUEUES = ONE_QUEUE.with("root.queues=default,other", "root.default.capacity=50",
        "root.other.capacity=50");
    static final String DOMINANT = "resource-calculator=" + DominantResourceCalculator.class.getName();

    private static final Path FOLDER = Path.of(System.getProperty("bobbin.build"), "hadoop/run/Both");

    final Ours ours = new Ours(FOLDER.resolve("bobbin"));
    final Hadoop hadoop;
    private Outcome ourOutcome;
    private Outcome theirOutcome;

    Both(Site site) throws IOException {
        this(site, Chance.FREE);
    }

    Both(Site site, Chance chance) throws IOException {
        hadoop = new Hadoop(FOLDER.resolve("hadoop"), chance);
        take(Step.configure(site));
    }

    static Size gb(int gigabytes) {
        return Size.of(gigabytes * 1024L, 1);
    }

    static ApplicationSubmissionContext.Builder app(int id, String queue) {
        return Step.app(id, queue, gb(1));
    }

    /** Neither may refuse a step. */
    void take(Step... steps) throws IOException {
        for (Step step : steps) {
            ourOutcome = ours.take(step);
            theirOutcome = hadoop.take(step);
            assertFalse("bobbin refused " + step + ": " + ours.complaint(), ourOutcome.refused());
            assertFalse("Hadoop refused " + step + ": " + hadoop.complaint(), theirOutcome.refused());
        }
    }

    void addNodes(int gigabytes, String... hosts) throws IOException {
        for (String host : hosts) {
            take(Step.registerNode(host, Size.of(gigabytes * 1024L, 100), ""));
        }
    }

    void startUnmanaged(int id, String user, String queue) throws IOException {
        take(Step.submit(user, app(id, queue).setUnmanagedAm(true)), Step.registerMaster(id, 1));
    }

    /** For containers anywhere. */
    void ask(int app, Size size, int count) throws IOException {
        take(Step.allocate(app, 1, Step.ask(1, Step.ANY, size, count)));
    }

    void fail(String host, List<Id> stillRunning, Id... containers) throws IOException {
        take(Step.heartbeat(host, true, stillRunning,
            Stream.of(containers).collect(Collectors.toMap(id -> id, id -> 1, (a, b) -> a, TreeMap::new))));
    }

    <T> void expectState(Function<State, T> figure, T inBobbin, T inHadoop) throws IOException {
        assertEquals("in bobbin", inBobbin, figure.apply(ours.state()));
        assertEquals("in Hadoop", inHadoop, figure.apply(hadoop.state()));
    }

    <T> void expectAnswer(Function<Outcome, T> figure, T inBobbin, T inHadoop) {
        assertEquals("in bobbin", inBobbin, figure.apply(ourOutcome));
        assertEquals("in Hadoop", inHadoop, figure.apply(theirOutcome));
    }

    void expectHeadroomGb(long inBobbin, long inHadoop) {
        expectAnswer(answer -> answer.headroom().memory() / 1024, inBobbin, inHadoop);
    }

    void expectActive(String queue, long inBobbin, long inHadoop) throws IOException {
        expectState(state -> state.queue(queue).active(), inBobbin, inHadoop);
    }

    /** The app of each container and reservation, in id order. */
    void expectOwners(List<Integer> inBobbin, List<Integer> inHadoop) throws IOException {
        expectState(state -> state.containers().stream().map(container -> container.id().app()).toList(), inBobbin,
            inHadoop);
    }

    @Override
    public void close() throws IOException {
        hadoop.close();
        ours.close();
    }
}
