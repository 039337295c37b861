package bobbin.hadoop;

import static org.apache.hadoop.yarn.api.records.YarnApplicationState.FINISHED;
import static org.apache.hadoop.yarn.api.records.YarnApplicationState.RUNNING;
import static org.junit.Assert.assertEquals;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.GetDelegationTokenRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RenewDelegationTokenRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.FileSystemRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.LeveldbRMStateStore;
import org.junit.Rule;
import org.junit.Test;

/** A cluster moves from each of Hadoop's stores to bobbin while a job runs, and its state moves back. */
public class MigrationTest {
    /** One of Hadoop's stores, as bobbin and Hadoop name it. */
    private record Place(String url, Configuration conf, Callable<Object> fingerprint) {
    }

    private interface Kind {
        Place named(String name);
    }

    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;
    private Yarn yarn;
    private ApplicationId job;
    private ApplicationId finished;
    private ReservationId reservation;
    private Token token;

    @Test
    public void fromZooKeeperAndBack() throws Exception {
        LocalZooKeeper server = new LocalZooKeeper(workspace);
        moveInAndOut(name -> new Place(server.url("/" + name), server.configuration("/" + name), server::digest));
    }

    @Test
    public void fromLevelDbAndBack() throws Exception {
        moveInAndOut(name -> onDisk("leveldb:", name, LeveldbRMStateStore.class,
            YarnConfiguration.RM_LEVELDB_STORE_PATH, workspace.path(name)));
    }

    @Test
    public void fromTheFileStoreAndBack() throws Exception {
        moveInAndOut(name -> onDisk("fs:", name, FileSystemRMStateStore.class,
            YarnConfiguration.FS_RM_STATE_STORE_URI, workspace.path(name).toUri()));
    }

    private void moveInAndOut(Kind kind) throws Exception {
        bobbin = new Bobbin(workspace);
        yarn = new Yarn(workspace, bobbin, Yarn.TESTED);
        Place source = kind.named("source");
        startWork(source.conf());
        Object before = source.fingerprint().call();
        bobbin.run("import", source.url());
        assertEquals(before, source.fingerprint().call());

        Configuration ours = bobbin.serve().configuration();
        assertSameState(source.conf(), ours);
        finishWork(ours);

        Place target = kind.named("target");
        bobbin.run("export", target.url());
        assertSameState(ours, target.conf());
    }

    private Manager startResourceManager(Configuration store) throws Exception {
        store.forEach(setting -> yarn.site.set(setting.getKey(), setting.getValue()));
        return yarn.startResourceManager(null).awaitActive();
    }

    private void startWork(Configuration store) throws Exception {
        yarn.startNodeManager();
        Manager manager = startResourceManager(store);
        job = manager.submit("job", yarn.waitingMaster(workspace.path("finish")));
        finished = manager.submitUnmanaged("finished");
        manager.finishUnmanaged(finished);
        String user = UserGroupInformation.getCurrentUser().getShortUserName();
        token = manager.client.getDelegationToken(GetDelegationTokenRequest.newInstance(user)).getRMDelegationToken();
        reservation = manager.reserve(Yarn.PLAN, Duration.ofHours(1));
        manager.await(job, RUNNING);
        manager.process.close();
    }

    /** It leaves a live app behind, so that the way back has one too. */
    private void finishWork(Configuration store) throws Exception {
        Manager manager = startResourceManager(store);
        manager.await(finished, FINISHED);
        assertEquals(reservation, manager.onlyReservation().getReservationId());
        manager.client.renewDelegationToken(RenewDelegationTokenRequest.newInstance(token));
        manager.await(job, RUNNING);
        Files.createFile(workspace.path("finish"));
        ApplicationReport report = manager.await(job, FINISHED);
        assertEquals(FinalApplicationStatus.SUCCEEDED, report.getFinalApplicationStatus());
        assertEquals(1, report.getCurrentApplicationAttemptId().getAttemptId());
        manager.submitAndAwaitAttempt("live", bobbin);
        manager.process.close();
    }

    private static void assertSameState(Configuration from, Configuration to) throws Exception {
        Map<String, Object> state = Activation.state(from);
        assertEquals(
            Set.of("application", "appattempt", "reservation", "token", "key", "sequence", "amrm", "proxy", "epoch"),
            state.keySet().stream().map(name -> name.split("_")[0]).collect(Collectors.toSet()));
        assertEquals(state, Activation.state(to));
    }

    private Place onDisk(String scheme, String name, Class<?> store, String setting, Object value) {
        Configuration conf = new Configuration(false);
        conf.set(YarnConfiguration.RM_STORE, store.getName());
        conf.set(setting, value.toString());
        return new Place(scheme + workspace.path(name), conf, () -> files(workspace.path(name)));
    }

    private static Map<Path, Object> files(Path folder) throws Exception {
        Map<Path, Object> files = new TreeMap<>();
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.toList()) {
                byte[] contents = Files.isDirectory(path) ? new byte[0] : Files.readAllBytes(path);
                files.put(path, List.of(Files.getLastModifiedTime(path), ByteBuffer.wrap(contents)));
            }
        }
        return files;
    }
}
