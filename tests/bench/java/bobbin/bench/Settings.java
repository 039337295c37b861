package bobbin.bench;

import java.nio.file.Path;

/** What bench.mk passes in. */
final class Settings {
    static final Path BUILD = Path.of(System.getProperty("bench.build"));
    static final double SCALE = Double.parseDouble(System.getProperty("bench.scale"));
    static final boolean WITH_PEERS = !"0".equals(System.getProperty("bench.peers"));
    static final boolean KEEP_SCRATCH = "1".equals(System.getProperty("bench.keep"));

    private Settings() {
    }

    static int scaled(int count) {
        return (int) Math.max(1, Math.round(count * SCALE));
    }

    static boolean isFullRun() {
        return SCALE == 1 && WITH_PEERS;
    }
}
