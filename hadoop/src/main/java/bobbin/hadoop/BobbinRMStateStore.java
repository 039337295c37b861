package bobbin.hadoop;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.EnumSet;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.token.delegation.DelegationKey;
import org.apache.hadoop.thirdparty.com.google.common.util.concurrent.SettableFuture;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnProtos.ReservationAllocationStateProto;
import org.apache.hadoop.yarn.proto.YarnServerCommonProtos.VersionProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.ApplicationStateDataProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.EpochProto;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.records.Version;
import org.apache.hadoop.yarn.server.records.impl.pb.VersionPBImpl;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreEvent;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateUpdateAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.StoreFencedException;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.StoreLimitException;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.AMRMTokenSecretManagerState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationAttemptStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.RMDelegationTokenIdentifierData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;

/**
 * Keeps a ResourceManager's state in a bobbin server. docs/hadoop.md gives the settings.
 *
 * <p>App and attempt writes from Hadoop's event queue return before they are durable, and a {@link Gate} holds their
 * events until they are. Every other write blocks. All share one {@link Pipeline}, and so one order.
 */
public class BobbinRMStateStore extends RMStateStore {
    private static final String VERSION = "version";
    private static final String EPOCH = "epoch";
    private static final String TOKEN_SEQUENCE = "token-sequence";
    private static final String AMRM_KEYS = "amrm-keys";
    private static final String PROXY_CERTIFICATE = "proxy-certificate";
    private static final String PROXY_KEY = "proxy-key";
    /** Well within the 30 seconds that Hadoop gives a shutdown. */
    private static final long CLOSE_TIMEOUT_MS = 10_000;
    private static final Set<RMAppState> ENDED = EnumSet.of(RMAppState.FINISHED, RMAppState.FAILED, RMAppState.KILLED);

    private final ThreadLocal<Boolean> mayDefer = ThreadLocal.withInitial(() -> false);
    private final Gate gate = new Gate();
    private Servers servers;
    /** Null without election. */
    private Elector elector;
    private Session session;
    /** Null until the store is started. */
    private volatile Pipeline pipeline;
    private volatile boolean closed;

    @Override
    public void setRMDispatcher(Dispatcher dispatcher) {
        gate.leadTo(dispatcher);
    }

    @Override
    protected void initInternal(Configuration conf) throws Exception {
        super.setRMDispatcher(gate);
        servers = new Servers(new Settings(conf));
        elector = Elector.attach(resourceManager, servers);
    }

    /** Claims nothing: Hadoop's maintenance flags start a store too, and must not fence a live ResourceManager. */
    @Override
    protected void startInternal() {
        Session winner = elector == null ? null : elector.takeWinner();
        session = winner == null ? new Session(servers) : winner;
        pipeline = new Pipeline(session, gate::release);
        pipeline.start(this::fail);
        session.onLoss(this::fail);
    }

    @Override
    protected void closeInternal() throws InterruptedException {
        if (pipeline == null) {
            return;
        }
        try {
            pipeline.drain(CLOSE_TIMEOUT_MS);
        } catch (IOException e) {
            LOG.warn("Closing the store, and dropping any writes not yet announced as saved: {}", e.getMessage());
        } finally {
            closed = true;
            pipeline.fail(new IOException("bobbin: the state store is closed"));
            session.close();
        }
    }

    @Override
    protected void handleStoreEvent(RMStateStoreEvent event) {
        mayDefer.set(true);
        try {
            handleUnlessStandby(event);
        } finally {
            mayDefer.set(false);
        }
    }

    @Override
    public void updateApplicationStateSynchronously(ApplicationStateData app, boolean notifyApp,
            SettableFuture<Object> result) {
        if (result != null && Oversized.isOverEvenIfCut(app.getProto())) {
            result.setException(new YarnException("bobbin: the application's record is over the limit of "
                + Write.MAX_RECORD_BYTES + " bytes, so it cannot be changed"));
            return;
        }
        handleUnlessStandby(new RMStateUpdateAppEvent(app, notifyApp, result));
        if (result != null && !result.isDone()) {
            result.setException(new StoreFencedException()); // The update was dropped; its caller would wait for ever.
        }
    }

    @Override
    protected Version getCurrentVersion() {
        return Version.newInstance(1, 0);
    }

    @Override
    protected Version loadVersion() throws Exception {
        ByteString stored = session.get(VERSION);
        return stored == null ? null : new VersionPBImpl(VersionProto.parseFrom(stored));
    }

    @Override
    protected void storeVersion() throws Exception {
        pipeline.complete(new Write().put(VERSION, ((VersionPBImpl) getCurrentVersion()).getProto()));
    }

    /** Two calls are safe: a rival that reads the same epoch in between has fenced the write. */
    @Override
    public synchronized long getAndIncrementEpoch() throws Exception {
        ByteString stored = session.get(EPOCH);
        long epoch = stored == null ? baseEpoch : EpochProto.parseFrom(stored).getEpoch();
        pipeline.complete(new Write().put(EPOCH, EpochProto.newBuilder().setEpoch(nextEpoch(epoch)).build()));
        return epoch;
    }

    @Override
    public RMState loadState() throws Exception {
        awaitEarlierWrites();
        return session.loadAll();
    }

    @Override
    protected void storeApplicationStateInternal(ApplicationId id, ApplicationStateData app) throws Exception {
        Write write = new Write().putNewApp(id.toString(), app.getProto());
        issue(write);
        if (!mayDefer.get() && write.refusal() != null) {
            throw new StoreLimitException(write.refusal().getMessage());
        }
    }

