package bobbin.hadoop;

import java.io.IOException;
import java.net.ProtocolException;
import java.security.cert.CertificateException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a request, on new connections, until it is answered or the deadline passes. One call at a time. */
final class Link implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Link.class);
    private static final long PAUSE_MS = 100;
    /** A host that died leaves its connections silent, so no one try may use up the deadline. */
    private static final int LEAST_TRIES = 4;

    private final Settings settings;
    private Connection connection;
    private boolean closed;

    Link(Settings settings) {
        this.settings = settings;
    }

    Reply call(Message request) throws IOException, InterruptedException {
        long leftMs = settings.deadlineMs;
        while (true) {
            long timeoutMs = Math.min(leftMs, settings.deadlineMs / LEAST_TRIES);
            long start = System.nanoTime();
            try {
                return connection().exchange(request, timeoutMs);
            } catch (IOException e) {
                disconnect();
                requireRetryable(e);
                if (leftMs == settings.deadlineMs) {
                    LOG.warn("No answer from {} ({}); retrying for {} ms", settings.url, e, leftMs);
                }
                // Time beyond the timeout was a pause of this process, which is no reason to give up on the server.
                leftMs -= Math.min(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start), timeoutMs) + PAUSE_MS;
                if (leftMs <= 0) {
                    throw deadlineMissed(e);
                }
            }
            Thread.sleep(PAUSE_MS);
        }
    }

    /** Any thread may call this. It ends a call in progress. */
    @Override
    public synchronized void close() {
        closed = true;
        disconnect();
    }

    private synchronized Connection connection() throws IOException {
        if (closed) {
            throw new IOException("the state store is closed");
        }
        if (connection == null) {
            connection = new Connection(settings);
        }
        return connection;
    }

    private synchronized void disconnect() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    private synchronized void requireRetryable(IOException failure) throws IOException {
        if (closed || failure instanceof ProtocolException) {
            throw new IOException("bobbin: cannot call " + settings.url + ": " + failure.getMessage(), failure);
        }
        if (failure.getCause() instanceof CertificateException) {
            throw new IOException("bobbin: " + settings.url + " is not the store that issued the file in "
                + Settings.CREDENTIALS, failure);
        }
    }

    private Refusal deadlineMissed(IOException lastFailure) {
        return new Refusal(Refusal.Code.UNAVAILABLE, "no answer from " + settings.url + " in " + settings.deadlineMs
            + " ms, last with " + lastFailure + "; check that `bobbin serve` listens there");
    }
}
