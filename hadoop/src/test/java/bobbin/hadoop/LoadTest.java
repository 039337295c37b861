package bobbin.hadoop;

import static bobbin.hadoop.Fixtures.app;
import static bobbin.hadoop.Fixtures.appId;
import static bobbin.hadoop.Fixtures.attempt;
import static bobbin.hadoop.Fixtures.attemptId;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FieldDescriptor;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.YARNDelegationTokenIdentifierProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.RMDelegationTokenIdentifierDataProto;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreUtils;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationAttemptStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.RMDelegationTokenIdentifierData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** What {@code loadState} hands to recovery. */
public class LoadTest {
    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;
    private DrivenStore store;

    @Before
    public void connect() throws Exception {
        bobbin = new Bobbin(workspace).serve();
        store = DrivenStore.active(workspace, bobbin.configuration());
    }

    @Test
    public void anEmptyStoreLoadsAsHadoopExpects() throws Exception {
        RMState state = store.loadState();
        assertEquals(Map.of(), state.getApplicationState());
        assertEquals(Map.of(), state.getReservationState());
        assertEquals(0, state.getRMDTSecretManagerState().getDTSequenceNumber());
        assertNull(state.getAMRMTokenSecretManagerState());
        assertNull(state.getProxyCAState().getCaCert());
    }

    @Test
    public void historyIsNotLoaded() throws Exception {
        Bobbin keeping = new Bobbin(workspace, "keeping").serve("--keep-history", "30d");
        DrivenStore driven = DrivenStore.active(workspace, keeping.configuration());
        ApplicationStateData finished = app(1);
        finished.setState(RMAppState.FINISHED);
        driven.storeApplicationStateInternal(appId(1), finished);
        driven.storeApplicationAttemptStateInternal(attemptId(1), attempt(1));
        driven.storeApplicationStateInternal(appId(2), app(2));
        driven.removeApplicationStateInternal(finished);

        assertEquals(Set.of(appId(2)), driven.loadState().getApplicationState().keySet());
        assertEquals(List.of(appId(1).toString()), keeping.ids("history"));
    }

    @Test
    public void manyPagesLoadWholeAndInIdOrder() throws Exception {
        // As text, application 10000 sorts before 9999.
        for (int number = 11_999; number >= 8000; number--) {
            store.queueNew(app(number, 3000));
            store.queueNew(largeAttempt(number));
        }
        store.queueNew(attempt(7));
        store.awaitIssued(8001);

        Map<ApplicationId, ApplicationStateData> apps = store.loadState().getApplicationState();
        assertEquals(IntStream.range(8000, 12_000).mapToObj(Fixtures::appId).toList(), List.copyOf(apps.keySet()));
        apps.forEach((id, app) -> {
            assertEquals(app(id.getId(), 3000).getProto(), app.getProto());
            assertEquals(Set.of(attemptId(id.getId())), app.attempts.keySet());
            assertEquals(largeAttempt(id.getId()).getProto(), app.getAttempt(attemptId(id.getId())).getProto());
        });
    }

    @Test
    public void tokensLoadAsHadoopsOwnReaderGivesThem() throws Exception {
        RMDelegationTokenIdentifier plain = new RMDelegationTokenIdentifier(new Text("ann"), new Text("yarn"), null);
        plain.setSequenceNumber(1);
        ByteArrayOutputStream legacy = new ByteArrayOutputStream();
        plain.writeInOldFormat(new DataOutputStream(legacy));
        new DataOutputStream(legacy).writeLong(7);

        List<byte[]> forms = new ArrayList<>(List.of(legacy.toByteArray()));
        for (YARNDelegationTokenIdentifierProto id : variantsOf(plain.getProto())) {
            forms.add(tokenRecord(id));
        }
        TokenReader reader = new TokenReader();
        for (byte[] stored : forms) {
            RMDelegationTokenIdentifierData expected = RMStateStoreUtils.readRMDelegationTokenIdentifierData(
                new DataInputStream(new ByteArrayInputStream(stored)));
            Map.Entry<RMDelegationTokenIdentifier, Long> token = reader.read(ByteString.copyFrom(stored));
            assertArrayEquals(expected.getTokenIdentifier().getBytes(), token.getKey().getBytes());
            assertEquals(Map.entry(expected.getTokenIdentifier(), 7L), token);
        }
    }

    @Test
    public void aFencedHolderCannotLoad() throws Exception {
        DrivenStore.active(workspace, bobbin.configuration());
        assertTrue(assertThrows(IOException.class, store::loadState).getMessage().contains("(FENCED)"));
    }

    @Test
    public void aDamagedAppIsLeftOutWithAWarning() throws Exception {
        store.updateNow(app(1)).get();
        store.updateNow(app(2, 200)).get();
        store.stop();
        bobbin.server().terminate();
        bobbin.garble(Fixtures.padding(2, 200));
        bobbin.serve();

        RMState state = DrivenStore.active(workspace, bobbin.configuration()).loadState();
        assertEquals(Set.of(appId(1)), state.getApplicationState().keySet());
        String log = Files.readString(Path.of(System.getProperty("log.file")), StandardCharsets.ISO_8859_1);
        assertTrue(log.lines().anyMatch(line -> line.contains("WARN") && line.contains("set aside 1 record")));
    }

    /** Each field is in turn set, absent and empty. One name is not UTF-8, and one field is unknown. */
    private static List<YARNDelegationTokenIdentifierProto> variantsOf(YARNDelegationTokenIdentifierProto id)
            throws IOException {
        YARNDelegationTokenIdentifierProto full =
            id.toBuilder().setRealUser("oozie").setIssueDate(2).setMaxDate(3).setMasterKeyId(4).build();
        List<YARNDelegationTokenIdentifierProto> variants = new ArrayList<>(List.of(id, full,
            full.toBuilder().setOwnerBytes(ByteString.copyFrom(new byte[] {-1})).build(),
            full.toBuilder().mergeFrom(new byte[] {15 << 3, 1}).build()));
        for (FieldDescriptor field : full.getDescriptorForType().getFields()) {
            variants.add(full.toBuilder().clearField(field).build());
            variants.add(full.toBuilder().setField(field, field.getDefaultValue()).build());
        }
        return variants;
    }

    private static byte[] tokenRecord(YARNDelegationTokenIdentifierProto id) {
        return RMDelegationTokenIdentifierDataProto.newBuilder().setTokenIdentifier(id).setRenewDate(7).build()
            .toByteArray();
    }

    private static ApplicationAttemptStateData largeAttempt(int app) {
        ApplicationAttemptStateData attempt = attempt(app);
        attempt.setDiagnostics(("attempt of " + app).repeat(200));
        return attempt;
    }
}
