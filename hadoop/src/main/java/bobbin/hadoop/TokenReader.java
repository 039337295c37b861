package bobbin.hadoop;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.YARNDelegationTokenIdentifierProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.RMDelegationTokenIdentifierDataProto;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreUtils;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.RMDelegationTokenIdentifierData;

/**
 * Reads the records of delegation tokens, on any thread. For each, Hadoop's own reader takes 8 kB of buffers, applies
 * the Kerberos rules and keeps every name twice. So it gets only the odd ones, and the rest share their users' names.
 */
final class TokenReader {
    private final Map<ByteString, Text> users = new ConcurrentHashMap<>();
    private final Map<ByteString, Text> renewers = new ConcurrentHashMap<>();

    /** Gives the identifier and its date of renewal. */
    Map.Entry<RMDelegationTokenIdentifier, Long> read(ByteString value) throws IOException {
        boolean legacy = value.byteAt(0) == 0;
        if (!legacy) {
            RMDelegationTokenIdentifierDataProto stored = RMDelegationTokenIdentifierDataProto.parseFrom(value);
            if (isPlain(stored.getTokenIdentifier())) {
                return new SimpleImmutableEntry<>(withFieldsOf(stored.getTokenIdentifier()), stored.getRenewDate());
            }
        }
        RMDelegationTokenIdentifierData read =
            RMStateStoreUtils.readRMDelegationTokenIdentifierData(new DataInputStream(value.newInput()));
        return new SimpleImmutableEntry<>(read.getTokenIdentifier(), read.getRenewDate());
    }

    /**
     * The password is derived from the identifier's bytes, so even an empty or unknown field must survive. An
     * identifier that is made from values writes neither.
     */
    private static boolean isPlain(YARNDelegationTokenIdentifierProto id) {
        return isPlain(id.hasOwner(), id.getOwnerBytes()) && isPlain(id.hasRenewer(), id.getRenewerBytes())
            && isPlain(id.hasRealUser(), id.getRealUserBytes())
            && id.hasIssueDate() == (id.getIssueDate() != 0) && id.hasMaxDate() == (id.getMaxDate() != 0)
            && id.hasSequenceNumber() == (id.getSequenceNumber() != 0)
            && id.hasMasterKeyId() == (id.getMasterKeyId() != 0)
            && id.getUnknownFields().getSerializedSize() == 0;
    }

    private static boolean isPlain(boolean isPresent, ByteString name) {
        return isPresent != name.isEmpty() && name.isValidUtf8();
    }

    private RMDelegationTokenIdentifier withFieldsOf(YARNDelegationTokenIdentifierProto stored) {
        RMDelegationTokenIdentifier id =
            new RMDelegationTokenIdentifier(user(stored.getOwnerBytes()), null, user(stored.getRealUserBytes()));
        id.getRenewer().set(renewers.computeIfAbsent(stored.getRenewerBytes(), TokenReader::shortName));
        id.setIssueDate(stored.getIssueDate());
        id.setMaxDate(stored.getMaxDate());
        id.setSequenceNumber(stored.getSequenceNumber());
        id.setMasterKeyId(stored.getMasterKeyId());
        return id;
    }

    private Text user(ByteString name) {
        return users.computeIfAbsent(name, TokenReader::text);
    }

    private static Text shortName(ByteString renewer) {
        return new RMDelegationTokenIdentifier(null, text(renewer), null).getRenewer();
    }

    private static Text text(ByteString utf8) {
        return new Text(utf8.toByteArray());
    }
}
