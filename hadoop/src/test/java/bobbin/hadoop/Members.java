package bobbin.hadoop;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;

/** A cluster of three real servers. */
final class Members {
    private final Map<String, Bobbin> all = new LinkedHashMap<>();
    private final String[] options;
    private final Bobbin founder;

    /** The options are for {@code serve}. */
    Members(Workspace workspace, String... options) throws Exception {
        this.options = options;
        founder = Bobbin.found(workspace, "a").serve(options);
        all.put("a", founder);
        for (String name : List.of("b", "c")) {
            all.put(name, founder.add(workspace, name).serve(options));
        }
        settle();
    }

    Configuration configuration() {
        Configuration conf = founder.configuration();
        conf.set(Settings.URL, all().stream().map(Bobbin::tlsUrl).collect(Collectors.joining(",")));
        return conf;
    }

    List<Bobbin> all() {
        return List.copyOf(all.values());
    }

    /** Waits for one. */
    Bobbin leader() throws InterruptedException {
        List<Bobbin> leaders = new ArrayList<>();
        Workspace.await("a leader", () -> leaders.addAll(roster().stream().filter(line -> has(line, "role", "leader"))
            .map(line -> all.get(line.get("name").asText())).filter(Bobbin::isServing).toList()));
        return leaders.get(0);
    }

    Bobbin follower() throws InterruptedException {
        Bobbin leader = leader();
        return all().stream().filter(member -> member != leader).findFirst().orElseThrow();
    }

    void restart(Bobbin member) throws Exception {
        member.serve(options);
        settle();
    }

    /** Waits until every member votes and has what the leader has now. Reads keep adding to the log meanwhile. */
    void settle() throws Exception {
        long goal = leader().roster().stream().mapToLong(Members::applied).max().orElseThrow();
        Workspace.await("the members to catch up", () -> roster().stream()
            .filter(line -> has(line, "condition", "fit") && applied(line) >= goal && !has(line, "role", "joining"))
            .count() == all.size());
    }

    private List<JsonNode> roster() throws Exception {
        return all().stream().filter(Bobbin::isServing).findFirst().orElseThrow().roster();
    }

    private static long applied(JsonNode line) {
        return line.get("applied").asLong();
    }

    private static boolean has(JsonNode line, String field, String value) {
        return line.get(field).asText().equals(value);
    }
}
