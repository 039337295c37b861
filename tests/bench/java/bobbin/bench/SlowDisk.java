package bobbin.bench;

import java.util.Map;

/** Runs a row with slow_disk.c in every process that it starts, so that each flush takes 2 ms. */
final class SlowDisk {
    static final double FLUSH_SECONDS = 0.002;
    private static boolean inUse;

    private SlowDisk() {
    }

    static Row.Measurement under(Row.Measurement measurement) {
        return bench -> {
            inUse = true;
            try {
                return measurement.take(bench);
            } finally {
                inUse = false;
            }
        };
    }

    static boolean isInUse() {
        return inUse;
    }

    static Map<String, String> environment() {
        return inUse ? Map.of("LD_PRELOAD", Settings.BUILD.resolve("bench/slow_disk.so").toString()) : Map.of();
    }

    /** Fails if a blocking write has escaped the delay, or was never flushed. */
    static void expectFelt(double[] writeSeconds) {
        if (inUse) {
            Bench.expect("every write waits for a flush", true, Duel.percentile(writeSeconds, 0) >= FLUSH_SECONDS);
        }
    }
}
