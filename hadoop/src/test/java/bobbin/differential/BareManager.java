package bobbin.differential;

import java.io.File;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeysPublic;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEventType;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.ApplicationMasterLauncher;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.apache.hadoop.yarn.webapp.WebApp;

/**
 * A real ResourceManager of which at most the web app and the store are started, so nothing in it expires. Its
 * services are called directly, and its events wait in {@link #events}. Hadoop's static state allows one at a time.
 */
public class BareManager extends ResourceManager {
    public final Events events = new Events();
    private final Path directory;
    private final ClassLoader files = new SiteFiles();

    /** Hadoop finds its configuration on the class path, where its test jar has put files of its own. */
    private final class SiteFiles extends ClassLoader {
        @Override
        public URL getResource(String name) {
            File file = directory.resolve(name).toFile();
            try {
                return file.exists() ? file.toURI().toURL() : super.getResource(name);
            } catch (MalformedURLException e) {
                throw new AssertionError(e);
            }
        }
    }

    private static final class InstantStore extends NullRMStateStore {
        @Override
        @SuppressWarnings("rawtypes") // Hadoop's method is raw.
        protected EventHandler getRMStateStoreEventHandler() {
            return rmStateStoreEventHandler;
        }
    }

    public BareManager(Path directory) {
        this.directory = directory;
    }

    public void open() {
        Configuration conf = readSite();
        QueueMetrics.clearQueueMetrics();
        ResourceUtils.resetResourceTypes(conf);
        Groups.getUserToGroupsMappingServiceWithLoadedConfiguration(conf);
        setClusterTimeStamp(Id.CLUSTER_TIMESTAMP);
        init(conf);
        if (storesForReal(conf)) {
            rmContext.getStateStore().start();
        } else {
            InstantStore store = new InstantStore();
            store.init(conf);
            setRMStateStore(store);
        }
        rmContext.getAMRMTokenSecretManager().start();
        rmContext.getContainerTokenSecretManager().rollMasterKey();
        rmContext.getNMTokenSecretManager().rollMasterKey();
    }

    protected boolean storesForReal(Configuration conf) {
        return conf.getBoolean(YarnConfiguration.RECOVERY_ENABLED, false);
    }

    public CapacityScheduler capacityScheduler() {
        return (CapacityScheduler) scheduler;
    }

    /** Once it has been started. */
    int webPort() throws ReflectiveOperationException {
        return ((WebApp) MethodUtils.invokeMethod(this, true, "getWebapp")).port();
    }

    /** As `yarn rmadmin -refreshQueues`. */
    void refreshQueues() throws IOException {
        scheduler.reinitialize(readSite(), rmContext);
    }

    @Override
    protected void serviceStart() throws ReflectiveOperationException {
        startWepApp();
        MethodUtils.invokeMethod(rmContext, true, "setHAServiceState", HAServiceState.ACTIVE);
    }

    @Override
    protected void serviceStop() throws Exception {
        activeServices.stop();
        super.serviceStop();
    }

    @Override
    protected Dispatcher createDispatcher() {
        return events;
    }

    @Override
    protected EventHandler<SchedulerEvent> createSchedulerEventDispatcher() {
        return event -> scheduler.handle(event);
    }

    /** Every launch succeeds at once. */
    @Override
    protected ApplicationMasterLauncher createAMLauncher() {
        return new ApplicationMasterLauncher(rmContext) {
            @Override
            public void handle(AMLauncherEvent event) {
                if (event.getType() == AMLauncherEventType.LAUNCH) {
                    events.getEventHandler().handle(new RMAppAttemptEvent(event.getAppAttempt().getAppAttemptId(),
                        RMAppAttemptEventType.LAUNCHED, System.currentTimeMillis()));
                }
            }
        };
    }

    private Configuration readSite() {
        Configuration conf = new YarnConfiguration(new Configuration(false));
        conf.setClassLoader(files);
        List.of("core-site.xml", "yarn-site.xml", "resource-types.xml").forEach(conf::addResource);
        conf.set(CommonConfigurationKeysPublic.NET_TOPOLOGY_NODE_SWITCH_MAPPING_IMPL_KEY, Racks.class.getName());
        conf.set(YarnConfiguration.RM_HOSTNAME, "127.0.0.1");
        conf.set(YarnConfiguration.RM_WEBAPP_ADDRESS, "127.0.0.1:0");
        return conf;
    }
}