    @Override
    protected void updateApplicationStateInternal(ApplicationId id, ApplicationStateData app) throws Exception {
        String name = id.toString();
        ApplicationStateDataProto record = Oversized.fit(name, app.getProto());
        if (ENDED.contains(app.getState())) {
            issue(new Write().putEndedApp(name, record));
        } else if (Oversized.isOver(record)) {
            LOG.warn("{} has grown over the limit of {} bytes; keeping its earlier record", id, Write.MAX_RECORD_BYTES);
            issue(new Write());
        } else {
            issue(new Write().put(name, record));
        }
    }

    @Override
    protected void removeApplicationStateInternal(ApplicationStateData app) throws Exception {
        issue(new Write().remove(app.getApplicationSubmissionContext().getApplicationId().toString()));
    }

    @Override
    protected void storeApplicationAttemptStateInternal(ApplicationAttemptId id, ApplicationAttemptStateData attempt)
            throws Exception {
        issue(putAttempt(id.toString(), attempt));
    }

    @Override
    protected void updateApplicationAttemptStateInternal(ApplicationAttemptId id, ApplicationAttemptStateData attempt)
            throws Exception {
        issue(putAttempt(id.toString(), attempt));
    }

    @Override
    protected void removeApplicationAttemptInternal(ApplicationAttemptId id) throws Exception {
        issue(new Write().remove(id.toString()));
    }

    @Override
    protected void storeRMDelegationTokenState(RMDelegationTokenIdentifier token, Long renewDate) throws Exception {
        byte[] sequence = ByteBuffer.allocate(Integer.BYTES).putInt(token.getSequenceNumber()).array();
        pipeline.complete(putToken(token, renewDate).put(TOKEN_SEQUENCE, sequence));
    }

    @Override
    protected void updateRMDelegationTokenState(RMDelegationTokenIdentifier token, Long renewDate) throws Exception {
        pipeline.complete(putToken(token, renewDate));
    }

    @Override
    protected void removeRMDelegationTokenState(RMDelegationTokenIdentifier token) throws Exception {
        pipeline.complete(new Write().remove(idOf(token)));
    }

    @Override
    protected void storeRMDTMasterKeyState(DelegationKey key) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        key.write(new DataOutputStream(bytes));
        pipeline.complete(new Write().put(idOf(key), bytes.toByteArray()));
    }

    @Override
    protected void removeRMDTMasterKeyState(DelegationKey key) throws Exception {
        pipeline.complete(new Write().remove(idOf(key)));
    }

    @Override
    protected void storeOrUpdateAMRMTokenSecretManagerState(AMRMTokenSecretManagerState keys, boolean isUpdate)
            throws Exception {
        pipeline.complete(new Write().put(AMRM_KEYS, keys.getProto()));
    }

    @Override
    protected void storeReservationState(ReservationAllocationStateProto reservation, String plan, String id)
            throws Exception {
        pipeline.complete(new Write().putReservation(plan, id, Oversized.fit(id, reservation)));
    }

    @Override
    protected void removeReservationState(String plan, String id) throws Exception {
        pipeline.complete(new Write().removeReservation(plan, id));
    }

    @Override
    protected void storeProxyCACertState(X509Certificate certificate, PrivateKey key) throws Exception {
        pipeline.complete(
            new Write().put(PROXY_CERTIFICATE, certificate.getEncoded()).put(PROXY_KEY, key.getEncoded()));
    }

    /** For {@code yarn resourcemanager -format-state-store}. */
    @Override
    public void deleteStore() throws Exception {
        awaitEarlierWrites();
        session.writeWithoutClaiming(new Write().removeAll().changes);
    }

    /** For {@code yarn resourcemanager -remove-application-from-state-store}. */
    @Override
    public void removeApplication(ApplicationId id) throws Exception {
        awaitEarlierWrites();
        session.writeWithoutClaiming(new Write().remove(id.toString()).changes);
    }

    /** A thread left over from an active spell can reach the standby's new store object, and must not claim by it. */
    private void handleUnlessStandby(RMStateStoreEvent event) {
        if (pipeline == null) {
            LOG.warn("Dropping {}: this ResourceManager is not active", event.getType());
        } else {
            super.handleStoreEvent(event);
        }
    }

    private void issue(Write write) throws IOException, InterruptedException {
        gate.expectEventFor(write);
        if (mayDefer.get()) {
            pipeline.submit(write);
        } else {
            pipeline.complete(write);
        }
    }

    private void awaitEarlierWrites() throws IOException, InterruptedException {
        pipeline.drain(Long.MAX_VALUE); // The deadline bounds each batch.
    }

    /** Waiters go first: one of them may hold the lock that Hadoop takes to report a failure. */
    private void fail(Exception cause) {
        pipeline.fail(cause);
        if (!closed) {
            notifyStoreOperationFailed(cause);
        }
    }

    private static Write putAttempt(String id, ApplicationAttemptStateData attempt) throws StoreLimitException {
        return new Write().put(id, Oversized.fit(id, attempt.getProto()));
    }

    private static Write putToken(RMDelegationTokenIdentifier token, long renewDate) throws IOException {
        return new Write().putToken(idOf(token), new RMDelegationTokenIdentifierData(token, renewDate).toByteArray());
    }

    private static String idOf(RMDelegationTokenIdentifier token) {
        return DELEGATION_TOKEN_PREFIX + token.getSequenceNumber();
    }

    private static String idOf(DelegationKey key) {
        return DELEGATION_KEY_PREFIX + key.getKeyId();
    }
}
