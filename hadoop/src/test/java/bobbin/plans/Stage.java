package bobbin.plans;

import org.apache.hadoop.yarn.api.records.ReservationRequest;

/** One stage of a reservation's definition. */
public record Stage(Amount capability, int containers, int concurrency, long duration) {
    ReservationRequest request() {
        return ReservationRequest.newInstance(capability.resource(), containers, concurrency, duration);
    }
}
