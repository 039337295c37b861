package bobbin.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;

/** A process that serves on loopback, with its output in a file. It can be started again once it has ended. */
final class Daemon {
    /** False, or an exception, until it holds. */
    interface Condition {
        boolean holds() throws Exception;
    }

    static final String HOST = "127.0.0.1";
    private static final Duration DEADLINE = Duration.ofMinutes(2);
    private static final Set<Integer> PORTS = new HashSet<>();

    final Path log;
    private Process process;

    Daemon(Path home) {
        log = home.resolve("server.log");
    }

    /** Never the same one twice, since it may be a while before a port is used. */
    static int freePort() throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
            return PORTS.add(free.getLocalPort()) ? free.getLocalPort() : freePort();
        }
    }

    static String freeAddress() throws IOException {
        return HOST + ":" + freePort();
    }

    void start(Object... command) throws IOException {
        process = Child.start(log, command);
    }

    void await(String what, long pollMs, Condition condition) throws Exception {
        Instant deadline = Instant.now().plus(DEADLINE);
        while (!holds(condition)) {
            if (!process.isAlive() || Instant.now().isAfter(deadline)) {
                throw new IOException("waited in vain for " + what + ": " + Files.readString(log));
            }
            Thread.sleep(pollMs);
        }
    }

    void stop() {
        if (process != null) {
            process.destroy();
            process.onExit().join();
        }
    }

    void kill() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }

    /** Its connections stay open and silent, as when a host is lost. */
    void freeze() throws IOException {
        Child.run("sh", "-c", "kill -s STOP " + pid());
    }

    long pid() {
        return process.pid();
    }

    private static boolean holds(Condition condition) throws Exception {
        try {
            return condition.holds();
        } catch (IOException notYet) {
            return false;
        }
    }
}
