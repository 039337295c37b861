package bobbin.bench;

import static org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter.R_ALL;
import static org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter.R_ANY;
import static org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter.R_ORDER;
import static org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter.R_ORDER_NO_GAP;

import bobbin.plans.Amount;
import bobbin.plans.Definition;
import bobbin.plans.Stage;
import java.util.List;
import java.util.stream.Stream;

/** What the users of a shared cluster ask to reserve. docs/benchmarks.md gives the shape. */
final class Requests {
    private static final long MINUTE = 60_000;
    private static final long DAY = 24 * 60 * MINUTE;
    private static final int USERS = 1000;
    private static final int RESERVATIONS_A_DAY = 333;

    private final Dice dice;
    private final long from;
    private final int minutes;
    private final int oneRecursIn;

    record Request(String user, Definition definition) {
    }

    /** They are spread so that a plan of any size is as crowded, and has as many that recur. */
    Requests(String purpose, long from, int planSize) {
        this.from = from;
        dice = new Dice(purpose, planSize);
        minutes = Math.max(1, planSize / RESERVATIONS_A_DAY) * 24 * 60;
        oneRecursIn = Math.max(200, planSize / 50);
    }

    List<Request> next(int count) {
        return Stream.generate(() -> new Request("user" + dice.below(USERS), definition())).limit(count).toList();
    }

    private Definition definition() {
        List<Stage> stages = Stream.generate(this::stage).limit(1 + dice.skewed(4, 3)).toList();
        long work = stages.stream().mapToLong(Stage::duration).sum();
        long arrival = from + dice.below(minutes) * MINUTE;
        long window = Math.min(work * dice.between(150, 600) / 100 / MINUTE * MINUTE, DAY - MINUTE);
        return new Definition(arrival, arrival + window, dice.pick(List.of(R_ALL, R_ALL, R_ORDER, R_ORDER, R_ANY,
            R_ORDER_NO_GAP)), dice.below(oneRecursIn) == 0 ? "" + DAY : "0", stages);
    }

    private Stage stage() {
        int concurrency = dice.pick(List.of(1, 1, 4, 10, 50));
        int gangs = 1 + dice.skewed(200 / concurrency, 3);
        return new Stage(new Amount(1024L * dice.between(1, 5), 1), gangs * concurrency, concurrency,
            (5 + dice.skewed(115, 2)) * MINUTE + dice.below(60) * 1000L);
    }
}
