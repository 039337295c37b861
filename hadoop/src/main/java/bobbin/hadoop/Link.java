package bobbin.hadoop;

import java.io.IOException;
import java.net.ProtocolException;
import java.net.URI;
import java.security.cert.CertificateException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a request, from server to server, until it is answered or the deadline passes. One call at a time. */
final class Link implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Link.class);
    private static final long PAUSE_MS = 50;
    /** A host that died leaves its connections silent, so no one try may use up the deadline. */
    private static final int LEAST_TRIES = 4;

    private final Servers servers;
    private final long deadlineMs;
    private final long tryMs;
    private Connection connection;
    /** Null while the link is open. */
    private IOException end;

    Link(Servers servers, long deadlineMs) {
        this(servers, deadlineMs, deadlineMs / LEAST_TRIES);
    }

    Link(Servers servers, long deadlineMs, long tryMs) {
        this.servers = servers;
        this.deadlineMs = deadlineMs;
        this.tryMs = tryMs;
    }

    Reply call(Message request) throws IOException, InterruptedException {
        Call call = new Call(request);
        Reply reply;
        do {
            reply = call.tryOnce();
        } while (reply == null);
        return reply;
    }

    @Override
    public void close() {
        abort(new IOException("bobbin: the state store is closed"));
    }

    /** Any thread may call this. A call in progress throws the cause, and so does every later one. */
    synchronized void abort(IOException cause) {
        if (end == null) {
            end = cause;
        }
        disconnect();
    }

    private synchronized Connection connectionTo(URI url) throws IOException {
        requireOpen();
        if (connection == null || !connection.url.equals(url)) {
            disconnect();
            connection = new Connection(servers.settings, url, sinceNanos -> servers.noteSilence(url, sinceNanos));
        }
        return connection;
    }

    private synchronized void disconnect() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    private synchronized void requireOpen() throws IOException {
        if (end != null) {
            throw end;
        }
    }

    /** One request's way to its answer. */
    private final class Call {
        private final Message request;
        /** Addresses at which something other than this store answers. */
        private final Set<URI> strangers = new HashSet<>();
        private URI url = servers.preferred();
        private long leftMs = deadlineMs;
        private long triedNanos;
        private boolean hurried;
        private boolean warned;

        Call(Message request) {
            this.request = request;
        }

        /** Returns null when it is time for the next try. */
        Reply tryOnce() throws IOException, InterruptedException {
            triedNanos = System.nanoTime();
            Reply reply;
            try {
                reply = connectionTo(url).exchange(request, timeoutMs());
            } catch (IOException e) {
                disconnect();
                requireOpen();
                requireHope(e);
                moveOn(servers.afterFailure(url, triedNanos), false, e.toString());
                return null;
            }
            if (reply.redirect != null) {
                moveOn(servers.afterRedirect(url, reply.redirect), reply.redirect.leader != null, reply.message);
                return null;
            }
            servers.noteAnswer(url);
            if (warned) {
                LOG.info("{} has answered", url);
            }
            return reply;
        }

        private long timeoutMs() {
            return Math.min(leftMs, tryMs);
        }

        /** A named leader is tried at once, but not twice running: two members can name each other for a while. */
        private void moveOn(URI next, boolean isNamed, String trouble) throws Refusal, InterruptedException {
            hurried = isNamed && !hurried;
            if (!hurried && !warned) {
                warned = true;
                LOG.warn("No answer from {} ({}); retrying for {} ms", url, trouble, leftMs);
            }
            long pauseMs = hurried ? 0 : PAUSE_MS;
            // Time beyond the timeout was a pause of this process, which is no reason to give up on the server.
            leftMs -= Math.min(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - triedNanos), timeoutMs()) + pauseMs;
            if (leftMs <= 0) {
                throw deadlineMissed(trouble);
            }
            url = next;
            Thread.sleep(pauseMs);
        }

        /** One wrong address among several must not stop a ResourceManager that is looking for the leader. */
        private void requireHope(IOException failure) throws IOException {
            String fault;
            if (failure instanceof ProtocolException) {
                fault = "cannot call " + url + ": " + failure.getMessage();
            } else if (failure.getCause() instanceof CertificateException) {
                fault = url + " is not the store that issued the file in " + Settings.CREDENTIALS;
            } else {
                return;
            }
            boolean isNews = strangers.add(url);
            if (strangers.containsAll(servers.known())) {
                throw new IOException("bobbin: " + fault, failure);
            } else if (isNews) {
                LOG.warn("Passing over an address: {}", fault);
            }
        }

        private Refusal deadlineMissed(String trouble) {
            String advice = servers.known().size() == 1 ? "check that `bobbin serve` listens there"
                : "check with `bobbin cluster` that most of the members run";
            return new Refusal(Refusal.Code.UNAVAILABLE,
                "no answer from " + servers + " in " + deadlineMs + " ms, last with " + trouble + "; " + advice);
        }
    }
}
