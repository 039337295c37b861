package bobbin.bench;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.api.records.MasterKey;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.AMRMTokenSecretManagerState;
import org.apache.hadoop.yarn.util.Records;

/** A place for a ResourceManager's state, in a directory of its own. Closing it removes the directory. */
abstract class Store implements Closeable {
    interface Kind<S extends Store> {
        S create(Path home) throws IOException;
    }

    protected final Path home;
    /** Holds the store's own files and nothing of ours. */
    protected final Path data;

    Store(Path home) {
        this.home = home;
        data = home.resolve("data");
    }

    /** Returns once the store can be used. */
    abstract void start() throws Exception;

    abstract void stop() throws IOException;

    /** Writes the records in bulk, where Hadoop's class would have put them. */
    abstract void fill(Population population) throws Exception;

    /** Sets what an operator would put in yarn-site.xml. */
    protected abstract void configure(Configuration conf);

    /** Fails if a cluster has held an election since it started. */
    void expectUndisturbed() throws IOException {
    }

    final Manager open() throws Exception {
        Configuration conf = new YarnConfiguration();
        configure(conf);
        return new Manager(conf);
    }

    /** Stores the key that signs each live app's token, and gives the settings to recover the whole population. */
    final Configuration readyForRecovery(Population population) throws Exception {
        MasterKey key = Records.newRecord(MasterKey.class);
        key.setKeyId(1);
        key.setBytes(ByteBuffer.wrap(new Dice("master key", 1).bytes(Long.BYTES)));
        AMRMTokenSecretManagerState keys = AMRMTokenSecretManagerState.newInstance(key, null);
        try (Manager manager = open()) {
            manager.store.storeOrUpdateAMRMTokenSecretManager(keys, false);
        }
        Configuration site = new Configuration(false);
        configure(site);
        site.setBoolean(YarnConfiguration.RECOVERY_ENABLED, true);
        site.setInt(YarnConfiguration.RM_MAX_COMPLETED_APPLICATIONS, population.apps());
        return site;
    }

    /** The larger of the files' lengths and their blocks, so that neither holes nor preallocation hide anything. */
    final long diskBytes() throws IOException {
        return Math.max(diskUsage("--bytes"), diskUsage("--block-size=1"));
    }

    @Override
    public final void close() throws IOException {
        stop();
        Bench.discard(home);
    }

    private long diskUsage(String measure) throws IOException {
        return Long.parseLong(Child.run("du", "--summarize", measure, data).split("\t")[0]);
    }
}
