package bobbin.bench;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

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
