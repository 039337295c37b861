package bobbin.hadoop;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.security.token.delegation.DelegationKey;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.EnumValueDescriptor;
import org.apache.hadoop.thirdparty.protobuf.MessageOrBuilder;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationAttemptIdPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationIdPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ContainerIdPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.NodeIdPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.AMRMTokenSecretManagerStateProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.ApplicationAttemptStateDataProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.ApplicationStateDataProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.RMDelegationTokenIdentifierDataProto;

/** What {@code bobbin get --json --secrets} should show of a record, going by Hadoop's own reading of its bytes. */
final class ExpectedJson {
    private ExpectedJson() {
    }

    static ObjectNode of(String id, byte[] value) throws IOException {
        ObjectNode json = new ObjectMapper().valueToTree(read(id, value));
        return id.startsWith("reservation") ? json.put("id", id).put("plan", "root." + Yarn.PLAN) : json.put("id", id);
    }

    private static Map<String, Object> read(String id, byte[] value) throws IOException {
        switch (id.split("_")[0]) {
            case "application": return fields(ApplicationStateDataProto.parseFrom(value));
            case "appattempt": return fields(ApplicationAttemptStateDataProto.parseFrom(value));
            case "reservation": return fields(YarnProtos.ReservationAllocationStateProto.parseFrom(value));
            case "RMDelegationToken": return fields(RMDelegationTokenIdentifierDataProto.parseFrom(value));
            case "amrm-keys": return fields(AMRMTokenSecretManagerStateProto.parseFrom(value));
            case "DelegationKey": return readKey(value);
            case "token-sequence": return Map.of("sequence_number", ByteBuffer.wrap(value).getInt());
            case "proxy-certificate": return Map.of("certificate", base64(value));
            case "proxy-key": return Map.of("private_key", base64(value));
            default: throw new AssertionError("unexpected record " + id);
        }
    }

    private static Map<String, Object> readKey(byte[] value) throws IOException {
        DelegationKey key = new DelegationKey();
        key.readFields(new DataInputStream(new ByteArrayInputStream(value)));
        return Map.of("key_id", key.getKeyId(), "expiry_date", shown(key.getExpiryDate()),
            "key", base64(key.getEncodedKey()));
    }

    private static Map<String, Object> fields(MessageOrBuilder message) {
        Map<String, Object> fields = new HashMap<>();
        message.getAllFields().forEach((field, value) -> fields.put(field.getName(), shown(value)));
        return fields;
    }

    private static Object shown(Object value) {
        if (value instanceof List) {
            return ((List<?>) value).stream().map(ExpectedJson::shown).toList();
        } else if (value instanceof MessageOrBuilder) {
            return idOrFields((MessageOrBuilder) value);
        } else if (value instanceof ByteString) {
            return base64(((ByteString) value).toByteArray());
        }
        return value instanceof Long || value instanceof EnumValueDescriptor ? value.toString() : value;
    }

    private static Object idOrFields(MessageOrBuilder message) {
        if (message instanceof YarnProtos.ApplicationIdProto id) {
            return new ApplicationIdPBImpl(id).toString();
        } else if (message instanceof YarnProtos.ApplicationAttemptIdProto id) {
            return new ApplicationAttemptIdPBImpl(id).toString();
        } else if (message instanceof YarnProtos.ContainerIdProto id) {
            return new ContainerIdPBImpl(id).toString();
        } else if (message instanceof YarnProtos.NodeIdProto id) {
            return new NodeIdPBImpl(id).toString();
        }
        return fields(message);
    }

    private static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }
}
