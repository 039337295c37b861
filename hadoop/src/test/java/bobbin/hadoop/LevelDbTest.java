package bobbin.hadoop;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.LeveldbRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.junit.Rule;
import org.junit.Test;

/** Hadoop's LevelDB is far older than ours, and a store must be large before it has tables at all. */
public class LevelDbTest {
    private static final int APPS = 3000;

    @Rule
    public final Workspace workspace = new Workspace();

    @Test
    public void eachLevelDbReadsTheCompressedTablesOfTheOther() throws Exception {
        Bobbin bobbin = new Bobbin(workspace);
        Path source = workspace.path("source");
        try (Stock stock = new Stock(source)) {
            for (int number = 1; number <= APPS; number++) {
                stock.put(Fixtures.appId(number), app(number));
            }
            Throwable refusal = assertThrows(AssertionError.class, () -> bobbin.run("import", "leveldb:" + source));
            assertTrue(refusal.getMessage(), refusal.getMessage().contains("Stop the ResourceManager"));
        }
        assertHasCompressedTables(source);
        bobbin.run("import", "leveldb:" + source);
        assertHasEveryApp(DrivenStore.active(workspace, bobbin.serve().configuration()));

        Path target = workspace.path("target");
        bobbin.run("export", "leveldb:" + target);
        assertHasCompressedTables(target);
        try (Stock stock = new Stock(target)) {
            assertHasEveryApp(stock);
        }
    }

    private static ApplicationStateData app(int number) {
        ApplicationStateData app = Fixtures.app(number, 200);
        app.setDiagnostics("It went wrong. ".repeat(300));
        return app;
    }

    private static void assertHasEveryApp(RMStateStore store) throws Exception {
        assertEquals(IntStream.rangeClosed(1, APPS).mapToObj(number -> app(number).getProto()).toList(),
            store.loadState().getApplicationState().values().stream().map(ApplicationStateData::getProto).toList());
    }

    private static void assertHasCompressedTables(Path folder) throws Exception {
        try (Stream<Path> files = Files.walk(folder)) {
            List<Path> tables = files.filter(file -> file.toString().endsWith(".sst")).toList();
            long size = tables.stream().mapToLong(table -> table.toFile().length()).sum();
            assertTrue(tables + " take " + size, size > 0 && size < 4 * Fixtures.MIB);
        }
    }

    private static final class Stock extends LeveldbRMStateStore {
        Stock(Path folder) throws Exception {
            YarnConfiguration conf = new YarnConfiguration();
            conf.set(YarnConfiguration.RM_LEVELDB_STORE_PATH, folder.toString());
            init(conf);
            start();
            checkVersion();
        }

        void put(ApplicationId id, ApplicationStateData app) throws Exception {
            storeApplicationStateInternal(id, app);
        }
    }
}
