package bobbin.differential;

import java.util.List;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import yarn.Resources.Resource;

/** An amount of memory, cores and the two custom types that a site may declare. */
record Size(long memory, long vcores, long disks, long seats) {
    static final List<String> CUSTOM_TYPES = List.of("disks", "seats");
    static final Size NONE = of(0, 0);

    static Size of(long memory, long vcores) {
        return new Size(memory, vcores, 0, 0);
    }

    static Size of(Resource ours) {
        long[] custom = new long[CUSTOM_TYPES.size()];
        for (var entry : ours.getResourceValueMapList()) {
            int type = CUSTOM_TYPES.indexOf(entry.getKey().toStringUtf8());
            if (type >= 0) {
                custom[type] = entry.getValue();
            }
        }
        return new Size(ours.getMemory(), ours.getVirtualCores(), custom[0], custom[1]);
    }

    static Size of(org.apache.hadoop.yarn.api.records.Resource theirs) {
        long[] custom = new long[CUSTOM_TYPES.size()];
        for (ResourceInformation entry : theirs.getResources()) {
            int type = CUSTOM_TYPES.indexOf(entry.getName());
            if (type >= 0) {
                custom[type] = entry.getValue();
            }
        }
        return new Size(theirs.getMemorySize(), theirs.getVirtualCores(), custom[0], custom[1]);
    }

    boolean hasCustomTypes() {
        return disks != 0 || seats != 0;
    }

    Resource message() {
        Resource.Builder message = Resource.newBuilder().setMemory(memory).setVirtualCores((int) vcores);
        if (hasCustomTypes()) {
            message.addResourceValueMapBuilder().setKey(ByteString.copyFromUtf8("disks")).setValue(disks);
            message.addResourceValueMapBuilder().setKey(ByteString.copyFromUtf8("seats")).setValue(seats);
        }
        return message.build();
    }

    @Override
    public String toString() {
        return memory + "/" + vcores + (hasCustomTypes() ? "/" + disks + "/" + seats : "");
    }
}
