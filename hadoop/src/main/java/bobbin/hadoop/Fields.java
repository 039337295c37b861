package bobbin.hadoop;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.UnknownFieldSet;

/** A small incoming protobuf message, read by field number. An absent field is 0 or empty. */
final class Fields {
    private final UnknownFieldSet fields;

    Fields(ByteString bytes) throws IOException {
        fields = UnknownFieldSet.parseFrom(bytes);
    }

    long number(int field) {
        return fields.getField(field).getVarintList().stream().findFirst().orElse(0L);
    }

    String text(int field) {
        return all(field).stream().findFirst().orElse(ByteString.EMPTY).toStringUtf8();
    }

    List<ByteString> all(int field) {
        return fields.getField(field).getLengthDelimitedList();
    }
}
