package bobbin.hadoop;

import java.io.IOException;
import java.util.function.Consumer;

/** Keeps a claim alive and notices its end. It has its own connection, so no write or load can hold it up. */
final class Lease implements AutoCloseable {
    private static final int RENEWALS_PER_LEASE = 4;
    /** Bounds how long an idle ResourceManager can be fenced without knowing. */
    private static final long MAX_PERIOD_MS = 1000;

    private final Link link;
    private volatile boolean closed;

    Lease(Settings settings, Message renewal, long leaseMs, Consumer<Exception> onLoss) {
        link = new Link(settings);
        long periodMs = Math.min(leaseMs / RENEWALS_PER_LEASE, MAX_PERIOD_MS);
        Threads.daemon("lease", () -> renew(renewal, periodMs, onLoss)).start();
    }

    /** The thread ends at its next renewal. */
    @Override
    public void close() {
        closed = true;
        link.close();
    }

    private void renew(Message renewal, long periodMs, Consumer<Exception> onLoss) {
        try {
            while (true) {
                Thread.sleep(periodMs);
                link.call(renewal).orThrow();
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            if (!closed) {
                onLoss.accept(e);
            }
        }
    }
}
