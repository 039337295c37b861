package bobbin.bench;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalTime;
import java.util.ArrayDeque;
import java.util.Deque;

/** The place where one row runs. Closing it, or ending the process, clears away the row's servers and files. */
final class Bench implements Closeable {
    interface Work {
        void run() throws Exception;
    }

    private final Path scratch = Files.createTempDirectory(Settings.BUILD.resolve("bench"), "scratch-");
    private final Deque<Closeable> opened = new ArrayDeque<>();

    Bench() throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(this::abandon));
    }

    Path newDirectory(String prefix) throws IOException {
        return Files.createTempDirectory(scratch, prefix + "-");
    }

    /** The store is empty and running. It may be closed before the row ends. */
    <S extends Store> S newStore(Store.Kind<S> kind) throws Exception {
        S store = closeLater(kind.create(newDirectory("store")));
        store.start();
        return store;
    }

    <S extends Store> S newStore(Store.Kind<S> kind, Population population) throws Exception {
        S store = newStore(kind);
        store.open().close(); // Hadoop's class lays out an empty store.
        store.fill(population);
        return store;
    }

    <C extends Closeable> C closeLater(C resource) {
        opened.push(resource);
        return resource;
    }

    /** Keeps earlier garbage and unwritten pages from being charged to what comes next. */
    void settle() throws IOException {
        System.gc();
        Child.run("sync", "--file-system", scratch);
    }

    static double seconds(Work work) throws Exception {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }

    static void expect(String what, Object expected, Object found) {
        if (!expected.equals(found)) {
            throw new IllegalStateException(what + ": expected " + expected + ", found " + found);
        }
    }

    static void log(String format, Object... arguments) {
        System.err.printf("%tT %s%n", LocalTime.now(), String.format(format, arguments));
    }

    static void discard(Path path) throws IOException {
        if (!Settings.KEEP_SCRATCH) {
            Child.run("rm", "-rf", path);
        }
    }

    @Override
    public void close() throws IOException {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
        discard(scratch);
    }

    private void abandon() {
        if (Files.exists(scratch)) {
            ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
            try {
                discard(scratch);
            } catch (IOException e) {
                log("%s", e.getMessage());
            }
        }
    }
}
