package bobbin.plans;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** Cases in the schema of tests/cases/reservations.json with Hadoop's answers, and a count of what they cover. */
final class Cases {
    private static final Path BUILD = Path.of(System.getProperty("bobbin.build"));
    private static final ObjectMapper JSON = new ObjectMapper().setSerializationInclusion(JsonInclude.Include.NON_NULL)
        .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    final Map<String, Integer> kinds = new TreeMap<>();
    final Map<Defect, Integer> defects = new TreeMap<>();
    /** How many have met a defect, and so do not have Hadoop's answers throughout. */
    int parted;
    private final String name;
    private final List<Map<String, Object>> all = new ArrayList<>();

    Cases(String name) {
        this.name = name;
    }

    /** Takes keys and values in turn. */
    static Map<String, Object> object(Object... members) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int i = 0; i < members.length; i += 2) {
            object.put((String) members[i], members[i + 1]);
        }
        return object;
    }

    void add(long seed, String kind, Map<String, Object> members) {
        Map<String, Object> description = object("id", "seed " + seed, "kind", kind);
        description.putAll(members);
        all.add(description);
    }

    void count(String kind) {
        kinds.merge(kind, 1, Integer::sum);
    }

    void countParting(Set<Defect> causes) {
        parted++;
        causes.forEach(defect -> defects.merge(defect, 1, Integer::sum));
    }

    /** Fails unless bobbin, built with the sanitizers, passes them all. */
    void runOnBobbin() throws IOException, InterruptedException {
        Path folder = Files.createDirectories(BUILD.resolve("hadoop/run/PlansTest"));
        Path file = folder.resolve(name + ".json");
        Path log = folder.resolve(name + ".log");
        JSON.writeValue(file.toFile(), object("schema", "reservation-cases/1", "cases", all));
        Process runner = new ProcessBuilder(BUILD.resolve("asan/cases").toString(), file.toString())
            .redirectErrorStream(true).redirectOutput(log.toFile()).start();
        boolean ended = runner.waitFor(60 + all.size() / 10, TimeUnit.SECONDS);
        runner.destroyForcibly();
        assertTrue("the cases in " + file + " hang", ended);
        assertEquals(all.size() + " passed, 0 failed", Files.readString(log).strip());
        assertEquals("the exit status, which shows leaks", 0, runner.exitValue());
    }
}
