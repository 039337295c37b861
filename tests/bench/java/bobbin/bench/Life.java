package bobbin.bench;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.InvalidProtocolBufferException;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationSubmissionContextPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos.ApplicationSubmissionContextProto;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationAttemptStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.AggregateAppResourceUsage;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptMetrics;

/** All that a ResourceManager hands its store during one app's life, made ahead so that making it is not timed. */
final class Life {
    final App app;
    final RMApp rmApp;
    final RMAppAttempt rmAttempt;
    final ApplicationStateData launched;
    final ApplicationAttemptStateData finishedAttempt;
    final ApplicationStateData finished;

    private Life(int number) {
        app = new App(number);
        Attempt attempt = new Attempt(app);
        Launch launch = new Launch(app);
        ApplicationSubmissionContextProto submitted = overTheWire(app.submission(launch.asSubmitted()));
        ApplicationSubmissionContextProto.Builder running = submitted.toBuilder();
        running.getAmContainerSpecBuilder().setTokens(ByteString.copyFrom(launch.tokensOnceLaunched()));

        rmAttempt = stub(RMAppAttempt.class, Map.of("getAppAttemptId", attempt.id, "getStartTime", attempt.startTime,
            "getMasterContainer", attempt.container, "getClientTokenMasterKey", attempt.clientKey,
            "getRMAppAttemptMetrics", unusedSoFar(attempt)));
        rmApp = stub(RMApp.class, Map.of("getSubmitTime", app.submitTime, "getStartTime", app.startTime,
            "getApplicationSubmissionContext", new ApplicationSubmissionContextPBImpl(submitted),
            "getUser", app.user, "getRealUser", app.user, "getCallerContext", app.caller,
            "getApplicationTimeouts", Map.of(), "getAppAttempts", Map.of(attempt.id, rmAttempt)));
        launched = app.launched(new ApplicationSubmissionContextPBImpl(running.build()));
        finishedAttempt = attempt.finished();
        finished = app.finished(new ApplicationSubmissionContextPBImpl(running.build()), attempt);
    }

    /** Use each once: Hadoop's records remember their serialized form, and a store cuts a finished one down. */
    static List<Life> range(int first, int count) {
        return IntStream.range(first, first + count).parallel().mapToObj(Life::new).toList();
    }

    /** A submission reaches the ResourceManager parsed from a request. */
    private static ApplicationSubmissionContextProto overTheWire(ApplicationSubmissionContext context) {
        try {
            return ApplicationSubmissionContextProto.parseFrom(
                ((ApplicationSubmissionContextPBImpl) context).getProto().toByteArray());
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalStateException(e);
        }
    }

    private static RMAppAttemptMetrics unusedSoFar(Attempt attempt) {
        return new RMAppAttemptMetrics(attempt.id, null) {
            @Override
            public AggregateAppResourceUsage getAggregateAppResourceUsage() {
                return new AggregateAppResourceUsage(Attempt.NO_USAGE);
            }
        };
    }

    /** A mocking library would take longer over each call than some stores take over a write. */
    private static <T> T stub(Class<T> type, Map<String, Object> answers) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type},
            (stub, method, arguments) -> Objects.requireNonNull(answers.get(method.getName()), method.getName())));
    }
}
