package bobbin.hadoop;

import bobbin.differential.Showcase;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Compares answers field by field. It allows only what the tables of docs/rest.md list, and needs all of that. */
final class RestDifferences {
    private static final Pattern CODE = Pattern.compile("`([^`]+)`");
    private static final double FLOAT_ERROR = 1e-5;

    private final List<Entry> listed = new ArrayList<>();
    private final Set<Entry> met = new HashSet<>();
    private final Map<String, String> unlisted = new TreeMap<>();
    private final Pattern clocked;

    /** A field, with all that lies within it, of the answers under a path. In `a.b`, b is anywhere within a. */
    private record Entry(String path, Pattern field, String explanation) {
        Entry(String path, String field, String explanation) {
            this(path, Pattern.compile(Pattern.quote("|" + field + "|").replace(".", "|\\E(.*\\|)?\\Q")
                .replace("PLAN", "\\E[^|]*\\Q").replace("CUSTOM", "disks")), explanation.toLowerCase(Locale.ROOT));
        }

        boolean allows(String request, String place, JsonNode ours) {
            boolean isLive = Showcase.LIVE_APPS.matcher(request + place).find();
            return request.startsWith(path) && field.matcher(place + "|").find()
                && (ours == null || !explanation.startsWith(" left out"))
                && !explanation.contains(isLive ? "for an ended app" : "for a live app");
        }
    }

    /** `clocked` finds the fields that two runs cannot have equal. Both must then have them, and both set or unset. */
    RestDifferences(String clocked, String... headings) throws IOException {
        this.clocked = Pattern.compile(clocked);
        String heading = "";
        for (String line : Files.readAllLines(Workspace.BUILD.resolveSibling("docs/rest.md"))) {
            heading = line.startsWith("## ") ? line.substring("## ".length()) : heading;
            String[] cells = line.split("\\|");
            if (List.of(headings).contains(heading) && line.startsWith("| `")) {
                codeIn(cells[1]).forEach(path -> codeIn(cells[2])
                    .forEach(field -> listed.add(new Entry(path, field, cells[3]))));
            }
        }
    }

    void compare(String request, RestAnswer theirs, RestAnswer ours) {
        Set<String> places = new TreeSet<>(theirs.values().keySet());
        places.addAll(ours.values().keySet());
        for (String place : places) {
            JsonNode expected = theirs.values().get(place);
            JsonNode actual = ours.values().get(place);
            if (agree(place, expected, actual)) {
                continue;
            }
            List<Entry> excuses = listed.stream().filter(entry -> entry.allows(request, place, actual)).toList();
            met.addAll(excuses);
            if (excuses.isEmpty()) {
                unlisted.put(request + " " + place, "Hadoop has " + expected + ", bobbin " + actual);
            }
        }
    }

    List<String> unlisted() {
        return unlisted.entrySet().stream().map(entry -> "\n" + entry.getKey() + ": " + entry.getValue()).toList();
    }

    /** What the page lists although no answer differed there. */
    List<String> needless() {
        return listed.stream().filter(entry -> !met.contains(entry)).map(Entry::toString).toList();
    }

    private boolean agree(String place, JsonNode theirs, JsonNode ours) {
        if (theirs == null || ours == null || theirs.getNodeType() != ours.getNodeType()) {
            return false;
        }
        if (clocked.matcher(place).find()) {
            return !place.endsWith("Time") || place.endsWith("elapsedTime") || isUnset(theirs) == isUnset(ours);
        }
        if (theirs.isFloatingPointNumber() && ours.isFloatingPointNumber()) {
            return Math.abs(theirs.asDouble() - ours.asDouble()) <= FLOAT_ERROR * Math.abs(theirs.asDouble());
        }
        return Objects.equals(theirs, ours);
    }

    private static boolean isUnset(JsonNode time) {
        return Set.of("0", "UNLIMITED").contains(time.asText());
    }

    private static Stream<String> codeIn(String cell) {
        return CODE.matcher(cell).results().map(match -> match.group(1));
    }
}
