package bobbin.hadoop;

import java.io.IOException;
import java.util.function.Consumer;

/** Keeps a claim alive and notices its end. It has its own connection, so no write or load can hold it up. */
final class Lease implements AutoCloseable {
    private static final int RENEWALS_PER_LEASE = 4;
    /** Bounds how long an idle ResourceManager can be fenced without knowing. */
    private static final long MAX_PERIOD_MS = 1000;
    /** However short the lease, a ResourceManager sits out a few changes of leader. */
    private static final long LEAST_PATIENCE_MS = 10_000;

    private final Link link;
    private volatile boolean closed;

    Lease(Servers servers, Message renewal, long leaseMs, Consumer<IOException> onLoss) {
        link = new Link(servers, patienceMs(servers.settings, leaseMs));
        long periodMs = Math.min(leaseMs / RENEWALS_PER_LEASE, MAX_PERIOD_MS);
        Threads.daemon("lease", () -> renew(renewal, periodMs, onLoss)).start();
    }

    /** The thread ends at its next renewal. */
    @Override
    public void close() {
        closed = true;
        link.close();
    }

    /** Under election a lapse brings a successor, whom nodes and clients seek only once this one has stepped down. */
    private static long patienceMs(Settings settings, long leaseMs) {
        long untilLapseMs = Math.max(leaseMs, LEAST_PATIENCE_MS);
        return settings.elects ? Math.min(settings.deadlineMs, untilLapseMs) : settings.deadlineMs;
    }

    private void renew(Message renewal, long periodMs, Consumer<IOException> onLoss) {
        try {
            while (true) {
                Thread.sleep(periodMs);
                link.call(renewal).orThrow();
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            if (!closed) {
                onLoss.accept(e instanceof IOException ? (IOException) e : new IOException(e));
            }
        }
    }
}
