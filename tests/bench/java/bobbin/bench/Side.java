package bobbin.bench;

import java.util.concurrent.Callable;

/** One side of a {@link Duel}. Its set-up runs once, only if the side takes part, and returns what a round does. */
record Side<T>(int warmUps, int rounds, Callable<Callable<T>> setUp) {
    static <T> Side<T> of(Callable<Callable<T>> setUp) {
        return new Side<>(2, 5, setUp);
    }

    static <T> Side<T> eachRound(Callable<T> round) {
        return of(() -> round);
    }

    Side<T> repeated(int newWarmUps, int newRounds) {
        return new Side<>(newWarmUps, newRounds, setUp);
    }

    /** For a round that takes a minute or more, or whose result cannot vary. */
    Side<T> once() {
        return repeated(0, 1);
    }
}
