package bobbin.hadoop;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeys;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateVersionIncompatibleException;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Hadoop's own class on either side of an import or export, in the layouts and with the ACLs that it can have. */
public class ZooKeeperTest {
    private static final String SOURCE = "/source";
    private static final String TARGET = "/yarn/target";
    private static final String SECRET = "rm:sesame";

    @Rule
    public final Workspace workspace = new Workspace();
    private LocalZooKeeper server;
    private Bobbin bobbin;
    private String authFile;

    @Before
    public void start() throws Exception {
        server = new LocalZooKeeper(workspace);
        bobbin = new Bobbin(workspace);
        authFile = Files.writeString(workspace.path("auth"), "digest:" + SECRET + "\n").toString();
    }

    @Test
    public void allFiveLayoutsAreReadWithHadoopsRuleForDuplicates() throws Exception {
        for (int split : List.of(2, 0, 4, 1, 3)) {
            Configuration conf = server.configuration(SOURCE);
            conf.setInt(YarnConfiguration.ZK_APPID_NODE_SPLIT_INDEX, split);
            conf.setInt(YarnConfiguration.ZK_DELEGATION_TOKEN_NODE_SPLIT_INDEX, split);
            try (Stock stock = Activation.start(new Stock(), conf)) {
                stock.add("split " + split, 1 + split, 123_456 + split, 77);
            }
        }
        long before = server.digest();
        bobbin.run("import", server.url(SOURCE));
        assertEquals(before, server.digest());
        bobbin.serve();
        assertEquals(11, bobbin.ids("tokens").size());
        assertEquals("split 4", bobbin.get(Fixtures.appId(77)).get("diagnostics").asText());
        assertEquals(Activation.state(server.configuration(SOURCE)), ourState());
    }

    @Test
    public void aPrivateStoreOfAnHaPairComesInAndGoesBack() throws Exception {
        try (Stock stock = Activation.start(new Stock(), fenced(authenticated(SOURCE)))) {
            stock.add("first", 1, 2);
        }
        assertRefused("--zk-auth", "import", server.url(SOURCE));
        bobbin.run("import", server.url(SOURCE), "--zk-auth", authFile);
        bobbin.serve();
        assertEquals(Activation.state(fenced(authenticated(SOURCE))), ourState());

        assertRefused("fenced by an HA pair", "export", server.url(SOURCE), "--zk-auth", authFile);
        try (Stock stock = Activation.start(new Stock(), fenced(authenticated(SOURCE)))) {
            stock.deleteStore(); // The advice in that refusal.
        }
        bobbin.run("export", server.url(SOURCE), "--zk-auth", authFile);
        assertCarriesOn(fenced(authenticated(SOURCE)));
    }

    @Test
    public void aPrivateExportThatHadToBeSplitServesAnRmWithDefaultSettings() throws Exception {
        try (Stock stock = Activation.start(new Stock(), server.configuration(SOURCE))) {
            stock.add("many", IntStream.rangeClosed(1, 200).toArray());
        }
        bobbin.run("import", server.url(SOURCE));
        bobbin.run("export", server.url(TARGET), "--zk-auth", authFile, "--zk-max-buffer", "4K");
        assertTrue(server.has(TARGET + "/ZKRMStateRoot/RMAppRoot/HIERARCHIES/4/application_1700000000000_/0001"));
        assertTrue(server.has(
            TARGET + "/ZKRMStateRoot/RMDTSecretManagerRoot/RMDelegationTokensRoot/4/RMDelegationToken_/0001"));
        bobbin.serve();
        assertCarriesOn(authenticated(TARGET));
    }

    @Test
    public void anRmRefusesTheMarkOfAnUnfinishedExport() throws Exception {
        Activation.state(server.configuration(TARGET));
        server.set(TARGET + "/ZKRMStateRoot/RMVersionNode", new byte[] {0x08, 0, 0x10, 0});
        assertRefused("has not finished", "import", server.url(TARGET));
        assertThrows(RMStateVersionIncompatibleException.class, () -> Activation.state(server.configuration(TARGET)));
    }

    private void assertCarriesOn(Configuration conf) throws Exception {
        assertEquals(ourState(), Activation.state(conf));
        try (Stock stock = Activation.start(new Stock(), conf)) {
            stock.add("later", 900);
            stock.remove(1);
        }
        Map<String, Object> after = Activation.state(conf);
        assertTrue(after.containsKey(Fixtures.appId(900).toString()) && after.containsKey("token_900"));
        assertFalse(after.containsKey(Fixtures.appId(1).toString()) || after.containsKey("token_1"));
    }

    private void assertRefused(String cause, String... arguments) {
        String message = assertThrows(AssertionError.class, () -> bobbin.run(arguments)).getMessage();
        assertTrue(message, message.substring(message.indexOf(" said: ")).contains(cause));
    }

    private Map<String, Object> ourState() throws Exception {
        return Activation.state(bobbin.configuration());
    }

    private Configuration authenticated(String path) throws Exception {
        Configuration conf = server.configuration(path);
        conf.set(CommonConfigurationKeys.ZK_AUTH, "@" + authFile);
        conf.set(CommonConfigurationKeys.ZK_ACL,
            "digest:" + DigestAuthenticationProvider.generateDigest(SECRET) + ":rwcda");
        return conf;
    }

    private static Configuration fenced(Configuration conf) {
        conf.setBoolean(YarnConfiguration.RM_HA_ENABLED, true);
        conf.set(YarnConfiguration.RM_HA_IDS, "rm1,rm2");
        conf.set(YarnConfiguration.RM_HA_ID, "rm1");
        conf.set(YarnConfiguration.RM_ADDRESS + ".rm1", "127.0.0.1:1");
        return conf;
    }

    private static final class Stock extends ZKRMStateStore {
        /** An app, its attempt and a token for each number. */
        void add(String diagnostics, int... numbers) throws Exception {
            for (int number : numbers) {
                ApplicationStateData app = Fixtures.app(number);
                app.setDiagnostics(diagnostics);
                storeApplicationStateInternal(Fixtures.appId(number), app);
                storeApplicationAttemptStateInternal(Fixtures.attemptId(number), Fixtures.attempt(number));
                storeRMDelegationTokenState(Fixtures.token(number), (long) diagnostics.hashCode());
            }
        }

        void remove(int number) throws Exception {
            removeApplicationAttemptInternal(Fixtures.attemptId(number));
            removeApplicationStateInternal(Fixtures.app(number));
            removeRMDelegationTokenState(Fixtures.token(number));
        }
    }
}
