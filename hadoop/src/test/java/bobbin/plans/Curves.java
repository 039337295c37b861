package bobbin.plans;

import bobbin.differential.Dice;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.PeriodicRLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation.RLEOperator;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;

/** Random cases for curves, with the answers of Hadoop's. */
final class Curves {
    private static final int HORIZON = 40;
    private static final Amount CLUSTER = new Amount(100, 50);
    private static final Map<RLEOperator, String> OPERATORS = Map.of(RLEOperator.add, "add", RLEOperator.subtract,
        "subtract", RLEOperator.subtractTestNonNegative, "subtract_nonneg", RLEOperator.min, "min", RLEOperator.max,
        "max");

    private final Dice dice;
    private final Calculator calculator;

    private Curves(long seed) {
        dice = new Dice(seed);
        calculator = dice.oneOf(Calculator.values());
    }

    static void merge(Cases cases, long seed) {
        Map<String, Object> description = new Curves(seed).merge(cases);
        if (description == null) {
            cases.countParting(Set.of(Defect.MERGE_ENDS_AT_FIRST_UNDEFINED));
        } else {
            cases.add(seed, "merge", description);
        }
    }

    static void edit(Cases cases, long seed) {
        cases.add(seed, "curve", new Curves(seed).edit(cases));
    }

    /** Null if Hadoop gives up before the end. */
    private Map<String, Object> merge(Cases cases) {
        Long period = period();
        List<Point> a = period == null ? perhapsEnded(points(HORIZON)) : points(period);
        RLEOperator operator = dice.oneOf(RLEOperator.values());
        long from = dice.between(0, HORIZON);
        long to = from + dice.between(1, HORIZON);
        List<Point> viewOfA = Point.in(curve(a, period).getRangeOverlapping(from, to));
        List<Point> b = viewOfA.isEmpty() ? points(HORIZON) : perhapsEnded(points(HORIZON)); // Null cannot be negated.
        List<Point> viewOfB = Point.in(curve(b, null).getRangeOverlapping(from, to));
        if (endsBefore(viewOfA, viewOfB) || endsBefore(viewOfB, viewOfA)) {
            return null;
        }
        Map<String, Object> expect;
        try {
            expect = Map.of("points", Point.in(RLESparseResourceAllocation.merge(calculator.hadoop, CLUSTER.resource(),
                curve(a, period), curve(b, null), operator, from, to)));
        } catch (PlanningException e) {
            expect = Map.of("error", "negative");
        }
        cases.count((period == null ? "" : "periodic ") + expect.getOrDefault("error", OPERATORS.get(operator)));
        Map<String, Object> description = Cases.object("calculator", calculator, "cluster", CLUSTER, "a", a, "b", b,
            "op", OPERATORS.get(operator), "from", from, "to", to, "expect", expect);
        description.compute("a_period", (key, none) -> period);
        return description;
    }

    /** Whether the one turns undefined before the other's first point. */
    private static boolean endsBefore(List<Point> one, List<Point> other) {
        return !other.isEmpty()
            && one.stream().anyMatch(end -> end.level() == null && end.time() < other.get(0).time());
    }

    private Map<String, Object> edit(Cases cases) {
        Long period = period();
        List<Point> points = startingPoints(period);
        RLESparseResourceAllocation curve = curve(points, period);
        List<Block> blocks = Stream.generate(() -> block(period)).limit(4).toList();
        List<Map<String, Object>> steps = new ArrayList<>();
        for (int i = dice.between(1, 8); i > 0; i--) {
            String op = dice.oneOf("add", "add", "remove");
            Block block = dice.pick(blocks);
            boolean done = op.equals("add") ? curve.addInterval(block.interval(), block.amount().resource())
                : curve.removeInterval(block.interval(), block.amount().resource());
            steps.add(Cases.object("op", op, "interval", block));
            steps.add(Cases.object("op", "check", "at", samples(curve)));
            steps.add(Cases.object("op", "check", "intervals", Block.in(curve)));
            cases.count((done ? "" : "refused ") + (period == null ? "" : "periodic ") + op);
        }
        Map<String, Object> description = Cases.object("points", points, "steps", steps);
        description.compute("period", (key, none) -> period);
        return description;
    }

    /** A periodic curve starts at 0, since Hadoop lets it go negative before its first point. */
    private List<Point> startingPoints(Long period) {
        if (period == null) {
            return dice.percent(50) ? List.of() : points(HORIZON);
        }
        return Stream.concat(Stream.of(new Point(0, amount())), points(period).stream().filter(each -> each.time() > 0))
            .toList();
    }

    private List<Point> samples(RLESparseResourceAllocation curve) {
        return Stream.generate(() -> dice.between(0, 2 * HORIZON)).limit(4)
            .map(time -> new Point(time, Amount.of(curve.getCapacityAtTime(time)))).toList();
    }

    private Long period() {
        return dice.percent(30) ? Long.valueOf(dice.between(5, 30)) : null;
    }

    private Block block(Long period) {
        int start = dice.between(0, period == null ? HORIZON : period.intValue() - 1);
        return new Block(start, start + dice.between(1, 10), amount());
    }

    private List<Point> points(long before) {
        return IntStream.generate(() -> dice.between(0, (int) before - 1)).limit(dice.between(0, 6)).distinct().sorted()
            .mapToObj(time -> new Point(time, amount())).toList();
    }

    private List<Point> perhapsEnded(List<Point> points) {
        return points.isEmpty() || dice.percent(70) ? points
            : Stream.concat(points.stream(), Stream.of(new Point(points.get(points.size() - 1).time() + 3, null)))
                .toList();
    }

    private Amount amount() {
        return dice.percent(15) ? Amount.NONE : new Amount(2L * dice.between(1, 4), dice.between(1, 4));
    }

    private RLESparseResourceAllocation curve(List<Point> points, Long period) {
        RLESparseResourceAllocation curve = Point.curve(points, calculator.hadoop);
        return period == null ? curve : new PeriodicRLESparseResourceAllocation(curve, period);
    }
}
