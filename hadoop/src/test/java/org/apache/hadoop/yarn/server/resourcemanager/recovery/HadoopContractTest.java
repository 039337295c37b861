package org.apache.hadoop.yarn.server.resourcemanager.recovery;

import bobbin.hadoop.Bobbin;
import bobbin.hadoop.BobbinRMStateStore;
import bobbin.hadoop.Workspace;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.records.Version;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Hadoop's own eleven checks of a state store. They can only be reached from Hadoop's package. */
public class HadoopContractTest extends RMStateStoreTestBase {
    /** Can be made to store another release's version, which no one but the holder may write. */
    private static final class VersionedStore extends BobbinRMStateStore {
        private Version pretended;

        @Override
        protected Version getCurrentVersion() {
            return pretended == null ? super.getCurrentVersion() : pretended;
        }

        void store(Version version) throws Exception {
            pretended = version;
            storeVersion();
            pretended = null;
        }
    }

    private final class Helper implements RMStateStoreHelper {
        private VersionedStore store;

        @Override
        public RMStateStore getRMStateStore() {
            Configuration conf = bobbin.configuration();
            conf.setLong(YarnConfiguration.RM_EPOCH, epoch);
            conf.setLong(YarnConfiguration.RM_EPOCH_RANGE, getEpochRange());
            store = workspace.own(new VersionedStore());
            store.init(conf);
            store.start();
            return store;
        }

        @Override
        public boolean isFinalStateValid() throws Exception {
            return bobbin.ids("apps").size() == 2 && bobbin.ids("attempts").size() == 3;
        }

        @Override
        public void writeVersion(Version version) throws Exception {
            store.store(version);
        }

        @Override
        public Version getCurrentVersion() {
            return store.getCurrentVersion();
        }

        @Override
        public boolean appExists(RMApp app) throws Exception {
            return bobbin.ids("apps").contains(app.getApplicationId().toString());
        }

        @Override
        public boolean attemptExists(RMAppAttempt attempt) throws Exception {
            return bobbin.ids("attempts").contains(attempt.getAppAttemptId().toString());
        }
    }

    @Rule
    public final Workspace workspace = new Workspace();
    private final Helper helper = new Helper();
    private Bobbin bobbin;

    @Before
    public void serve() throws Exception {
        bobbin = new Bobbin(workspace).serve();
    }

    @Test
    public void appsAndAttempts() throws Exception {
        testRMAppStateStore(helper);
    }

    @Test
    public void delegationTokens() throws Exception {
        testRMDTSecretManagerStateStore(helper);
    }

    @Test
    public void version() throws Exception {
        testCheckVersion(helper);
    }

    @Test
    public void epoch() throws Exception {
        testEpoch(helper);
    }

    @Test
    public void appDeletion() throws Exception {
        testAppDeletion(helper);
    }

    @Test
    public void deleteStore() throws Exception {
        testDeleteStore(helper);
    }

    @Test
    public void removeApplication() throws Exception {
        testRemoveApplication(helper);
    }

    @Test
    public void removeAttempt() throws Exception {
        testRemoveAttempt(helper);
    }

    @Test
    public void amrmKeys() throws Exception {
        testAMRMTokenSecretManagerStateStore(helper);
    }

    @Test
    public void reservations() throws Exception {
        testReservationStateStore(helper);
    }

    @Test
    public void proxyAuthority() throws Exception {
        testProxyCA(helper);
    }
}
