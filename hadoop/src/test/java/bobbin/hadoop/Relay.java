package bobbin.hadoop;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.thirdparty.protobuf.UnknownFieldSet;

/** A network between a client and the real server that can delay writes or lose a reply, and tells what it saw. */
final class Relay implements AutoCloseable {
    private static final int WRITE_FIELD = 14;
    static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;

    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final int serverPort;
    private final List<Refusal.Code> answers = new CopyOnWriteArrayList<>();
    private final AtomicInteger connections = new AtomicInteger();
    private final AtomicInteger delayed = new AtomicInteger();
    private final AtomicBoolean losesReply = new AtomicBoolean();
    private volatile CompletableFuture<Void> passage = CompletableFuture.completedFuture(null);

    Relay(Bobbin bobbin) throws IOException {
        serverPort = URI.create(bobbin.url()).getPort();
        Workspace.inBackground(() -> {
            while (true) {
                Socket client = listener.accept();
                connections.incrementAndGet();
                Workspace.inBackground(() -> serve(client));
            }
        });
    }

    String url() {
        return "tcp://127.0.0.1:" + listener.getLocalPort();
    }

    int connections() {
        return connections.get();
    }

    /** What the server said to each write request. */
    List<Refusal.Code> answers() {
        return answers;
    }

    void delayWrites() {
        passage = new CompletableFuture<>();
    }

    void awaitDelayedWrite() throws InterruptedException {
        Workspace.await("a write to reach the relay", () -> delayed.get() > 0);
    }

    void letWritesPass() {
        passage.complete(null);
    }

    void loseNextWriteReply() {
        losesReply.set(true);
    }

    @Override
    public void close() throws IOException {
        letWritesPass();
        listener.close();
    }

    private Void serve(Socket client) throws IOException {
        try (client; Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            server.getOutputStream().write(client.getInputStream().readNBytes(Long.BYTES));
            client.getOutputStream().write(server.getInputStream().readNBytes(Long.BYTES));
            while (true) {
                byte[] request = readFrame(client);
                boolean isWrite = UnknownFieldSet.parseFrom(body(request)).hasField(WRITE_FIELD);
                client.getOutputStream().write(isWrite ? forwardWrite(request, server) : forward(request, server));
            }
        }
    }

    private byte[] forwardWrite(byte[] request, Socket server) throws IOException {
        if (!passage.isDone()) {
            delayed.incrementAndGet();
            passage.join();
            delayed.decrementAndGet();
        }
        byte[] reply = forward(request, server);
        answers.add(new Reply(body(reply)).code);
        if (losesReply.getAndSet(false)) {
            throw new IOException("losing a reply");
        }
        return reply;
    }

    static byte[] forward(byte[] request, Socket server) throws IOException {
        server.getOutputStream().write(request);
        return readFrame(server);
    }

    private static byte[] readFrame(Socket socket) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        int size = (int) in.readLong();
        byte[] frame = ByteBuffer.allocate(Long.BYTES + size).putLong(size).array();
        in.readFully(frame, Long.BYTES, size);
        return frame;
    }

    static byte[] body(byte[] frame) {
        return Arrays.copyOfRange(frame, HEADER_BYTES, frame.length);
    }
}
