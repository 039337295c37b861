package bobbin.hadoop;

import static org.junit.Assert.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** A real store, its server and its command line. */
public final class Bobbin {
    private static final String PROGRAM = Workspace.BUILD.resolve("hadoop/run/bobbin").toString();
    /** Relative, since the path of a socket is short and that of a test's folder is not. */
    private static final String DATA = "store";
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path folder;
    private String url = "tcp://127.0.0.1:0";
    private String tlsUrl = "tls+tcp://127.0.0.1:0";
    private Child server;
    private int starts;
    private boolean isMember;

    public Bobbin(Workspace workspace) throws Exception {
        this(workspace, "bobbin");
    }

    Bobbin(Workspace workspace, String name) throws Exception {
        this(workspace, workspace.path(name));
        create("init");
    }

    /** Only the store is on the disk; logs and credentials are not. */
    Bobbin(Workspace workspace, SmallDisk disk) throws Exception {
        this(workspace, workspace.path("bobbin"));
        Files.createSymbolicLink(data(), disk.newFolder(DATA));
        create("init", "--journal", "1M");
    }

    /** It has no store yet. */
    private Bobbin(Workspace workspace, Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        workspace.own(this::kill);
    }

    /** The first member of a cluster. */
    static Bobbin found(Workspace workspace, String name) throws Exception {
        Bobbin founder = new Bobbin(workspace, workspace.path(name));
        founder.create("init", "--journal", "1M");
        return founder.enter(workspace, "cluster", "init", "--name", name);
    }

    /** Another member of this one's cluster. */
    Bobbin add(Workspace workspace, String name) throws Exception {
        String file = credentials(name).toString();
        run("credentials", "--role", "member", "--name", name, "--output", file);
        return new Bobbin(workspace, workspace.path(name))
            .enter(workspace, "cluster", "add", "--server", tlsUrl, "--credentials", file, "--journal", "1M");
    }

    /** Starts the server, on the ports that it had before if it has run before. */
    public Bobbin serve(String... options) throws Exception {
        List<String> command = command("serve", "--listen", url);
        command.addAll(isMember ? List.of() : List.of("--listen", tlsUrl));
        command.addAll(List.of(options));
        starts++;
        server = new Child(folder.resolve("serve-" + starts + ".log"), command);
        server.awaitLog("ready");
        url = listener("tcp");
        tlsUrl = listener("tls+tcp");
        return this;
    }

    public Configuration configuration() {
        Configuration conf = new Configuration(false);
        conf.set(YarnConfiguration.RM_STORE, BobbinRMStateStore.class.getName());
        conf.set(Settings.URL, url);
        conf.set(Settings.CREDENTIALS, credentials("writer").toString());
        return conf;
    }

    public List<String> ids(String kind) throws Exception {
        return list(kind).stream().map(row -> row.get("id").asText()).toList();
    }

    List<JsonNode> list(String kind) throws Exception {
        return rows(run("list", kind, "--json"));
    }

    List<JsonNode> roster() throws Exception {
        return rows(run("cluster", "--json"));
    }

    boolean isServing() {
        return server != null && server.isAlive();
    }

    String url() {
        return url;
    }

    String tlsUrl() {
        return tlsUrl;
    }

    Child server() {
        return server;
    }

    Path data() {
        return folder.resolve(DATA);
    }

    Path credentials(String role) {
        return folder.resolve(role + ".credentials");
    }

    Path issue(String role) throws Exception {
        run("credentials", "--role", role, "--name", role, "--output", credentials(role).toString());
        return credentials(role);
    }

    void kill() {
        if (server != null) {
            server.close();
        }
    }

    /** Overwrites these bytes wherever they lie in the tables of a stopped store. */
    void garble(byte[] part) throws IOException {
        Path file = data().resolve("data.mdb");
        String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
        String damaged = bytes.replace(new String(part, StandardCharsets.ISO_8859_1), "?".repeat(part.length));
        Files.writeString(file, damaged, StandardCharsets.ISO_8859_1);
    }

    JsonNode status() throws Exception {
        return JSON.readTree(run("status", "--json"));
    }

    boolean isHeld() throws Exception {
        return status().path("holder").path("live").asBoolean();
    }

    JsonNode get(Object id) throws Exception {
        return JSON.readTree(run("get", id.toString(), "--json", "--secrets"));
    }

    byte[] raw(Object id) throws Exception {
        return run("get", id.toString(), "--raw");
    }

    /** Runs a subcommand that must succeed, and returns its output. */
    byte[] run(String... arguments) throws IOException, InterruptedException {
        return run(output -> 0, arguments);
    }

    /** The losses. The exit status must say whether there are any. */
    List<JsonNode> rehearse(Path conf) throws Exception {
        return rows(run(output -> output.length == 0 ? 0 : 1, "rehearse", "--conf", conf.toString(), "--json"));
    }

    private static List<JsonNode> rows(byte[] output) throws IOException {
        return JSON.readerFor(JsonNode.class).<JsonNode>readValues(output).readAll();
    }

    private byte[] run(ToIntFunction<byte[]> statusFor, String... arguments) throws IOException, InterruptedException {
        Path errors = folder.resolve("command.log");
        Process process =
            new ProcessBuilder(command(arguments)).directory(folder.toFile()).redirectError(errors.toFile()).start();
        byte[] output = process.getInputStream().readAllBytes();
        int status = process.waitFor();
        assertEquals(List.of(arguments) + " said: " + Files.readString(errors), statusFor.applyAsInt(output), status);
        return output;
    }

    private void create(String... init) throws Exception {
        run(init);
        issue("writer");
    }

    private Bobbin enter(Workspace workspace, String... command) throws Exception {
        isMember = true;
        tlsUrl = "tls+tcp://" + workspace.freeAddress();
        run(Stream.concat(Stream.of(command), Stream.of("--peer", workspace.freeAddress(), "--url", tlsUrl))
            .toArray(String[]::new));
        return this;
    }

    private static List<String> command(String... arguments) {
        List<String> command = new ArrayList<>(List.of(PROGRAM));
        command.addAll(List.of(arguments));
        command.addAll(List.of("--data", DATA));
        return command;
    }

    String listener(String scheme) throws IOException {
        Matcher line = Pattern.compile("listening on (" + Pattern.quote(scheme) + "://\\S+)").matcher(server.log());
        return line.results().findFirst().orElseThrow().group(1);
    }
}
