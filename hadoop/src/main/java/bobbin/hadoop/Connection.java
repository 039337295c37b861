package bobbin.hadoop;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.thirdparty.protobuf.CodedOutputStream;

/**
 * One socket that speaks nng's request/reply wire format, an exchange at a time. Close it after any failure.
 *
 * <p>Java's sockets have no write timeout and ignore interrupts, so a watchdog closes the socket under an exchange that
 * is overdue, interrupted or in vain. It polls, because setting a timer would cost every exchange a thread's wake-up.
 */
final class Connection implements AutoCloseable {
    private static final long CLIENT_GREETING = 0x0053_5000_0030_0000L;
    private static final long SERVER_GREETING = 0x0053_5000_0031_0000L;
    /** The top bit must be set. One id serves, since a connection never outlives an unanswered request. */
    private static final int REQUEST_ID = 0x8000_0001;
    private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;
    private static final int MAX_REPLY_BYTES = 2 * Write.MAX_RECORD_BYTES;
    private static final String SERVER_NAME = "bobbin-server";
    private static final long WATCH_MS = 50;
    private static final long SILENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(300);
    private static final ScheduledExecutorService WATCHDOG =
        Executors.newSingleThreadScheduledExecutor(work -> Threads.daemon("watchdog", work));

    final URI url;
    private final Settings settings;
    private final LongPredicate isInVain;
    private final Socket socket = new Socket(Proxy.NO_PROXY);
    private final Future<?> watch;
    private DataInputStream in;
    private OutputStream out;
    private volatile Thread caller;
    private volatile long startNanos;
    private volatile long dueNanos;
    /** Why the watchdog closed the socket. */
    private volatile String verdict;

    /** While an exchange meets silence, the watchdog keeps asking {@code isInVain}, with the time of its start. */
    Connection(Settings settings, URI url, LongPredicate isInVain) {
        this.settings = settings;
        this.url = url;
        this.isInVain = isInVain;
        watch = WATCHDOG.scheduleWithFixedDelay(this::closeIfStuck, WATCH_MS, WATCH_MS, TimeUnit.MILLISECONDS);
    }

    /** Connects if need be, sends the request and waits for its reply, all within the timeout. */
    Reply exchange(Message request, long timeoutMs) throws IOException {
        startNanos = System.nanoTime();
        dueNanos = startNanos + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
        caller = Thread.currentThread();
        try {
            if (out == null) {
                connect();
            }
            send(request);
            return receive();
        } catch (IOException e) {
            throw verdict == null ? e : new SocketTimeoutException(verdict);
        } finally {
            caller = null;
        }
    }

    /** Any thread may call this. It closes the socket beneath TLS, whose own close could block. */
    @Override
    public void close() {
        watch.cancel(false);
        IOUtils.closeSocket(socket);
    }

    private void connect() throws IOException {
        socket.setTcpNoDelay(true);
        socket.connect(Settings.address(url));
        Socket stream = Settings.isTls(url) ? startTls() : socket;
        in = new DataInputStream(new BufferedInputStream(stream.getInputStream()));
        out = stream.getOutputStream();
        out.write(ByteBuffer.allocate(Long.BYTES).putLong(CLIENT_GREETING).array());
        if (in.readLong() != SERVER_GREETING) {
            throw new ProtocolException("it does not greet as bobbin does; check the scheme and the port");
        }
    }

    private Socket startTls() throws IOException {
        SSLSocket tls =
            (SSLSocket) settings.tls().getSocketFactory().createSocket(socket, SERVER_NAME, socket.getPort(), true);
        SSLParameters parameters = tls.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        tls.setSSLParameters(parameters);
        tls.startHandshake();
        return tls;
    }

    private void send(Message request) throws IOException {
        byte[] frame = new byte[HEADER_BYTES + request.size()];
        ByteBuffer.wrap(frame).putLong(Integer.BYTES + request.size()).putInt(REQUEST_ID);
        request.writeTo(CodedOutputStream.newInstance(frame, HEADER_BYTES, request.size()));
        out.write(frame);
    }

    private Reply receive() throws IOException {
        long size = in.readLong() - Integer.BYTES;
        if (size < 0 || size > MAX_REPLY_BYTES || in.readInt() != REQUEST_ID) {
            throw new ProtocolException("its reply is not framed as bobbin's are");
        }
        byte[] bytes = new byte[(int) size];
        in.readFully(bytes);
        return new Reply(bytes);
    }

    private void closeIfStuck() {
        Thread waiting = caller;
        if (waiting == null) {
            return;
        }
        long now = System.nanoTime();
        long start = startNanos;
        if (now - dueNanos > 0 || waiting.isInterrupted()) {
            cut("no reply in " + TimeUnit.NANOSECONDS.toMillis(now - start) + " ms");
        } else if (now - start > SILENCE_NANOS && isInVain.test(start)) {
            cut("no reply, and another member leads");
        }
    }

    private void cut(String reason) {
        verdict = reason;
        IOUtils.closeSocket(socket);
    }
}
