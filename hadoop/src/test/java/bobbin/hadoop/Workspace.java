package bobbin.hadoop;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.FileUtil;
import org.junit.rules.TestRule;
import org.junit.rules.Timeout;
import org.junit.runner.Description;
import org.junit.runners.model.Statement;
import org.slf4j.LoggerFactory;

/** Gives a test a time limit and a folder, which is kept if it fails, and closes what it opened, last first. */
public final class Workspace implements TestRule {
    static final Path BUILD = Path.of(System.getProperty("bobbin.build"));

    private static final long TEST_SECONDS = 240;
    private static final long AWAIT_SECONDS = 60;
    private static final long POLL_MS = 50;

    private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();
    private final Set<Integer> ports = new HashSet<>();
    private Path folder;

    /** Polls until the condition holds. An exception means not yet, as when a server is still starting. */
    static void await(String what, Callable<Boolean> condition) throws InterruptedException {
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(AWAIT_SECONDS);
        Exception last = null;
        while (System.nanoTime() - end < 0) {
            try {
                if (condition.call()) {
                    return;
                }
            } catch (InterruptedException e) {
                throw e;
            } catch (Exception e) {
                last = e;
            }
            Thread.sleep(POLL_MS);
        }
        throw new AssertionError("gave up waiting for " + what, last);
    }

    static <T> Future<T> inBackground(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Threads.daemon("test", task).start();
        return task;
    }

    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    Path path(String name) {
        return folder.resolve(name);
    }

    String freeAddress() {
        try (ServerSocket socket = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            return ports.add(socket.getLocalPort()) ? "127.0.0.1:" + socket.getLocalPort() : freeAddress();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Statement apply(Statement test, Description description) {
        String name = description.getTestClass().getSimpleName() + "." + description.getMethodName();
        folder = BUILD.resolve("hadoop/run").resolve(name);
        return new Statement() {
            @Override
            public void evaluate() throws Throwable {
                Files.createDirectories(folder);
                LoggerFactory.getLogger(Workspace.class).info("Starting {}", name);
                long start = System.nanoTime();
                try {
                    Timeout.seconds(TEST_SECONDS).apply(test, description).evaluate();
                } finally {
                    closeAll();
                    System.out.printf(" %s (%.1f s)%n", name, (System.nanoTime() - start) / 1e9);
                }
                FileUtil.fullyDelete(folder.toFile());
            }
        };
    }

    private void closeAll() throws Exception {
        if (!owned.isEmpty()) {
            try {
                owned.pop().close();
            } finally {
                closeAll();
            }
        }
    }
}
