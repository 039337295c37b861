package bobbin.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A store with a process of its own, on loopback. */
abstract class Server extends Store {
    final Daemon daemon = new Daemon(home);
    protected final int port = Daemon.freePort();
    private final long pollMs;

    Server(Path home, long pollMs) throws IOException {
        super(home);
        this.pollMs = pollMs;
    }

    protected abstract Object[] command();

    /** False, or an exception, until the server takes requests. */
    protected abstract boolean answers() throws IOException;

    /** Reads an app's record over a new connection. */
    abstract byte[] read(String appId) throws Exception;

    /** Fails unless the server found the whole population when it started. */
    abstract void expectRecovered(Population population) throws Exception;

    @Override
    final void start() throws Exception {
        launch();
        awaitAnswer();
    }

    final void launch() throws IOException {
        daemon.start(command());
    }

    final void awaitAnswer() throws Exception {
        daemon.await("the server to start", pollMs, this::answers);
    }

    @Override
    final void stop() {
        daemon.stop();
    }

    final void kill() {
        daemon.kill();
    }

    /** Anonymous memory, resident or swapped. Pages of mapped files belong to the kernel's cache. */
    long privateBytes() throws Exception {
        return 1024 * Files.readAllLines(Path.of("/proc/" + daemon.pid() + "/status")).stream()
            .filter(line -> line.matches("(RssAnon|RssShmem|VmSwap):.*"))
            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
            .sum();
    }
}
