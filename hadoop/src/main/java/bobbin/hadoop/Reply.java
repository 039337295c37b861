package bobbin.hadoop;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.CodedInputStream;
import org.apache.hadoop.thirdparty.protobuf.UnsafeByteOperations;
import org.apache.hadoop.thirdparty.protobuf.WireFormat;

/** The fields of protocol.proto's Reply that a ResourceManager needs. */
final class Reply {
    /** In the order of their numbers in protocol.proto. */
    enum Kind {
        UNKNOWN, APP, ATTEMPT, RESERVATION, TOKEN, TOKEN_KEY, TOKEN_SEQUENCE, AMRM_KEYS, PROXY_CERTIFICATE, PROXY_KEY,
        EPOCH, STATE_VERSION;

        private static final Kind[] ALL = values();

        static Kind of(int number) {
            return number >= 0 && number < ALL.length ? ALL[number] : UNKNOWN;
        }
    }

    /** A stored record. Its fields are views of the frame that brought it. */
    static final class Record {
        private static final int KIND = 1;
        private static final int ID = 2;
        private static final int PLAN = 3;
        private static final int VALUE = 4;

        Kind kind = Kind.UNKNOWN;
        ByteString id = ByteString.EMPTY;
        ByteString plan = ByteString.EMPTY;
        ByteString value = ByteString.EMPTY;

        private Record(CodedInputStream in) throws IOException {
            for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
                switch (WireFormat.getTagFieldNumber(tag)) {
                    case KIND: kind = Kind.of(in.readEnum()); break;
                    case ID: id = in.readBytes(); break;
                    case PLAN: plan = in.readBytes(); break;
                    case VALUE: value = in.readBytes(); break;
                    default: in.skipField(tag);
                }
            }
        }
    }

    private static final int CODE = 1;
    private static final int MESSAGE = 2;
    private static final int CLIENT = 3;
    private static final int GENERATION = 4;
    private static final int LEASE_MS = 5;
    private static final int CURSOR = 6;
    private static final int SET_ASIDE = 7;
    private static final int RECORDS = 8;
    private static final int STATUS = 9;
    private static final int REDIRECT = 50;
    private static final int MEMBERS = 51;

    Refusal.Code code = Refusal.Code.OK;
    long client;
    long generation;
    long leaseMs;
    /** Null on the last page. */
    byte[] cursor;
    long setAside;
    final List<Record> records = new ArrayList<>();
    String message = "";
    // Each is null if absent.
    Holder holder;
    Leadership redirect;
    Leadership members;

    /** Takes the array over. */
    Reply(byte[] bytes) throws IOException {
        CodedInputStream in = withoutCopies(UnsafeByteOperations.unsafeWrap(bytes));
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            switch (WireFormat.getTagFieldNumber(tag)) {
                case CODE: code = Refusal.Code.of(in.readEnum()); break;
                case MESSAGE: message = in.readString(); break;
                case CLIENT: client = in.readUInt64(); break;
                case GENERATION: generation = in.readUInt64(); break;
                case LEASE_MS: leaseMs = in.readUInt64(); break;
                case CURSOR: cursor = in.readByteArray(); break;
                case SET_ASIDE: setAside = in.readUInt64(); break;
                case RECORDS: records.add(new Record(withoutCopies(in.readBytes()))); break;
                case STATUS: holder = new Holder(in.readBytes()); break;
                case REDIRECT: redirect = Leadership.ofRedirect(in.readBytes()); break;
                case MEMBERS: members = Leadership.ofMembers(in.readBytes()); break;
                default: in.skipField(tag);
            }
        }
    }

    Reply orThrow() throws Refusal {
        if (code != Refusal.Code.OK) {
            throw new Refusal(code, message);
        }
        return this;
    }

    /** An input whose strings and byte fields point into {@code bytes}. */
    private static CodedInputStream withoutCopies(ByteString bytes) {
        CodedInputStream in = bytes.newCodedInput();
        in.enableAliasing(true);
        return in;
    }
}
