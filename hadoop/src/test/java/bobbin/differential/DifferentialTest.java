package bobbin.differential;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.After;
import org.junit.Test;

/** Seeded random scripts, on Hadoop's CapacityScheduler and on bobbin's. `make differential SEEDS=7` picks others. */
public class DifferentialTest {
    private static final Path FOLDER = Path.of(System.getProperty("bobbin.build"), "hadoop/run/DifferentialTest");
    private static final int SCRIPTS = 500;
    private static final int SECONDS_PER_SCRIPT = 2;
    private static final int ENOUGH_STEPS = 20;

    private final Map<Path, Process> players = new TreeMap<>();
    private final List<String> failures = new ArrayList<>();
    private final Map<String, Integer> events = new TreeMap<>();
    private final Map<String, Integer> rules = new TreeMap<>();

    @After
    public void stopPlayers() {
        players.values().forEach(Process::destroyForcibly);
    }

    @Test
    public void bothPlaceTheSameContainersOnTheSameNodes() throws Exception {
        String[] seeds = System.getProperty("seeds", "1-" + Integer.getInteger("scripts", SCRIPTS)).split("-");
        long first = Long.parseLong(seeds[0]);
        long last = Long.parseLong(seeds[seeds.length - 1]);
        long scripts = last - first + 1;
        startPlayer(first, last);
        if (scripts > 1) {
            startPlayer(first + 1, last);
        }
        for (Path folder : players.keySet()) {
            collect(folder, 60 + scripts * SECONDS_PER_SCRIPT);
        }
        assertTrue(failures.size() + " of " + scripts + " scripts differ:\n" + String.join("\n", failures),
            failures.isEmpty());
        System.out.printf(" %d scripts agree%n  steps with: %s%n  scripts decided by: %s%n", scripts, events, rules);
        if (scripts >= SCRIPTS) {
            assertEquals("events that are too rare", List.of(), below(ENOUGH_STEPS, events));
            assertEquals("rules that decide too few scripts", List.of(), below(Influence.ENOUGH, rules));
        }
    }

    private void startPlayer(long first, long last) throws IOException {
        Path folder = Files.createDirectories(FOLDER.resolve(first % 2 == 0 ? "even" : "odd"));
        List<String> command = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-ea", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dhadoop.metrics.init.mode=standby"));
        for (String key : List.of("java.class.path", "bobbin.build", "jdk.net.hosts.file", "log.file")) {
            command.add("-D" + key + "=" + System.getProperty(key));
        }
        command.addAll(List.of(Scripts.class.getName(), folder.toString(), "" + first, "" + last));
        players.put(folder, new ProcessBuilder(command).inheritIO().start());
    }

    private void collect(Path folder, long seconds) throws IOException, InterruptedException {
        Process player = players.get(folder);
        assertTrue("the scripts in " + folder + " hang", player.waitFor(seconds, TimeUnit.SECONDS));
        assertEquals("the exit status of the scripts in " + folder, 0, player.exitValue());
        Scripts.Result result =
            new ObjectMapper().readValue(folder.resolve(Scripts.RESULT_FILE).toFile(), Scripts.Result.class);
        failures.addAll(result.failures());
        result.events().forEach((name, count) -> events.merge(name, count, Integer::sum));
        result.rules().forEach((name, count) -> rules.merge(name, count, Integer::sum));
    }

    private static List<String> below(int enough, Map<String, Integer> counts) {
        return counts.keySet().stream().filter(name -> counts.get(name) < enough).toList();
    }
}
