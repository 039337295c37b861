package bobbin.hadoop;

import java.io.IOException;
import org.apache.hadoop.thirdparty.protobuf.ByteString;

/** What protocol.proto's Status says about the latest claim. */
final class Holder {
    private static final int GENERATION = 1;
    private static final int HOLDER = 2;
    private static final int HOLDER_LIVE = 3;
    private static final int LEASE_LEFT_MS = 16;

    final long generation;
    /** Empty if nobody holds the store. */
    final String name;
    final long leaseLeftMs;
    private final boolean live;

    Holder(ByteString bytes) throws IOException {
        Fields status = new Fields(bytes);
        generation = status.number(GENERATION);
        name = status.text(HOLDER);
        live = status.number(HOLDER_LIVE) != 0;
        leaseLeftMs = status.number(LEASE_LEFT_MS);
    }

    /** After a restart the server's own scheduler is not live until its nodes return, for which it gets a lease. */
    boolean isGone() {
        return !live && leaseLeftMs == 0;
    }
}
