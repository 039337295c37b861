package bobbin.hadoop;

import static bobbin.hadoop.Fixtures.MIB;
import static bobbin.hadoop.Fixtures.app;
import static bobbin.hadoop.Fixtures.appId;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType.APP_NEW_SAVED;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.DataInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.hadoop.conf.Configuration;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Settings, credentials and TLS. */
public class AccessTest {
    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;
    private Configuration conf;

    @Before
    public void serve() throws Exception {
        bobbin = new Bobbin(workspace).serve();
        conf = bobbin.configuration();
    }

    @Test
    public void tlsCarriesLargeRecordsAndOutlastsARestart() throws Exception {
        conf.set(Settings.URL, bobbin.tlsUrl());
        DrivenStore store = DrivenStore.active(workspace, conf);
        bobbin.kill();
        store.queueNew(app(1, 3 * MIB));
        bobbin.serve();
        store.expect(APP_NEW_SAVED, 1);
        assertEquals(app(1, 3 * MIB).getProto(), store.loadState().getApplicationState().get(appId(1)).getProto());
    }

    @Test
    public void anotherStoresServerIsNotTrusted() throws Exception {
        conf = new Bobbin(workspace, "other").configuration();
        conf.set(Settings.URL, bobbin.tlsUrl());
        assertActivationFails("is not the store that issued");
    }

    @Test
    public void deadAndWrongAddressesInAnUntidyListArePassedOver() throws Exception {
        String stranger = new Bobbin(workspace, "other").serve().tlsUrl();
        conf.set(Settings.URL,
            "\r\n ,tcp://" + workspace.freeAddress() + " ,\r\n\t" + stranger + ",," + bobbin.tlsUrl() + ",\r\n");
        DrivenStore.active(workspace, conf);
        assertTrue(bobbin.isHeld());
    }

    @Test
    public void aWrongSecretIsDeniedAndNotShown() throws Exception {
        editCredentials(text -> text.replaceFirst("(?m)^secret: ", "secret: mistyped"));
        assertFalse(assertActivationFails("(DENIED)").contains("mistyped"));
    }

    @Test
    public void aReaderCannotClaim() throws Exception {
        conf.set(Settings.CREDENTIALS, bobbin.issue("reader").toString());
        assertActivationFails("(DENIED)");
    }

    @Test
    public void credentialsSurviveAWindowsEditor() throws Exception {
        editCredentials(text -> "\uFEFF" + text.substring(text.indexOf("\nsecret:") + 1).replace("\n", " \r\n  "));
        conf.set(Settings.URL, bobbin.tlsUrl());
        DrivenStore.active(workspace, conf);
        assertTrue(bobbin.isHeld());
    }

    @Test
    public void brokenCredentialsAreExplained() throws Exception {
        conf.set(Settings.URL, bobbin.tlsUrl());
        editCredentials(text -> text.replaceFirst("(?m)^secret:", ""));
        assertInitFails("lacks its \"secret:\" line");
        editCredentials(text -> text.replace("PRIVATE KEY", "KEY"));
        assertInitFails("lacks a PRIVATE KEY block");
        editCredentials(text -> text.replace("BEGIN CERTIFICATE-----\n", "BEGIN CERTIFICATE-----\nAAAA"));
        assertInitFails("lacks a valid certificate");
        conf.set(Settings.CREDENTIALS, workspace.path("absent").toString());
        assertInitFails("cannot read the file");
        conf.unset(Settings.CREDENTIALS);
        assertInitFails(Settings.CREDENTIALS + " is not set");
    }

    @Test
    public void badSettingsAreExplained() throws Exception {
        conf.set(Settings.DEADLINE, "soon");
        assertInitFails(Settings.DEADLINE + " is 'soon'");
        conf.set(Settings.DEADLINE, "5");
        assertInitFails("at least 1000");
        String url = bobbin.url();
        for (String bad : List.of(url + "/path", url.replace("tcp", "http"), url.replace("tcp://", ""),
                "tcp://127.0.0.1", "tcp://127.0.0.1:70000", url + ",127.0.0.1:1", ",")) {
            conf.set(Settings.URL, bad);
            assertInitFails("write tcp://127.0.0.1:PORT or tls+tcp://HOST:PORT");
        }
        conf.set(Settings.URL, url.replace("127.0.0.1", "0.0.0.0"));
        assertInitFails("use tls+tcp://");
        conf.unset(Settings.URL);
        assertInitFails(Settings.URL + " is not set");
    }

    @Test
    public void theJarHoldsOnlyItsOwnClassesForJava8() throws Exception {
        try (JarFile jar = new JarFile(Yarn.JAR.toFile())) {
            List<JarEntry> classes = jar.stream().filter(entry -> entry.getName().endsWith(".class")).toList();
            assertFalse(classes.isEmpty());
            for (JarEntry entry : classes) {
                assertTrue(entry.getName(), entry.getName().startsWith("bobbin/hadoop/"));
                assertEquals("magic and version", 0xCAFEBABE_0000_0034L,
                    new DataInputStream(jar.getInputStream(entry)).readLong());
            }
        }
    }

    private void editCredentials(UnaryOperator<String> edit) throws Exception {
        Path edited = workspace.path("edited.credentials");
        Files.writeString(edited, edit.apply(Files.readString(bobbin.credentials("writer"))));
        conf.set(Settings.CREDENTIALS, edited.toString());
    }

    private void assertInitFails(String expected) {
        String message = assertThrows(RuntimeException.class, () -> DrivenStore.standby(workspace, conf)).getMessage();
        assertTrue(message, message.contains(expected));
    }

    private String assertActivationFails(String expected) throws Exception {
        String message = assertThrows(Exception.class, () -> DrivenStore.active(workspace, conf)).getMessage();
        assertTrue(message, message.contains(expected));
        assertFalse(bobbin.isHeld());
        return message;
    }
}
