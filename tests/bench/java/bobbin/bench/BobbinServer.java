package bobbin.bench;

import bobbin.hadoop.BobbinRMStateStore;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** {@code bobbin serve} with its default settings, unless it is given options. */
final class BobbinServer extends Server {
    static final Path COMMAND = Settings.BUILD.resolve("bobbin");
    static final String URL_SETTING = "yarn.resourcemanager.bobbin.url";
    private static final long POLL_MS = 1;

    final Path credentials = home.resolve("credentials");
    private final String url = "tcp://" + Daemon.HOST + ":" + port;
    private final String secret;
    private final Object[] options;
    private String managersUrl = url;

    BobbinServer(Path home, Object... options) throws IOException {
        super(home, POLL_MS);
        this.options = options;
        Child.run(COMMAND, "init", "--data", data);
        Child.run(COMMAND, "credentials", "--data", data, "--role", "writer", "--output", credentials);
        secret = Files.readString(credentials).split("(?m)^secret: *")[1].lines().findFirst().orElseThrow();
    }

    /** The store class comes over TLS, as the package has it. The benchmark's own client has no TLS. */
    static BobbinServer withTls(Path home) throws IOException {
        String tlsUrl = "tls+tcp://" + Daemon.freeAddress();
        BobbinServer server = new BobbinServer(home, "--listen", tlsUrl);
        server.managersUrl = tlsUrl;
        return server;
    }

    @Override
    protected Object[] command() {
        return new Object[] {COMMAND, "serve", "--data", data, "--listen", url, options};
    }

    @Override
    protected void configure(Configuration conf) {
        conf.set(YarnConfiguration.RM_STORE, BobbinRMStateStore.class.getName());
        conf.set(URL_SETTING, managersUrl);
        conf.set("yarn.resourcemanager.bobbin.credentials", credentials.toString());
    }

    @Override
    protected boolean answers() throws IOException {
        connect().close();
        return true;
    }

    @Override
    byte[] read(String appId) throws IOException {
        try (BobbinClient client = connect()) {
            return client.get(appId);
        }
    }

    @Override
    void fill(Population population) throws Exception {
        try (BobbinClient client = connect()) {
            population.forEachApp(client::put);
        }
    }

    @Override
    void expectRecovered(Population population) throws IOException {
        JsonNode status = status(data);
        Bench.expect("stored apps", population.apps(), status.at("/records/apps").asInt());
        Bench.expect("recovered apps", population.liveApps(), status.at("/recovered/apps").asInt());
    }

    BobbinClient connect() throws IOException {
        return new BobbinClient(port, secret);
    }

    static JsonNode status(Path data) throws IOException {
        return json("status", "--data", data).get(0);
    }

    static List<JsonNode> json(Object... arguments) throws IOException {
        List<JsonNode> objects = new ArrayList<>();
        for (String line : Child.run(COMMAND, arguments, "--json").split("\n")) {
            if (line.startsWith("{")) {
                objects.add(new ObjectMapper().readTree(line));
            }
        }
        return objects;
    }

    static void compact(Path data) throws IOException {
        Child.run(COMMAND, "compact", "--data", data);
    }
}
