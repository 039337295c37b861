package bobbin.bench;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.LeveldbRMStateStore;
import org.fusesource.leveldbjni.JniDBFactory;
import org.iq80.leveldb.DB;
import org.iq80.leveldb.Options;

/** Hadoop's LevelDB store. It lives inside the ResourceManager's process, so there is nothing to start or stop. */
final class Leveldb extends Store {
    private static final String TOKENS = "RMDTSecretManagerRoot";

    Leveldb(Path home) {
        super(home);
    }

    @Override
    void start() {
    }

    @Override
    void stop() {
    }

    @Override
    protected void configure(Configuration conf) {
        conf.set(YarnConfiguration.RM_STORE, LeveldbRMStateStore.class.getName());
        conf.set(YarnConfiguration.RM_LEVELDB_STORE_PATH, data.toString());
    }

    /** Ends with the full compaction that Hadoop runs every hour. */
    @Override
    void fill(Population population) throws Exception {
        try (DB db = openDatabase()) {
            population.forEachApp(entries ->
                entries.forEach(entry -> db.put(JniDBFactory.bytes(entry.path(TOKENS)), entry.value())));
            db.compactRange(null, null);
        }
    }

    private DB openDatabase() throws IOException {
        return JniDBFactory.factory.open(data.resolve("yarn-rm-state").toFile(), new Options().createIfMissing(false));
    }
}
