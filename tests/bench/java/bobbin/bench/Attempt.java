package bobbin.bench;

import java.util.Map;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.server.api.ContainerType;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationAttemptStateData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;

/** The one attempt of a made-up application. */
final class Attempt {
    static final Map<String, Long> NO_USAGE = Map.of("memory-mb", 0L, "vcores", 0L);
    private static final int NODES = 1000;
    private static final int KEY_BYTES = 8;
    private static final int PASSWORD_BYTES = 20;
    private static final long TOKEN_LIFE_MS = 600_000;

    final ApplicationAttemptId id;
    final Container container;
    final SecretKey clientKey;
    final long startTime;
    final String diagnostics;
    private final App app;
    private final int containers;

    Attempt(App app) {
        Dice dice = new Dice("attempt", app.id.getId());
        this.app = app;
        id = ApplicationAttemptId.newInstance(app.id, 1);
        startTime = app.startTime + dice.below(100);
        container = masterContainer(dice);
        clientKey = new SecretKeySpec(dice.bytes(KEY_BYTES), "HmacSHA1");
        containers = 2 + dice.skewed(2000, 5);
        diagnostics = app.fails ? failure(dice) : "";
    }

    ApplicationAttemptStateData started() {
        return ApplicationAttemptStateData.newInstance(id, container, credentials(), startTime, NO_USAGE, NO_USAGE, 1);
    }

    ApplicationAttemptStateData finished() {
        long coreSeconds = containers * (app.finishTime - app.launchTime) / 3000;
        return ApplicationAttemptStateData.newInstance(id, container, credentials(), startTime,
            app.fails ? RMAppAttemptState.FAILED : RMAppAttemptState.FINISHED,
            "https://history.example.com:19890/history/" + app.id + "/1", diagnostics,
            app.fails ? FinalApplicationStatus.FAILED : FinalApplicationStatus.SUCCEEDED, app.fails ? 1 : 0,
            app.finishTime, Map.of("memory-mb", coreSeconds * app.resource.getMemorySize(), "vcores", coreSeconds),
            NO_USAGE, containers);
    }

    private Credentials credentials() {
        Credentials credentials = new Credentials();
        credentials.addSecretKey(RMStateStore.AM_CLIENT_TOKEN_MASTER_KEY_NAME, clientKey.getEncoded());
        return credentials;
    }

    private Container masterContainer(Dice dice) {
        int number = dice.below(NODES);
        NodeId node = NodeId.newInstance("worker" + number + ".rack" + number / 40 + ".example.com", 8041);
        ContainerId containerId = ContainerId.newContainerId(id, 1);
        Priority priority = Priority.newInstance(0);
        long created = app.launchTime - dice.below(100);
        int keyOfTheDay = new Dice("key", (int) (created / 86_400_000)).below(Integer.MAX_VALUE);
        ContainerTokenIdentifier identifier = new ContainerTokenIdentifier(containerId, node.toString(), app.user,
            app.resource, created + TOKEN_LIFE_MS, keyOfTheDay, App.CLUSTER_START, priority, created, null, "",
            ContainerType.APPLICATION_MASTER);
        Token token = Token.newInstance(identifier.getProto().toByteArray(), ContainerTokenIdentifier.KIND.toString(),
            dice.bytes(PASSWORD_BYTES), "10.30." + number / 40 + "." + number % 40 + ":8041");
        return Container.newInstance(containerId, node, node.getHost() + ":8042", app.resource, priority, token);
    }

    private String failure(Dice dice) {
        StringBuilder text = new StringBuilder("AM Container for " + id + " exited with exitCode: 1\n"
            + "Exception from container-launch.\nContainer id: " + container.getId() + "\nLast bytes of stderr:\n");
        for (int frames = dice.between(8, 50); frames > 0; frames--) {
            String type = dice.word();
            text.append("\tat com.example.").append(dice.word()).append('.').append(type).append('.')
                .append(dice.word()).append('(').append(type).append(".java:").append(dice.below(900)).append(")\n");
        }
        return text.toString();
    }
}
