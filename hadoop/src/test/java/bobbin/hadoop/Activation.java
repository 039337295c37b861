package bobbin.hadoop;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMDTSecretManagerState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreFactory;

/** Takes any store class through the steps of a ResourceManager that becomes active. */
final class Activation {
    private Activation() {
    }

    static <S extends RMStateStore> S start(S store, Configuration conf) {
        store.setResourceManager(new ResourceManager());
        store.init(new YarnConfiguration(conf));
        store.start();
        return store;
    }

    /** All that the configured class hands to the ResourceManager, by name and fit to compare. It raises the epoch. */
    static Map<String, Object> state(Configuration conf) throws Exception {
        try (RMStateStore store = start(RMStateStoreFactory.getStore(conf), conf)) {
            store.checkVersion();
            Map<String, Object> parts = new TreeMap<>(Map.of("epoch", store.getAndIncrementEpoch()));
            RMState state = store.loadState();
            addWork(state, parts);
            addTokens(state.getRMDTSecretManagerState(), parts);
            addKeys(state, parts);
            return parts;
        }
    }

    private static void addWork(RMState state, Map<String, Object> parts) {
        state.getApplicationState().forEach((id, app) -> {
            parts.put(id.toString(), app.getProto());
            app.attempts.forEach((attemptId, attempt) -> parts.put(attemptId.toString(), attempt.getProto()));
        });
        state.getReservationState().forEach((plan, all) -> all.forEach((id, each) -> parts.put(id + " " + plan, each)));
    }

    private static void addTokens(RMDTSecretManagerState state, Map<String, Object> parts) {
        state.getTokenState().forEach((token, renewDate) -> parts.put("token_" + token.getSequenceNumber(),
            Map.entry(ByteBuffer.wrap(token.getBytes()), renewDate)));
        state.getMasterKeyState().forEach(key -> parts.put("key_" + key.getKeyId(), key));
        parts.put("sequence", state.getDTSequenceNumber());
    }

    private static void addKeys(RMState state, Map<String, Object> parts) {
        if (state.getAMRMTokenSecretManagerState() != null) {
            parts.put("amrm", state.getAMRMTokenSecretManagerState().getProto());
        }
        if (state.getProxyCAState().getCaCert() != null) {
            parts.put("proxy",
                Map.entry(state.getProxyCAState().getCaCert(), state.getProxyCAState().getCaPrivateKey()));
        }
    }
}
