package bobbin.hadoop;

import static bobbin.hadoop.Fixtures.MIB;
import static bobbin.hadoop.Fixtures.app;
import static bobbin.hadoop.Fixtures.appId;
import static bobbin.hadoop.Fixtures.attempt;
import static bobbin.hadoop.Fixtures.attemptId;
import static bobbin.hadoop.Fixtures.token;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType.APP_NEW_SAVED;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType.APP_SAVE_FAILED;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType.APP_UPDATE_SAVED;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType.ATTEMPT_NEW_SAVED;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType.ATTEMPT_UPDATE_SAVED;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.impl.pb.PriorityPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos.PriorityProto;
import org.apache.hadoop.yarn.proto.YarnProtos.ReservationAllocationStateProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.ApplicationStateDataProto;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.StoreLimitException;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationAttemptStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.impl.pb.ApplicationStateDataPBImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.junit.Rule;
import org.junit.Test;

/** No application's size, and no lack of room, stops the ResourceManager. */
public class LimitsTest {
    private static final String RESERVATION = "reservation_1700000000000_0001";

    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;
    private Relay relay;
    private DrivenStore store;

    @Test
    public void anOversizedNewAppFailsAlone() throws Exception {
        connect();
        store.queueNew(app(1, Write.MAX_NEW_APP_BYTES));
        assertTrue(store.expect(APP_SAVE_FAILED, 1).contains("over the limit"));
        store.queueNew(app(2, Write.MAX_NEW_APP_BYTES - 100));
        store.queueNew(app(3));
        store.expect(APP_NEW_SAVED, 2);
        store.expect(APP_NEW_SAVED, 3);
        assertEquals(List.of(appId(2), appId(3)), List.copyOf(store.loadState().getApplicationState().keySet()));
    }

    @Test
    public void anUpdateOfExactlyTheLimitIsStoredWhole() throws Exception {
        connect();
        int overhead = app(1, 30 * MIB).getProto().getSerializedSize() - 30 * MIB;
        ApplicationStateData app = app(1, Write.MAX_RECORD_BYTES - overhead);
        assertEquals(Write.MAX_RECORD_BYTES, app.getProto().getSerializedSize());
        store.updateNow(app).get();
        assertArrayEquals(app.getProto().toByteArray(), loaded(1).getProto().toByteArray());
    }

    @Test
    public void anOversizedAppUpdateIsSavedWithItsDiagnosticsCut() throws Exception {
        connect();
        ApplicationStateData app = app(1);
        app.setState(RMAppState.FAILED);
        app.setDiagnostics("x" + "\uD83E\uDDF5".repeat(9 * MIB));
        store.updateApplicationState(app);
        store.expect(APP_UPDATE_SAVED, 1);
        assertEquals(RMAppState.FAILED, loaded(1).getState());
        assertEquals("x" + "\uD83E\uDDF5".repeat(32_767) + Oversized.MARK, loaded(1).getDiagnostics());
    }

    @Test
    public void diagnosticsAreCutFurtherWhereLittleRoomIsLeft() throws Exception {
        connect();
        ApplicationStateData app = app(1, Write.MAX_RECORD_BYTES - 1000);
        app.setDiagnostics("\u20AC".repeat(1000));
        store.updateNow(app).get();
        String diagnostics = loaded(1).getDiagnostics();
        assertTrue(diagnostics, diagnostics.startsWith("\u20AC".repeat(200)) && diagnostics.endsWith(Oversized.MARK));
    }

    @Test
    public void anOversizedAttemptUpdateIsSavedCut() throws Exception {
        connect();
        store.updateNow(app(1)).get();
        ApplicationAttemptStateData attempt = attempt(1);
        attempt.setFinalTrackingUrl("http://localhost/job");
        attempt.setDiagnostics("y".repeat(33 * MIB));
        ApplicationAttemptStateData saved = saveAndLoad(attempt);
        assertEquals("y".repeat(65_536) + Oversized.MARK, saved.getDiagnostics());
        assertEquals("http://localhost/job", saved.getFinalTrackingUrl());

        attempt.setFinalTrackingUrl("z".repeat(33 * MIB));
        attempt.setDiagnostics("short");
        saved = saveAndLoad(attempt);
        assertEquals("short" + Oversized.MARK, saved.getDiagnostics());
        assertEquals("N/A", saved.getFinalTrackingUrl());
    }

