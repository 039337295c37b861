package bobbin.plans;

import bobbin.differential.Dice;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter;

/** Random parts of a script. Times are a few milliseconds apart, so that they often meet. */
final class RandomPlans {
    final long origin;
    final Terms terms;
    private final Dice dice;
    private final int units;
    private final boolean lopsided;
    private final int unalignedPercent;
    private final int recurringPercent;
    private final int horizon;
    private final long step;

    /** When a reservation may run. */
    record Window(long start, long end, long period) {
        int length() {
            return (int) (end - start);
        }
    }

    RandomPlans(Dice dice) {
        this.dice = dice;
        origin = dice.oneOf(1200L, 1_800_000_000_000L);
        units = dice.oneOf(10, 20, 50, 100, dice.between(8, 300));
        lopsided = dice.percent(50);
        unalignedPercent = dice.oneOf(0, 0, 50);
        recurringPercent = dice.oneOf(0, 0, 20, 60);
        horizon = dice.oneOf(60, 120, 120, 240);
        step = dice.oneOf(1, 2, 5, 10);
        terms = new Terms(capacity(100), step, dice.oneOf(Calculator.values()), Amount.units(1), Amount.units(8),
            MendedPlan.MAX_PERIOD, policy());
    }

    Amount capacity(int percent) {
        return amount(Math.max(1, units * percent / 100));
    }

    Policy policy() {
        if (dice.percent(40)) {
            return Policy.NO_OVERCOMMIT;
        }
        return Policy.overTime(dice.oneOf(20, 60, 100, 400), dice.oneOf(100f, 100f, 70f, 50f, 33.3f),
            dice.oneOf(100f, 100f, 100f, 50f, 25f, 10f));
    }

    String user() {
        return dice.oneOf("ann", "bob", "cy");
    }

    Agent agent() {
        return new Agent(dice.oneOf("greedy", "aligned"), dice.percent(50), dice.oneOf(1, 2, 10));
    }

    long time() {
        return origin + rounded(dice.between(0, horizon - 1));
    }

    Window window() {
        long period = dice.percent(recurringPercent) ? dice.oneOf(30, 40, 60, 120, 120) : 0;
        long start = time();
        long length = Math.max(dice.percent(90) ? step : 1, rounded(dice.between(1, period > 0 ? (int) period : 100)));
        return new Window(start, start + length, period);
    }

    /** In order of time, with or without gaps. */
    List<Block> blocks(Window window) {
        TreeSet<Long> edges = new TreeSet<>(List.of(window.start, window.end));
        for (int i = dice.between(0, 3); i > 0; i--) {
            edges.add(window.start + rounded(dice.between(0, window.length())));
        }
        List<Block> blocks = new ArrayList<>();
        for (long start : edges.headSet(window.end)) {
            if (blocks.isEmpty() || dice.percent(85)) {
                int percent = dice.oneOf(10, 25, 50, dice.between(1, 60));
                blocks.add(new Block(start, edges.higher(start), capacity(percent)));
            }
        }
        return blocks;
    }

    Definition definition() {
        Window window = window();
        int count = dice.oneOf(1, 1, 2, 2, 3, 4);
        return new Definition(window.start, window.end, dice.oneOf(ReservationRequestInterpreter.values()),
            "" + window.period, Stream.generate(() -> stage(window.length() / count)).limit(count).toList());
    }

    private Stage stage(int time) {
        int size = dice.oneOf(1, 1, 2, 3);
        int concurrency = dice.oneOf(1, 1, 2, dice.between(1, Math.max(1, units / size / 2)));
        int gangs = dice.between(1, Math.max(1, units * dice.oneOf(20, 50, 150) / 100 / size / concurrency));
        long duration = Math.max(1, rounded(dice.between(1, Math.max(1, time / dice.oneOf(1, 2, 4)))));
        Stage stage = new Stage(amount(size), gangs * concurrency, concurrency, duration);
        return dice.percent(2) ? spoiled(stage) : stage;
    }

    private Stage spoiled(Stage good) {
        return dice.oneOf(new Stage(Amount.units(9), good.containers(), good.concurrency(), good.duration()),
            new Stage(new Amount(1024, 9), good.containers(), good.concurrency(), good.duration()),
            new Stage(good.capability(), 0, good.concurrency(), good.duration()),
            new Stage(good.capability(), good.containers(), 0, good.duration()),
            new Stage(good.capability(), 3, 2, good.duration()),
            new Stage(good.capability(), good.containers(), good.concurrency(), 0));
    }

    private Amount amount(int count) {
        return lopsided ? new Amount(count * dice.oneOf(512L, 1000L, 1024L, 1536L), count) : Amount.units(count);
    }

    private long rounded(long time) {
        return dice.percent(unalignedPercent) ? time : time / step * step;
    }
}
