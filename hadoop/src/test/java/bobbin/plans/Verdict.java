package bobbin.plans;

import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.ContractValidationException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningQuotaException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.ResourceOverCommitException;

/** How a request ended. The reason and the allocation may be null. */
record Verdict(String result, String reason, List<Block> allocation) {
    private static final Map<Class<?>, String> REASONS = Map.of(PlanningException.class, "no_fit",
        ContractValidationException.class, "bad_stage", ResourceOverCommitException.class, "overcommit",
        PlanningQuotaException.class, "quota");

    static Verdict accept(List<Block> allocation) {
        return new Verdict("accept", null, allocation);
    }

    static Verdict reject(String reason) {
        return new Verdict("reject", reason, null);
    }

    static Verdict reject(PlanningException refusal) {
        return reject(REASONS.get(refusal.getClass()));
    }

    boolean accepted() {
        return reason == null;
    }

    String outcome() {
        return accepted() ? result : reason;
    }
}
