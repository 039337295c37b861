package bobbin.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** The results of two sides that took turns, so that a change in the machine's mood falls on both. */
record Duel<T>(List<T> ours, List<T> theirs) {
    static <T> Duel<T> run(Side<T> ours, Side<T> theirs) throws Exception {
        Duel<T> duel = new Duel<>(new ArrayList<>(), new ArrayList<>());
        Callable<T> ourRound = warmedUp(ours);
        Callable<T> theirRound = Settings.WITH_PEERS ? warmedUp(theirs) : null;
        for (int round = 0; round < Math.max(ours.rounds(), theirs.rounds()); round++) {
            if (round < ours.rounds()) {
                duel.ours.add(ourRound.call());
            }
            if (round < theirs.rounds() && Settings.WITH_PEERS) {
                duel.theirs.add(theirRound.call());
            }
        }
        return duel;
    }

    static Figures medians(Side<Double> ours, Side<Double> theirs) throws Exception {
        return run(ours, theirs).medians(Double::doubleValue);
    }

    Figures medians(ToDoubleFunction<T> figure) {
        return new Figures(median("ours", ours, figure), median("theirs", theirs, figure));
    }

    /** By nearest rank; NaN if there are no values. */
    static double percentile(double[] values, int percent) {
        long rank = (values.length * (long) percent + 99) / 100;
        return DoubleStream.of(values).sorted().skip(Math.max(0, rank - 1)).findFirst().orElse(Double.NaN);
    }

    private static <T> double median(String side, List<T> results, ToDoubleFunction<T> figure) {
        double[] values = results.stream().mapToDouble(figure).toArray();
        Bench.log("  %-6s %s", side, DoubleStream.of(values).mapToObj(Report::shown).toList());
        return percentile(values, 50);
    }

    private static <T> Callable<T> warmedUp(Side<T> side) throws Exception {
        Callable<T> round = side.setUp().call();
        for (int i = 0; i < side.warmUps(); i++) {
            round.call();
        }
        return round;
    }
}
