package bobbin.differential;

import java.util.Comparator;
import yarn.Ids.ApplicationAttemptId;
import yarn.Ids.ApplicationId;
import yarn.Ids.ContainerId;

/** A container's id. Both schedulers have the same cluster timestamp, and epoch 0. */
record Id(int app, int attempt, long number) implements Comparable<Id> {
    static final long CLUSTER_TIMESTAMP = 1_000_000; // As in driver.c.

    private static final Comparator<Id> ORDER =
        Comparator.comparingInt(Id::app).thenComparingInt(Id::attempt).thenComparingLong(Id::number);

    static Id of(ContainerId ours) {
        ApplicationAttemptId attempt = ours.getAppAttemptId();
        return new Id(attempt.getApplicationId().getId(), attempt.getAttemptId(), ours.getId());
    }

    static Id of(org.apache.hadoop.yarn.api.records.ContainerId theirs) {
        var attempt = theirs.getApplicationAttemptId();
        return new Id(attempt.getApplicationId().getId(), attempt.getAttemptId(), theirs.getContainerId());
    }

    static ApplicationId ofApp(int app) {
        return ApplicationId.newBuilder().setClusterTimestamp(CLUSTER_TIMESTAMP).setId(app).build();
    }

    static ApplicationAttemptId ofAttempt(int app, int attempt) {
        return ApplicationAttemptId.newBuilder().setApplicationId(ofApp(app)).setAttemptId(attempt).build();
    }

    ContainerId message() {
        return ContainerId.newBuilder().setAppAttemptId(ofAttempt(app, attempt)).setId(number).build();
    }

    @Override
    public int compareTo(Id other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return app + "_" + attempt + "_" + number;
    }
}
