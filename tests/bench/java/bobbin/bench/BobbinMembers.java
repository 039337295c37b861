package bobbin.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;

/** A cluster of three, with default settings unless it is given options for {@code serve}. Its founder leads first. */
final class BobbinMembers extends Store {
    private static final long POLL_MS = 100;

    record Member(String name, Path data, String peer, String url, Daemon daemon) {
        Member(String name, Path data, Daemon daemon) throws IOException {
            this(name, data, Daemon.freeAddress(), "tls+tcp://" + Daemon.freeAddress(), daemon);
        }
    }

    private final BobbinServer founder;
    private final List<Member> members = new ArrayList<>();
    private final Object[] options;
    private long term;

    BobbinMembers(Path home, Object... options) throws IOException {
        super(home);
        this.options = options;
        founder = new BobbinServer(Files.createDirectory(home.resolve("a")), options);
    }

    @Override
    void start() throws Exception {
        Member first = new Member("a", founder.data, founder.daemon);
        members.add(first);
        Child.run(BobbinServer.COMMAND, "cluster", "init", "--data", first.data, "--name", first.name,
            "--peer", first.peer, "--url", first.url);
        founder.start();
        add("b");
        add("c");
        settledLeader();
        term = term();
    }

    /** Nothing is kept, so nobody need hand over. */
    @Override
    void stop() {
        members.forEach(member -> member.daemon.kill());
    }

    @Override
    void fill(Population population) throws Exception {
        founder.fill(population);
    }

    @Override
    protected void configure(Configuration conf) {
        founder.configure(conf);
        conf.set(BobbinServer.URL_SETTING, urls());
    }

    @Override
    void expectUndisturbed() throws IOException {
        Bench.expect("term", term, term());
    }

    void serve(Member member) throws IOException {
        member.daemon.start(BobbinServer.COMMAND, "serve", "--data", member.data, options);
    }

    /** Waits until every member votes and has caught up. */
    Member settledLeader() throws Exception {
        List<JsonNode> roster = new ArrayList<>();
        founder.daemon.await("the members to catch up", POLL_MS, () -> {
            roster.clear();
            roster.addAll(BobbinServer.json("cluster", "--server", urls(), "--credentials", founder.credentials));
            return roster.stream().filter(BobbinMembers::isSettled).count() == members.size();
        });
        String leader = roster.stream().filter(line -> "leader".equals(line.get("role").asText())).findFirst()
            .orElseThrow().get("name").asText();
        return members.stream().filter(member -> member.name.equals(leader)).findFirst().orElseThrow();
    }

    private void add(String name) throws Exception {
        settledLeader();
        Path folder = Files.createDirectory(home.resolve(name));
        Path credentials = folder.resolve("credentials");
        Member member = new Member(name, folder.resolve("data"), new Daemon(folder));
        Child.run(BobbinServer.COMMAND, "credentials", "--data", founder.data, "--role", "member", "--name", name,
            "--output", credentials);
        Child.run(BobbinServer.COMMAND, "cluster", "add", "--data", member.data, "--server", urls(),
            "--credentials", credentials, "--peer", member.peer, "--url", member.url);
        members.add(member);
        serve(member);
    }

    private long term() throws IOException {
        try (BobbinClient client = founder.connect()) {
            return client.term();
        }
    }

    private String urls() {
        return members.stream().map(Member::url).collect(Collectors.joining(","));
    }

    private static boolean isSettled(JsonNode line) {
        return !"joining".equals(line.get("role").asText()) && "fit".equals(line.get("condition").asText())
            && line.get("lag").asLong(-1) == 0;
    }
}
