package bobbin.hadoop;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.security.token.delegation.DelegationKey;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.proto.YarnProtos.ReservationAllocationStateProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.ApplicationStateDataProto;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.AMRMTokenSecretManagerState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationAttemptStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.RMDelegationTokenIdentifierData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.impl.pb.ApplicationStateDataPBImpl;

/** Also keeps what the ResourceManager hands over, a file for each id, as Hadoop's own stores would encode it. */
public final class RecordingStore extends BobbinRMStateStore {
    static final String FOLDER = "test.recording.folder";

    @Override
    protected void storeApplicationStateInternal(ApplicationId id, ApplicationStateData app) throws Exception {
        super.storeApplicationStateInternal(id, recordSnapshot(id, app));
    }

    @Override
    protected void updateApplicationStateInternal(ApplicationId id, ApplicationStateData app) throws Exception {
        super.updateApplicationStateInternal(id, recordSnapshot(id, app));
    }

    @Override
    protected void storeApplicationAttemptStateInternal(ApplicationAttemptId id, ApplicationAttemptStateData attempt)
            throws Exception {
        keep(id, attempt.getProto().toByteArray());
        super.storeApplicationAttemptStateInternal(id, attempt);
    }

    @Override
    protected void updateApplicationAttemptStateInternal(ApplicationAttemptId id, ApplicationAttemptStateData attempt)
            throws Exception {
        keep(id, attempt.getProto().toByteArray());
        super.updateApplicationAttemptStateInternal(id, attempt);
    }

    @Override
    protected void storeRMDelegationTokenState(RMDelegationTokenIdentifier token, Long renewDate) throws Exception {
        keepToken(token, renewDate);
        keep("token-sequence", ByteBuffer.allocate(Integer.BYTES).putInt(token.getSequenceNumber()).array());
        super.storeRMDelegationTokenState(token, renewDate);
    }

    @Override
    protected void updateRMDelegationTokenState(RMDelegationTokenIdentifier token, Long renewDate) throws Exception {
        keepToken(token, renewDate);
        super.updateRMDelegationTokenState(token, renewDate);
    }

    @Override
    protected void storeRMDTMasterKeyState(DelegationKey key) throws Exception {
        DataOutputBuffer bytes = new DataOutputBuffer();
        key.write(bytes);
        keep(DELEGATION_KEY_PREFIX + key.getKeyId(), Arrays.copyOf(bytes.getData(), bytes.getLength()));
        super.storeRMDTMasterKeyState(key);
    }

    @Override
    protected void storeOrUpdateAMRMTokenSecretManagerState(AMRMTokenSecretManagerState keys, boolean isUpdate)
            throws Exception {
        keep("amrm-keys", keys.getProto().toByteArray());
        super.storeOrUpdateAMRMTokenSecretManagerState(keys, isUpdate);
    }

    @Override
    protected void storeReservationState(ReservationAllocationStateProto reservation, String plan, String id)
            throws Exception {
        keep(id, reservation.toByteArray());
        super.storeReservationState(reservation, plan, id);
    }

    @Override
    protected void storeProxyCACertState(X509Certificate certificate, PrivateKey key) throws Exception {
        keep("proxy-certificate", certificate.getEncoded());
        keep("proxy-key", key.getEncoded());
        super.storeProxyCACertState(certificate, key);
    }

    /** The ResourceManager may change a live app between two looks at it. */
    private ApplicationStateData recordSnapshot(ApplicationId id, ApplicationStateData app) throws IOException {
        ApplicationStateDataProto snapshot = app.getProto();
        keep(id, snapshot.toByteArray());
        return new ApplicationStateDataPBImpl(snapshot);
    }

    private void keepToken(RMDelegationTokenIdentifier token, long renewDate) throws IOException {
        keep(DELEGATION_TOKEN_PREFIX + token.getSequenceNumber(),
            new RMDelegationTokenIdentifierData(token, renewDate).toByteArray());
    }

    private void keep(Object id, byte[] value) throws IOException {
        Files.write(Files.createDirectories(Path.of(getConfig().get(FOLDER))).resolve(id.toString()), value);
    }
}
