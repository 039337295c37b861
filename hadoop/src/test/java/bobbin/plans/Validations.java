package bobbin.plans;

import bobbin.differential.Dice;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.protocolrecords.ReservationSubmissionRequest;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInputValidator;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationSystem;

/** Random definitions, with the verdicts of Hadoop's validator. */
final class Validations {
    private static final Map<String, String> REASONS_BY_MESSAGE = Map.of("is the past", "deadline_past",
        "No resources", "no_stages", "The time difference", "window_too_short", "largest gang", "gang_too_large",
        "Invalid period", "period_not_a_number", "Negative Period", "period_negative",
        "greater than the recurrence", "window_exceeds_period", "must be divisible", "period_not_divisor");

    private Validations() {
    }

    static void add(Cases cases, long seed) {
        Dice dice = new Dice(seed);
        Terms terms = new RandomPlans(dice).terms;
        HadoopPlan plan = new HadoopPlan(terms);
        plan.now.set(dice.between(0, 30));
        List<Map<String, Object>> checks = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            Definition definition = definition(dice, terms.capacity());
            Verdict verdict = verdict(plan, definition);
            checks.add(Cases.object("definition", definition, "expect", verdict));
            cases.count(verdict.outcome());
        }
        cases.add(seed, "validate", Cases.object("now", plan.now.get(), "capacity", terms.capacity(),
            "calculator", terms.calculator(), "max_period", terms.maxPeriod(), "checks", checks));
    }

    static Verdict verdict(HadoopPlan plan, Definition definition) {
        ReservationSystem system = (ReservationSystem) Proxy.newProxyInstance(Plan.class.getClassLoader(),
            new Class<?>[] {ReservationSystem.class}, (proxy, getPlan, arguments) -> plan);
        ReservationId id = HadoopPlan.id(1);
        try {
            new ReservationInputValidator(plan.now::get).validateReservationSubmissionRequest(system,
                ReservationSubmissionRequest.newInstance(definition.contract(), HadoopPlan.QUEUE, id), id);
            return Verdict.accept(null);
        } catch (YarnException e) {
            return Verdict.reject(REASONS_BY_MESSAGE.keySet().stream().filter(e.getMessage()::contains)
                .map(REASONS_BY_MESSAGE::get).findAny().orElseThrow());
        }
    }

    private static Definition definition(Dice dice, Amount capacity) {
        long arrival = dice.between(0, 40);
        long deadline = Math.max(0, arrival + dice.between(-3, 45));
        String recurrence = dice.percent(40) ? "0" : dice.oneOf("20", "30", "40", "120", "+60", "060", "-0", "50",
            "240", "-1", "-60", "", " 60", "60 ", "6e1", "0x3c", "-", "9223372036854775807", "9223372036854775808");
        int count = dice.percent(3) ? 0 : dice.between(1, 3);
        return new Definition(arrival, deadline, dice.oneOf(ReservationRequestInterpreter.values()), recurrence,
            Stream.generate(() -> stage(dice, capacity)).limit(count).toList());
    }

    private static Stage stage(Dice dice, Amount capacity) {
        int concurrency = dice.percent(75) ? 1 : (int) capacity.vcores() / dice.between(1, 2) + dice.between(-1, 1);
        return new Stage(new Amount(dice.oneOf(512, 1024, 2048), dice.between(1, 2)), 2 * concurrency, concurrency,
            dice.between(1, 12));
    }
}
