package bobbin.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** The results of two sides that took turns, so that a change in the machine's mood falls on both. */
record Duel<T>(List<T> ours, List<T> theirs) {
    static <T> Duel<T> run(Side<T> ours, Side<T> theirs) throws Exception {
        return runEach(List.of(ours), theirs).get(0);
    }

    /** All take turns, and the duels share the peer's results. */
    static <T> List<Duel<T>> runEach(List<Side<T>> ours, Side<T> theirs) throws Exception {
        List<Player<T>> players = new ArrayList<>();
        for (Side<T> side : ours) {
            players.add(Player.warmedUp(side));
        }
        Player<T> peer = Settings.WITH_PEERS ? Player.warmedUp(theirs) : new Player<>(0, null, List.of());
        List<Duel<T>> duels = players.stream().map(player -> new Duel<>(player.results, peer.results)).toList();
        players.add(peer);
        while (players.stream().anyMatch(Player::hasRoundsLeft)) {
            for (Player<T> player : players) {
                player.takeTurn();
            }
        }
        return duels;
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

    private record Player<T>(int rounds, Callable<T> round, List<T> results) {
        static <T> Player<T> warmedUp(Side<T> side) throws Exception {
            Callable<T> round = side.setUp().call();
            for (int i = 0; i < side.warmUps(); i++) {
                round.call();
            }
            return new Player<>(side.rounds(), round, new ArrayList<>());
        }

        boolean hasRoundsLeft() {
            return results.size() < rounds;
        }

        void takeTurn() throws Exception {
            if (hasRoundsLeft()) {
                results.add(round.call());
            }
        }
    }
}
