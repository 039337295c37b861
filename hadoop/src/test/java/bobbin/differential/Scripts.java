package bobbin.differential;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;

/**
 * Plays every second seed of a range. The even ones have custom resource types, and Hadoop's classes work with only one
 * set of types in the life of a JVM.
 */
public final class Scripts {
    static final String RESULT_FILE = "result.json";

    /** The counts are those of {@link Coverage} and {@link Influence}. */
    record Result(List<String> failures, Map<String, Integer> events, Map<String, Integer> rules) {
    }

    private Scripts() {
    }

    /** Takes a folder, the first seed and the last. */
    public static void main(String[] arguments) throws IOException {
        LogManager.getLoggerRepository().setThreshold(Level.OFF);
        Path folder = Path.of(arguments[0]);
        Result result = play(folder, Long.parseLong(arguments[1]), Long.parseLong(arguments[2]));
        new ObjectMapper().writeValue(folder.resolve(RESULT_FILE).toFile(), result);
    }

    private static Result play(Path folder, long first, long last) throws IOException {
        List<String> failures = new ArrayList<>();
        Coverage coverage = new Coverage();
        try (Ours ours = new Ours(folder.resolve("bobbin"))) {
            Influence influence = new Influence(ours);
            for (long seed = first; seed <= last; seed += 2) {
                ours.forget();
                try (Hadoop hadoop = new Hadoop(folder.resolve("hadoop"), new Chance.Pinned())) {
                    influence.count(new Run(seed, ours, hadoop, folder.resolve(seed + ".txt")).play(coverage));
                } catch (Run.Difference difference) {
                    failures.add(difference.getMessage());
                }
            }
            return new Result(failures, coverage.counts(), influence.counts());
        }
    }
}
