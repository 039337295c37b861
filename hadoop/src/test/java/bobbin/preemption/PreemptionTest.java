package bobbin.preemption;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import bobbin.differential.Events;
import bobbin.differential.Quiet;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.OrderedPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.ContainerPreemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.junit.Rule;
import org.junit.Test;

/**
 * Seeded random snapshots, through Hadoop's preemption policy and through bobbin's. Hadoop's victims and working
 * figures become the expectations of cases, which build/cases runs.
 */
public class PreemptionTest {
    private static final Path BUILD = Path.of(System.getProperty("bobbin.build"));
    private static final Path FOLDER = BUILD.resolve("hadoop/run/PreemptionTest");
    private static final int SNAPSHOTS = 1500;
    private static final int BATCH = 100;
    private static final int MOST_SET_ASIDE_PERCENT = 3;
    private static final int ENOUGH = 20;

    @Rule
    public final Quiet quiet = new Quiet();

    private final Coverage coverage = new Coverage();
    private final Map<String, Integer> setAside = new TreeMap<>();
    private final List<String> failures = new ArrayList<>();
    private int mended;

    /** What Hadoop made of a snapshot. It throws if guests pay one partition's debt while a later one has one too. */
    private record Trial(Snapshot snapshot, OrderedPolicy policy, boolean threw) {
        static Trial of(Snapshot snapshot, boolean mendsRemainder) {
            Events events = new Events();
            OrderedPolicy policy = new OrderedPolicy(PosedScheduler.of(snapshot, events), mendsRemainder);
            events.register(SchedulerEventType.class, (EventHandler<ContainerPreemptEvent>) event -> {
                if (event.getType() == SchedulerEventType.KILL_RESERVED_CONTAINER) {
                    policy.note(event.getContainer(), "dropped");
                }
            });
            try {
                policy.editSchedule();
            } catch (ConcurrentModificationException e) {
                return new Trial(snapshot, policy, true);
            }
            events.drain();
            return new Trial(snapshot, policy, false);
        }
    }

    @Test
    public void bothChooseTheSameContainersForTheSameReasons() throws Exception {
        String[] seeds = System.getProperty("seeds", "1-" + SNAPSHOTS).split("-");
        int first = Integer.parseInt(seeds[0]);
        int last = Integer.parseInt(seeds[seeds.length - 1]);
        for (int batch = first / BATCH; batch <= last / BATCH; batch++) {
            int types = useTypes(batch % 8 == 7 ? "gpus" : "");
            compare(IntStream.range(Math.max(first, batch * BATCH), Math.min(last + 1, (batch + 1) * BATCH))
                .mapToObj(seed -> RandomSnapshot.of(seed, types)).toList());
        }
        int count = last - first + 1;
        int unjudged = setAside.values().stream().mapToInt(Integer::intValue).sum();
        System.out.printf(" %d of %d snapshots agree, %d of them once Hadoop's remainder is mended%n  set aside: %s%n"
            + "  agreeing, with: %s%n", coverage.snapshots(), count, mended, setAside, coverage.counts());
        assertTrue(failures.size() + " snapshots differ:\n" + String.join("\n", failures), failures.isEmpty());
        if (count >= SNAPSHOTS) {
            assertTrue("too many are set aside", 100 * unjudged <= MOST_SET_ASIDE_PERCENT * count);
            assertEquals("what is too rare", List.of(), coverage.rarerThan(ENOUGH));
            assertTrue("the remainder decides too few", mended >= ENOUGH);
        }
    }

    private static int useTypes(String custom) {
        Configuration conf = new Configuration(false);
        conf.set(YarnConfiguration.RESOURCE_TYPES, custom);
        ResourceUtils.resetResourceTypes(conf);
        return ResourceUtils.getNumberOfCountableResourceTypes();
    }

    private void compare(List<Snapshot> snapshots) throws IOException, InterruptedException {
        Map<Trial, String> differing = run(snapshots.stream().map(each -> Trial.of(each, false)).toList());
        int agreedUnmended = coverage.snapshots();
        differing = run(differing.keySet().stream().map(each -> Trial.of(each.snapshot, true)).toList());
        mended += coverage.snapshots() - agreedUnmended;
        differing.forEach((trial, difference) -> {
            if (trial.policy.isRankedInACircle(difference)) {
                setAside.merge("Hadoop ranks apps in a circle", 1, Integer::sum);
            } else {
                failures.add(trial.snapshot.id() + ": " + difference);
            }
        });
    }

    /** Gives the trials that bobbin disagrees with, and the first difference of each. */
    private Map<Trial, String> run(List<Trial> all) throws IOException, InterruptedException {
        all.stream().filter(Trial::threw).forEach(trial -> setAside.merge("Hadoop throws", 1, Integer::sum));
        List<Trial> trials = all.stream().filter(trial -> !trial.threw).toList();
        Map<Trial, String> differing = new LinkedHashMap<>();
        List<String> report = trials.isEmpty() ? List.of() : runCases(trials);
        for (Trial trial : trials) {
            String label = ": " + trial.snapshot.id() + ": ";
            report.stream().filter(line -> line.contains(label)).findFirst().ifPresentOrElse(
                line -> differing.put(trial, line.split(label)[1]),
                () -> coverage.add(trial.snapshot, trial.policy.lines()));
        }
        assertTrue("build/cases ended with " + report, trials.isEmpty()
            || report.contains(trials.size() - differing.size() + " passed, " + differing.size() + " failed"));
        return differing;
    }

    private static List<String> runCases(List<Trial> trials) throws IOException, InterruptedException {
        ObjectMapper json = new ObjectMapper();
        Path file = Files.createDirectories(FOLDER).resolve("cases.json");
        json.writeValue(file.toFile(), Map.of("schema", "preemption/1", "cases", trials.stream().map(trial ->
            json.<ObjectNode>valueToTree(trial.snapshot).putPOJO("expect", Map.of("round", trial.policy.lines())))
            .toList()));
        Process runner =
            new ProcessBuilder(BUILD.resolve("cases").toString(), file.toString()).redirectErrorStream(true).start();
        List<String> report = runner.inputReader().lines().toList();
        runner.waitFor();
        return report;
    }
}
