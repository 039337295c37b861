package bobbin.hadoop;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.thirdparty.protobuf.CodedOutputStream;
import org.apache.hadoop.thirdparty.protobuf.WireFormat;

/**
 * An outgoing protobuf message. It knows its size before it is written, so its parts are copied once, straight
 * into the frame. Generated classes would tie the jar to the protobuf version of one Hadoop release.
 */
final class Message {
    private interface Part {
        void writeTo(CodedOutputStream out) throws IOException;
    }

    private final List<Part> parts = new ArrayList<>();
    private int size;

    Message number(int field, long value) {
        return add(CodedOutputStream.computeUInt64Size(field, value), out -> out.writeUInt64(field, value));
    }

    Message text(int field, String value) {
        return add(CodedOutputStream.computeStringSize(field, value), out -> out.writeString(field, value));
    }

    Message bytes(int field, byte[] value) {
        return add(CodedOutputStream.computeByteArraySize(field, value), out -> out.writeByteArray(field, value));
    }

    Message nested(int field, Message value) {
        // A length is written like a number, and a tag's size does not depend on its wire type.
        return add(CodedOutputStream.computeUInt32Size(field, value.size) + value.size, out -> {
            out.writeTag(field, WireFormat.WIRETYPE_LENGTH_DELIMITED);
            out.writeUInt32NoTag(value.size);
            value.writeTo(out);
        });
    }

    Message fieldsOf(Message other) {
        return add(other.size, other::writeTo);
    }

    int size() {
        return size;
    }

    void writeTo(CodedOutputStream out) throws IOException {
        for (Part part : parts) {
            part.writeTo(out);
        }
    }

    private Message add(int partSize, Part part) {
        parts.add(part);
        size += partSize;
        return this;
    }
}
