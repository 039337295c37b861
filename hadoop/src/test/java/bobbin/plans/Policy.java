package bobbin.plans;

import java.util.Map;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.CapacityOverTimePolicy;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.NoOverCommitPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.SharingPolicy;
import org.apache.hadoop.yarn.util.resource.Resources;

/** A sharing policy. The figures count only if it limits users. */
public record Policy(String type, long window, float instantaneousPct, float averagePct) {
    static final Policy NO_OVERCOMMIT = new Policy("no_overcommit", 1, 100, 100);

    public static Policy overTime(long window, float instantaneousPct, float averagePct) {
        return new Policy("capacity_over_time", window, instantaneousPct, averagePct);
    }

    boolean limitsUsers() {
        return !equals(NO_OVERCOMMIT);
    }

    Amount instantaneous(Amount capacity) {
        return Amount.of(Resources.multiply(capacity.resource(), instantaneousPct / 100));
    }

    Amount average(Amount capacity) {
        return Amount.of(Resources.multiply(capacity.resource(), averagePct / 100));
    }

    SharingPolicy create() {
        SharingPolicy policy = limitsUsers() ? new CapacityOverTimePolicy() : new NoOverCommitPolicy();
        policy.init(HadoopPlan.QUEUE, HadoopPlan.queueSettings(Map.of("reservation-window", window,
            "instantaneous-max-capacity", instantaneousPct, "average-capacity", averagePct)));
        return policy;
    }
}
