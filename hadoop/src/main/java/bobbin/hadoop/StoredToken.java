package bobbin.hadoop;

import java.io.DataInputStream;
import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos.YARNDelegationTokenIdentifierProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.RMDelegationTokenIdentifierDataProto;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStoreUtils;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.RMDelegationTokenIdentifierData;

/** A delegation token's record. Hadoop's own reader takes 8 kB of buffers for each, so it gets only the odd ones. */
final class StoredToken {
    final RMDelegationTokenIdentifier id;
    final long renewDate;

    private StoredToken(RMDelegationTokenIdentifier id, long renewDate) {
        this.id = id;
        this.renewDate = renewDate;
    }

    static StoredToken parse(ByteString value) throws IOException {
        boolean legacy = value.byteAt(0) == 0;
        if (!legacy) {
            RMDelegationTokenIdentifierDataProto stored = RMDelegationTokenIdentifierDataProto.parseFrom(value);
            RMDelegationTokenIdentifier id = withFieldsOf(stored.getTokenIdentifier());
            // The password is derived from the identifier's bytes, so even an empty or unknown field must survive.
            if (id.getProto().equals(stored.getTokenIdentifier())) {
                return new StoredToken(id, stored.getRenewDate());
            }
        }
        RMDelegationTokenIdentifierData read =
            RMStateStoreUtils.readRMDelegationTokenIdentifierData(new DataInputStream(value.newInput()));
        return new StoredToken(read.getTokenIdentifier(), read.getRenewDate());
    }

    private static RMDelegationTokenIdentifier withFieldsOf(YARNDelegationTokenIdentifierProto stored) {
        RMDelegationTokenIdentifier id = new RMDelegationTokenIdentifier(text(stored.getOwnerBytes()),
            text(stored.getRenewerBytes()), text(stored.getRealUserBytes()));
        id.setIssueDate(stored.getIssueDate());
        id.setMaxDate(stored.getMaxDate());
        id.setSequenceNumber(stored.getSequenceNumber());
        id.setMasterKeyId(stored.getMasterKeyId());
        return id;
    }

    private static Text text(ByteString utf8) {
        return new Text(utf8.toByteArray());
    }
}
