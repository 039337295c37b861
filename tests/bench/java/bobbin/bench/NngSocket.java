package bobbin.bench;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import javax.net.SocketFactory;
import org.apache.hadoop.thirdparty.protobuf.CodedOutputStream;
import org.apache.hadoop.thirdparty.protobuf.MessageLite;

/** nng's requests and replies. It has no timeout, which would add a system call to every read. */
final class NngSocket implements Closeable {
    private static final long CLIENT_GREETING = 0x0053_5000_0030_0000L;
    private static final long SERVER_GREETING = 0x0053_5000_0031_0000L;
    private static final int REQUEST_ID = 0x8000_0001;
    private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;

    private final Socket socket;
    private final DataInputStream in;

    NngSocket(int port) throws IOException {
        this(SocketFactory.getDefault(), port);
    }

    NngSocket(SocketFactory sockets, int port) throws IOException {
        socket = sockets.createSocket(Daemon.HOST, port);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        socket.getOutputStream().write(ByteBuffer.allocate(Long.BYTES).putLong(CLIENT_GREETING).array());
        Bench.expect("greeting", SERVER_GREETING, in.readLong());
    }

    byte[] exchange(MessageLite request) throws IOException {
        int size = request.getSerializedSize();
        byte[] frame = new byte[HEADER_BYTES + size];
        ByteBuffer.wrap(frame).putLong(Integer.BYTES + size).putInt(REQUEST_ID);
        request.writeTo(CodedOutputStream.newInstance(frame, HEADER_BYTES, size));
        socket.getOutputStream().write(frame);

        int length = Math.toIntExact(in.readLong());
        Bench.expect("request id", REQUEST_ID, in.readInt());
        return in.readNBytes(length - Integer.BYTES);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
