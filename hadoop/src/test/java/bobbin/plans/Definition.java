package bobbin.plans;

import java.util.List;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter;
import org.apache.hadoop.yarn.api.records.ReservationRequests;

/** What a user asks to reserve. */
public record Definition(long arrival, long deadline, ReservationRequestInterpreter interpreter, String recurrence,
        List<Stage> stages) {
    public ReservationDefinition contract() {
        ReservationRequests requests =
            ReservationRequests.newInstance(stages.stream().map(Stage::request).toList(), interpreter);
        return ReservationDefinition.newInstance(arrival, deadline, requests, "name", recurrence, Priority.UNDEFINED);
    }
}
