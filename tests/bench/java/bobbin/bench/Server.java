package bobbin.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;

/** A store with a process of its own, on loopback. */
abstract class Server extends Store {
    static final String HOST = "127.0.0.1";
    private static final Duration START_DEADLINE = Duration.ofMinutes(2);

    protected final int port;
    private final long pollMs;
    private Process process;

    Server(Path home, long pollMs) throws IOException {
        super(home);
        this.pollMs = pollMs;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
            port = free.getLocalPort();
        }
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
        Path log = home.resolve("server.log");
        Instant deadline = Instant.now().plus(START_DEADLINE);
        process = Child.start(log, command());
        while (!isUp()) {
            if (!process.isAlive() || Instant.now().isAfter(deadline)) {
                throw new IOException("the server did not start: " + Files.readString(log));
            }
            Thread.sleep(pollMs);
        }
    }

    @Override
    final void stop() {
        if (process != null) {
            process.destroy();
            process.onExit().join();
        }
    }

    final void kill() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    final long pid() {
        return process.pid();
    }

    /** Anonymous memory, resident or swapped. Pages of mapped files belong to the kernel's cache. */
    long privateBytes() throws Exception {
        return 1024 * Files.readAllLines(Path.of("/proc/" + pid() + "/status")).stream()
            .filter(line -> line.matches("(RssAnon|RssShmem|VmSwap):.*"))
            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
            .sum();
    }

    private boolean isUp() {
        try {
            return answers();
        } catch (IOException notYet) {
            return false;
        }
    }
}
