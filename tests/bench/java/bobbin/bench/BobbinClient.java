package bobbin.bench;

import cluster.Calls.Answer;
import cluster.Calls.Call;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.UnknownFieldSet;
import org.apache.hadoop.thirdparty.protobuf.UnknownFieldSet.Field;

/** Just enough of rpc/protocol.proto for what the Hadoop class cannot do, such as to write in bulk or be a node. */
final class BobbinClient implements Closeable {
    /** As in the Hadoop class, so that filling asks as much of the server's memory. */
    private static final int BATCH_BYTES = 1 << 20;
    private static final int BATCH_CHANGES = 10_000;

    // Field numbers, a line for each message.
    private static final int VERSION = 1, SECRET = 2, CLIENT = 3, SEQUENCE = 4, ENROL = 10, WRITE = 14, GET = 15,
        SCHEDULE = 21, MEMBERS = 50;
    private static final int REPLY_CODE = 1, REPLY_MESSAGE = 2, REPLY_CLIENT = 3, REPLY_RECORDS = 8, REPLY_ANSWER = 15,
        REPLY_MEMBERS = 51;
    private static final int WRITE_CHANGES = 1;
    private static final int CHANGE_ACTION = 1, CHANGE_ID = 2, CHANGE_VALUE = 4;
    private static final int GET_ID = 1;
    private static final int RECORD_VALUE = 4;
    private static final int MEMBERS_TERM = 2;

    private static final int PUT = 1, REMOVE = 2;

    private final NngSocket socket;
    private final String secret;
    private Field.Builder batch = Field.newBuilder();
    private int batchBytes;
    private int batchChanges;
    private long client;
    private long sequence;

    BobbinClient(int port, String secret) throws IOException {
        this.secret = secret;
        socket = new NngSocket(port);
    }

    byte[] get(String id) throws IOException {
        UnknownFieldSet reply = call(message().addField(GET, nested(message().addField(GET_ID, text(id)))));
        return bytesOf(UnknownFieldSet.parseFrom(bytesOf(reply, REPLY_RECORDS)), RECORD_VALUE).toByteArray();
    }

    long term() throws IOException {
        UnknownFieldSet reply = call(message().addField(MEMBERS, nested(message())));
        return numberOf(UnknownFieldSet.parseFrom(bytesOf(reply, REPLY_MEMBERS)), MEMBERS_TERM);
    }

    Answer schedule(Call.Builder call) throws IOException {
        UnknownFieldSet reply = call(message().addField(SCHEDULE, bytes(call.build().toByteString())));
        return Answer.parseFrom(bytesOf(reply, REPLY_ANSWER));
    }

    /** Puts and removes are gathered into batches; closing sends the last. */
    void put(List<Entry> entries) throws IOException {
        for (Entry entry : entries) {
            gather(change(PUT, entry.id()).addField(CHANGE_VALUE, bytes(ByteString.copyFrom(entry.value()))));
        }
    }

    void remove(String id) throws IOException {
        gather(change(REMOVE, id));
    }

    @Override
    public void close() throws IOException {
        try (socket) {
            if (batchChanges > 0) {
                sendBatch();
            }
        }
    }

    private void gather(UnknownFieldSet.Builder change) throws IOException {
        ByteString encoded = change.build().toByteString();
        batch.addLengthDelimited(encoded);
        batchBytes += encoded.size();
        if (++batchChanges == BATCH_CHANGES || batchBytes >= BATCH_BYTES) {
            sendBatch();
        }
    }

    private void sendBatch() throws IOException {
        if (client == 0) {
            client = numberOf(call(message().addField(ENROL, nested(message()))), REPLY_CLIENT);
        }
        Field write = nested(message().addField(WRITE_CHANGES, batch.build()));
        batch = Field.newBuilder();
        batchBytes = 0;
        batchChanges = 0;
        call(message().addField(CLIENT, number(client)).addField(SEQUENCE, number(++sequence)).addField(WRITE, write));
    }

    private UnknownFieldSet call(UnknownFieldSet.Builder call) throws IOException {
        UnknownFieldSet request = call.addField(VERSION, number(1)).addField(SECRET, text(secret)).build();
        UnknownFieldSet reply = UnknownFieldSet.parseFrom(socket.exchange(request));
        if (reply.getField(REPLY_CODE).getVarintList().stream().anyMatch(code -> code != 0)) {
            throw new IOException("bobbin refused: " + bytesOf(reply, REPLY_MESSAGE).toStringUtf8());
        }
        return reply;
    }

    private static UnknownFieldSet.Builder change(int action, String id) {
        return message().addField(CHANGE_ACTION, number(action)).addField(CHANGE_ID, text(id));
    }

    private static UnknownFieldSet.Builder message() {
        return UnknownFieldSet.newBuilder();
    }

    private static Field number(long value) {
        return Field.newBuilder().addVarint(value).build();
    }

    private static Field bytes(ByteString value) {
        return Field.newBuilder().addLengthDelimited(value).build();
    }

    private static Field text(String value) {
        return bytes(ByteString.copyFromUtf8(value));
    }

    private static Field nested(UnknownFieldSet.Builder message) {
        return bytes(message.build().toByteString());
    }

    private static long numberOf(UnknownFieldSet message, int field) {
        return message.getField(field).getVarintList().get(0);
    }

    private static ByteString bytesOf(UnknownFieldSet message, int field) {
        return message.getField(field).getLengthDelimitedList().get(0);
    }
}