    /** Hadoop saves the end of an app that is killed or rejected before it was ever stored. */
    @Test
    public void anAppThatCouldNeverBeStoredEndsAlone() throws Exception {
        connect();
        ApplicationStateData oversized = app(1);
        oversized.getApplicationSubmissionContext().setApplicationName("n".repeat(33 * MIB));
        ApplicationStateData malformed = app(2);
        byte[] unknownGroup = {0x7b, 0x7c};
        malformed.getApplicationSubmissionContext()
            .setPriority(new PriorityPBImpl(PriorityProto.parseFrom(unknownGroup)));
        int number = 0;
        for (ApplicationStateData app : List.of(oversized, malformed)) {
            number++;
            store.queueNew(app);
            store.expect(APP_SAVE_FAILED, number);
            app.setState(RMAppState.KILLED);
            store.updateApplicationState(app);
            store.expect(APP_UPDATE_SAVED, number);
        }
        store.queueNew(app(3));
        store.expect(APP_NEW_SAVED, 3);
        assertEquals(List.of(appId(3).toString()), bobbin.ids("apps"));
    }

    @Test
    public void anAppWhoseEndCannotBeStoredIsNotRecoveredAsLive() throws Exception {
        connect();
        ApplicationStateData app = app(1);
        store.updateNow(app).get();
        app.getApplicationSubmissionContext().setApplicationName("n".repeat(33 * MIB));
        app.setState(RMAppState.FINISHED);
        store.updateApplicationState(app);
        store.expect(APP_UPDATE_SAVED, 1);
        assertEquals(List.of(), bobbin.ids("apps"));
    }

    /** Hadoop decodes the environment to launch the master, and each byte that is not UTF-8 then becomes three. */
    @Test
    public void aLiveAppThatOutgrowsTheLimitKeepsItsEarlierRecord() throws Exception {
        connect();
        byte[] notText = new byte[11 * MIB];
        Arrays.fill(notText, (byte) 0xff);
        ApplicationStateDataProto.Builder submitted = app(1).getProto().toBuilder();
        submitted.getApplicationSubmissionContextBuilder().getAmContainerSpecBuilder().addEnvironmentBuilder()
            .setKey("NAME").setValueBytes(ByteString.copyFrom(notText));
        ApplicationStateData app = new ApplicationStateDataPBImpl(submitted.build());
        store.queueNew(app);
        store.expect(APP_NEW_SAVED, 1);

        assertEquals(1, app.getApplicationSubmissionContext().getAMContainerSpec().getEnvironment().size());
        store.updateApplicationState(app, false);
        store.awaitIssued(2);
        ExecutionException refused = assertThrows(ExecutionException.class, () -> store.updateNow(app).get());
        assertTrue(refused.getMessage(), refused.getMessage().contains("over the limit"));
        store.queueNew(app(2));
        store.expect(APP_NEW_SAVED, 2);
        assertArrayEquals(submitted.build().toByteArray(), bobbin.raw(appId(1)));
    }

    /** A user may submit under any id, not only one that the ResourceManager gave out. */
    @Test
    public void anyIdIsStoredAndRemoved() throws Exception {
        connect();
        for (long time : new long[] {Long.MIN_VALUE, -1, 0, Long.MAX_VALUE}) {
            for (int number : new int[] {Integer.MIN_VALUE, -5, 0, Integer.MAX_VALUE}) {
                ApplicationId id = ApplicationId.newInstance(time, number);
                ApplicationStateData app = app(1);
                app.getApplicationSubmissionContext().setApplicationId(id);
                store.storeApplicationStateInternal(id, app);
                ApplicationAttemptStateData attempt = attempt(1);
                attempt.setAttemptId(ApplicationAttemptId.newInstance(id, 1));
                store.storeApplicationAttemptStateInternal(attempt.getAttemptId(), attempt);
                store.storeReservationState(ReservationAllocationStateProto.getDefaultInstance(), "plan",
                    ReservationId.newInstance(time, number).toString());
                assertEquals(1, store.loadState().getApplicationState().get(id).getAttemptCount());
                store.removeApplicationStateInternal(app);
            }
        }
        assertEquals(List.of(), bobbin.ids("apps"));
        assertEquals(16, store.loadState().getReservationState().get("plan").size());
    }

