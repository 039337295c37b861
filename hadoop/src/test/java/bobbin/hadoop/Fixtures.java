package bobbin.hadoop;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Random;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationAttemptStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.util.Records;

/** Records for tests that drive the class without a ResourceManager. */
final class Fixtures {
    static final int MIB = 1 << 20;

    private static final long CLUSTER_TIME = 1_700_000_000_000L;

    private Fixtures() {
    }

    static ApplicationId appId(int number) {
        return ApplicationId.newInstance(CLUSTER_TIME, number);
    }

    static ApplicationAttemptId attemptId(int app) {
        return ApplicationAttemptId.newInstance(appId(app), 1);
    }

    static ApplicationStateData app(int number) {
        return app(number, 0);
    }

    static ApplicationStateData app(int number, int paddingBytes) {
        ApplicationSubmissionContext context = Records.newRecord(ApplicationSubmissionContext.class);
        context.setApplicationId(appId(number));
        context.setAMContainerSpec(padded(number, paddingBytes));
        return ApplicationStateData.newInstance(1, 2, context, "alice");
    }

    static ContainerLaunchContext padded(int seed, int paddingBytes) {
        ContainerLaunchContext launch = Records.newRecord(ContainerLaunchContext.class);
        launch.setServiceData(Map.of("padding", ByteBuffer.wrap(padding(seed, paddingBytes))));
        return launch;
    }

    /** Random, so that compression cannot shrink it. */
    static byte[] padding(int seed, int size) {
        byte[] padding = new byte[size];
        new Random(seed).nextBytes(padding);
        return padding;
    }

    static ApplicationAttemptStateData attempt(int app) {
        return ApplicationAttemptStateData.newInstance(attemptId(app), null, null, 3, Map.of(), Map.of(), 0);
    }

    static RMDelegationTokenIdentifier token(int sequence) {
        RMDelegationTokenIdentifier token = new RMDelegationTokenIdentifier(new Text("alice"), new Text("bob"), null);
        token.setSequenceNumber(sequence);
        return token;
    }
}
