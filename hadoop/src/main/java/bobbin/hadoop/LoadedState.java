package bobbin.hadoop;

import java.io.DataInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.hadoop.security.token.delegation.DelegationKey;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationIdPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos.ReservationAllocationStateProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.AMRMTokenSecretManagerStateProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.ApplicationAttemptStateDataProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.ApplicationStateDataProto;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.AMRMTokenSecretManagerState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationAttemptStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.impl.pb.AMRMTokenSecretManagerStatePBImpl;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.impl.pb.ApplicationAttemptStateDataPBImpl;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.impl.pb.ApplicationStateDataPBImpl;

/** Stored records as Hadoop's objects. It overrides getters where Hadoop offers no setter outside its package. */
final class LoadedState extends RMStateStore.RMState {
    /** Recovery goes through the apps in id order. They arrive in it, so a tree would sort them for nothing. */
    private final Map<ApplicationId, ApplicationStateData> apps = new LinkedHashMap<>();
    private final RMStateStore.RMDTSecretManagerState tokens = new RMStateStore.RMDTSecretManagerState() {
        @Override
        public int getDTSequenceNumber() {
            return tokenSequence;
        }
    };
    private final TokenReader tokenReader = new TokenReader();
    private int tokenSequence;
    private AMRMTokenSecretManagerState amrmKeys;

    @Override
    public Map<ApplicationId, ApplicationStateData> getApplicationState() {
        return apps;
    }

    @Override
    public RMStateStore.RMDTSecretManagerState getRMDTSecretManagerState() {
        return tokens;
    }

    @Override
    public AMRMTokenSecretManagerState getAMRMTokenSecretManagerState() {
        return amrmKeys;
    }

    /**
     * Any thread may parse. The result files the record here, and must run on one thread, in the store's order.
     * Fields are copied out of the page: Hadoop rewinds the buffer of a byte field, so a view would read as its page.
     */
    Runnable parse(Reply.Record record) throws IOException, GeneralSecurityException {
        ByteString value = record.value;
        switch (record.kind) {
            case APP: return parseApp(value);
            case ATTEMPT: return parseAttempt(value);
            case RESERVATION: return parseReservation(record);
            case TOKEN: return parseToken(value);
            case TOKEN_KEY: return parseTokenKey(value);
            case TOKEN_SEQUENCE: return parseTokenSequence(value);
            case AMRM_KEYS: return parseAmrmKeys(value);
            case PROXY_CERTIFICATE: return parseProxyCertificate(value);
            case PROXY_KEY: return parseProxyKey(value);
            default: return () -> { }; // The epoch and the version are no part of RMState.
        }
    }

    private Runnable parseApp(ByteString value) throws IOException {
        ApplicationStateDataProto proto = ApplicationStateDataProto.parseFrom(value);
        ApplicationId id = new ApplicationIdPBImpl(proto.getApplicationSubmissionContext().getApplicationId());
        ApplicationStateData app = new ApplicationStateDataPBImpl(proto);
        return () -> apps.put(id, app);
    }

    private Runnable parseAttempt(ByteString value) throws IOException {
        ApplicationAttemptStateData attempt =
            new ApplicationAttemptStateDataPBImpl(ApplicationAttemptStateDataProto.parseFrom(value));
        ApplicationAttemptId id = attempt.getAttemptId();
        return () -> apps.get(id.getApplicationId()).attempts.put(id, attempt);
    }

    private Runnable parseReservation(Reply.Record record) throws IOException {
        String plan = record.plan.toStringUtf8();
        ReservationId id = ReservationId.parseReservationId(record.id.toStringUtf8());
        ReservationAllocationStateProto reservation = ReservationAllocationStateProto.parseFrom(record.value);
        return () -> getReservationState().computeIfAbsent(plan, name -> new HashMap<>()).put(id, reservation);
    }

    private Runnable parseToken(ByteString value) throws IOException {
        Map.Entry<RMDelegationTokenIdentifier, Long> token = tokenReader.read(value);
        return () -> tokens.getTokenState().put(token.getKey(), token.getValue());
    }

    private Runnable parseTokenKey(ByteString value) throws IOException {
        DelegationKey key = new DelegationKey();
        key.readFields(stream(value));
        return () -> tokens.getMasterKeyState().add(key);
    }

    private Runnable parseTokenSequence(ByteString value) throws IOException {
        int sequence = stream(value).readInt();
        return () -> tokenSequence = sequence;
    }

    private Runnable parseAmrmKeys(ByteString value) throws IOException {
        AMRMTokenSecretManagerStateProto keys = AMRMTokenSecretManagerStateProto.parseFrom(value);
        return () -> amrmKeys = new AMRMTokenSecretManagerStatePBImpl(keys);
    }

    private Runnable parseProxyCertificate(ByteString value) throws GeneralSecurityException {
        RMStateStore.ProxyCAState parsed = new RMStateStore.ProxyCAState();
        parsed.setCaCert(value.toByteArray());
        return () -> getProxyCAState().setCaCert(parsed.getCaCert());
    }

    private Runnable parseProxyKey(ByteString value) throws GeneralSecurityException {
        RMStateStore.ProxyCAState parsed = new RMStateStore.ProxyCAState();
        parsed.setCaPrivateKey(value.toByteArray());
        return () -> getProxyCAState().setCaPrivateKey(parsed.getCaPrivateKey());
    }

    private static DataInputStream stream(ByteString value) {
        return new DataInputStream(value.newInput());
    }
}