    @Test
    public void anOversizedReservationIsCutAndAnOversizedTokenIsLeftOut() throws Exception {
        connect();
        String huge = "x".repeat(Write.MAX_RECORD_BYTES);
        ReservationAllocationStateProto.Builder reservation = ReservationAllocationStateProto.newBuilder();
        reservation.setEndTime(9).getReservationDefinitionBuilder().setReservationName(huge);
        store.storeNewReservation(reservation.build(), "plan", RESERVATION);
        RMDelegationTokenIdentifier token = token(5);
        token.setRealUser(new Text(huge));
        store.storeRMDelegationToken(token, 0L);
        store.queueNew(app(1));
        store.expect(APP_NEW_SAVED, 1);

        RMState state = store.loadState();
        ReservationAllocationStateProto stored = state.getReservationState().get("plan").values().iterator().next();
        assertTrue(stored.getReservationDefinition().getReservationName().endsWith("x" + Oversized.MARK));
        assertEquals(9, stored.getEndTime());
        assertEquals(List.of(), bobbin.ids("tokens"));
        assertEquals(5, state.getRMDTSecretManagerState().getDTSequenceNumber());
    }

    @Test
    public void aFullStoreRefusesNewAppsAndNothingElse() throws Exception {
        connectToFullStore();
        store.queueNew(app(2));
        assertTrue(store.expect(APP_SAVE_FAILED, 2).contains("(FULL)"));
        assertThrows(StoreLimitException.class, () -> store.storeApplicationStateInternal(appId(2), app(2)));

        store.storeNewReservation(ReservationAllocationStateProto.getDefaultInstance(), "plan", RESERVATION);
        store.storeRMDelegationToken(token(1), 0L);
        store.queueNew(attempt(1));
        store.expect(ATTEMPT_NEW_SAVED, 1);
        assertEquals(List.of(RESERVATION), bobbin.ids("reservations"));
        assertEquals(1, bobbin.ids("tokens").size());

        store.queueRemoval(app(1));
        store.queueNew(app(3));
        store.expect(APP_NEW_SAVED, 3);
    }

    @Test
    public void oneRefusedAppInABatchCostsFewRequestsAndNoOtherWrite() throws Exception {
        connectToFullStore();
        relay.delayWrites();
        store.queueNew(attempt(1));
        relay.awaitDelayedWrite();
        for (int number = 2; number < 258; number++) {
            if (number == 100) {
                store.queueNew(app(number));
            } else {
                store.updateApplicationState(app(number));
            }
        }
        store.awaitIssued(257);
        relay.answers().clear();
        relay.letWritesPass();

        store.expect(ATTEMPT_NEW_SAVED, 1);
        for (int number = 2; number < 258; number++) {
            store.expect(number == 100 ? APP_SAVE_FAILED : APP_UPDATE_SAVED, number);
        }
        assertEquals(256, bobbin.ids("apps").size());
        assertEquals("the attempt, the batch, and both halves at 8 levels", 18, relay.answers().size());
    }

    @Test
    public void aMalformedNewAppFailsAloneButAMalformedUpdateIsFatal() throws Exception {
        connect();
        assertThrows(StoreLimitException.class, () -> store.storeApplicationStateInternal(appId(1), app(2)));
        store.queueNew(app(3));
        store.expect(APP_NEW_SAVED, 3);

        store.storeNewReservation(ReservationAllocationStateProto.getDefaultInstance(), "plan", "not an id");
        store.expectFatal(Refusal.Code.MALFORMED);
    }

    private void connect(String... options) throws Exception {
        bobbin = new Bobbin(workspace).serve(options);
        relay = workspace.own(new Relay(bobbin));
        Configuration conf = bobbin.configuration();
        conf.set(Settings.URL, relay.url());
        store = DrivenStore.active(workspace, conf);
    }

    private void connectToFullStore() throws Exception {
        connect("--quota", "1M");
        store.updateNow(app(1, 2 * MIB)).get();
    }

    private ApplicationStateData loaded(int number) throws Exception {
        return store.loadState().getApplicationState().get(appId(number));
    }

    private ApplicationAttemptStateData saveAndLoad(ApplicationAttemptStateData attempt) throws Exception {
        store.updateApplicationAttemptState(attempt);
        store.expect(ATTEMPT_UPDATE_SAVED, 1);
        return loaded(1).getAttempt(attemptId(1));
    }
}
