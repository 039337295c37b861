package bobbin.hadoop;

import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.service.AbstractService;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.server.resourcemanager.AdminService;
import org.apache.hadoop.yarn.server.resourcemanager.EmbeddedElector;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMStateStoreState;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a standby ResourceManager active once the store's holder is gone, as an operator would. It wins by a
 * conditional claim, which the store then takes over.
 *
 * <p>Each active spell and each failed activation uses up a store object. The elector outlives them in the place that
 * the ResourceManager keeps for Hadoop's own.
 */
final class Elector extends AbstractService implements EmbeddedElector {
    private interface Transition {
        void run() throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Elector.class);
    private static final StateChangeRequestInfo BY_USER = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);
    /** Bounds how late a release is noticed; a lapse is awaited exactly. Each poll costs a cluster a flush. */
    private static final long POLL_MS = 250;
    /** After an active spell or a failure, the other ResourceManagers get the first try. */
    private static final long STAND_BACK_MS = 3000;
    private static final long STEP_DOWN_GRACE_MS = 2000;

    private final ResourceManager manager;
    /** The one who logged in, whom the admin ACL always admits. */
    private final UserGroupInformation daemonUser = UserGroupInformation.getCurrentUser();
    private final Thread thread = Threads.daemon("elector", this::run);
    private final AtomicReference<Session> candidate = new AtomicReference<>();
    /** Those of the latest store object. */
    private volatile Servers servers;

    private Elector(ResourceManager manager) throws IOException {
        super("bobbin elector");
        this.manager = manager;
    }

    /** Each new store object calls this. Returns null without election, and under Hadoop's maintenance flags. */
    static Elector attach(ResourceManager manager, Servers servers) throws IOException {
        if (manager == null || manager.getRMContext() == null) {
            return null;
        }
        if (servers.settings.elects && manager.getRMContext().getLeaderElectorService() == null) {
            new Elector(manager).install();
        }
        if (!(manager.getRMContext().getLeaderElectorService() instanceof Elector)) {
            return null;
        }
        Elector elector = (Elector) manager.getRMContext().getLeaderElectorService();
        elector.servers = servers;
        return elector;
    }

    /** The session that won the election, now the caller's to close. Null in an operator's activation. */
    Session takeWinner() {
        return Thread.currentThread() == thread ? candidate.getAndSet(null) : null;
    }

    /** The elector's thread sees for itself that the ResourceManager is a standby again. */
    @Override
    public void rejoinElection() {
    }

    /** For the ResourceManager's web page. */
    @Override
    public String getZookeeperConnectionState() {
        return "Not used: bobbin elects, at " + servers;
    }

    @Override
    protected void serviceStart() {
        thread.start();
    }

    @Override
    protected void serviceStop() {
        thread.interrupt();
    }

    private void install() {
        init(manager.getConfig());
        manager.getRMContext().setLeaderElectorService(this);
        manager.registerServiceListener(this::follow);
    }

    /** A service calls itself started from the moment it begins to start, but tells its listeners when it has done. */
    private void follow(Service changed) {
        if (changed.isInState(STATE.STARTED)) {
            start();
        } else if (changed.isInState(STATE.STOPPED)) {
            stop();
        }
    }

    private void run() {
        try {
            while (manager.isInState(STATE.STARTED)) {
                takeTurn();
                Thread.sleep(STAND_BACK_MS);
            }
        } catch (InterruptedException e) {
            LOG.debug("Leaving the election");
        }
    }

    /** From standby to active, by election or by hand, and back. */
    private void takeTurn() throws InterruptedException {
        try {
            campaign();
            while (is(HAServiceState.ACTIVE)) {
                stepDownIfFenced();
                Thread.sleep(POLL_MS);
            }
        } catch (IOException | RuntimeException e) {
            if (manager.isInState(STATE.STARTED)) {
                LOG.error("Standing back from the election for {} ms", STAND_BACK_MS, e);
            }
        }
    }

    /** Closing the session gives its claim up, unless the store has taken it over. */
    private void campaign() throws IOException, InterruptedException {
        Session session = new Session(servers);
        candidate.set(session);
        try {
            if (awaitClaim(session)) {
                session.loadAhead(); // While Hadoop reads its queues again.
                transition(HAServiceState.STANDBY, () -> admin().transitionToActive(BY_USER));
            }
        } finally {
            if (candidate.getAndSet(null) != null) {
                session.close();
            }
        }
    }

    /** Returns false if the ResourceManager has ceased to be a standby. */
    private boolean awaitClaim(Session session) throws IOException, InterruptedException {
        try (WarmUp warmUp = new WarmUp(servers)) {
            return awaitClaim(session, warmUp);
        }
    }

    private boolean awaitClaim(Session session, WarmUp warmUp) throws IOException, InterruptedException {
        long announced = 0;
        while (is(HAServiceState.STANDBY)) {
            Holder holder = session.holder();
            if (holder.isGone() && session.claimAfter(holder)) {
                LOG.info("Elected, as {}", holder.name.isEmpty() ? "nobody held the store" : holder.name + " is gone");
                return true;
            }
            if (!holder.isGone() && holder.generation != announced) {
                announced = holder.generation;
                LOG.info("Standing by while {} holds the store", holder.name);
                warmUp.beginOnce();
            }
            Thread.sleep(holder.leaseLeftMs == 0 ? POLL_MS : Math.min(holder.leaseLeftMs, POLL_MS));
        }
        return false;
    }

    /**
     * Hadoop does this by itself, but at most once for each store object, and an activation that fails while it reads
     * the configuration has used that once up.
     */
    private void stepDownIfFenced() throws IOException, InterruptedException {
        if (isFenced()) {
            Thread.sleep(STEP_DOWN_GRACE_MS);
            transition(HAServiceState.ACTIVE, () -> {
                if (isFenced()) {
                    admin().transitionToStandby(BY_USER);
                }
            });
        }
    }

    private boolean isFenced() {
        return manager.getRMContext().getStateStore().getRMStateStoreState() == RMStateStoreState.FENCED;
    }

    /** Holds the monitors that every transition takes, in Hadoop's order, so that the state cannot change first. */
    private void transition(HAServiceState from, Transition change) throws IOException, InterruptedException {
        daemonUser.doAs((PrivilegedExceptionAction<Void>) () -> {
            synchronized (admin()) {
                synchronized (manager) {
                    if (is(from)) {
                        change.run();
                    }
                }
            }
            return null;
        });
    }

    /** Waits for a transition under way: one to standby takes that name before it has stopped anything. */
    private boolean is(HAServiceState state) {
        synchronized (manager) {
            return manager.isInState(STATE.STARTED) && manager.getRMContext().getHAServiceState() == state;
        }
    }

    private AdminService admin() {
        return manager.getRMContext().getRMAdminService();
    }
}
