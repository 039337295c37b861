package bobbin.bench;

import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;

/** Repeatable random choices. */
final class Dice {
    private static final List<String> WORDS = List.of(("account audit billing campaign catalog churn click cohort "
        + "customer daily dedupe device enrich event export feature forecast fraud geo hourly impression ingest "
        + "inventory invoice join ledger margin merge metrics model order partner payment pricing profile rank "
        + "refund report revenue risk rollup score search segment session shipment snapshot stock supplier train "
        + "usage visit").split(" "));

    private final SplittableRandom random;

    /** The purpose keeps one number's streams of choices apart. */
    Dice(String purpose, int number) {
        random = new SplittableRandom(((long) purpose.hashCode() << Integer.SIZE) + number);
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    int between(int least, int bound) {
        return random.nextInt(least, bound);
    }

    /** Mostly small, with a long tail: the higher the power, the rarer are values near the bound. */
    int skewed(int bound, int power) {
        return (int) (bound * Math.pow(random.nextDouble(), power));
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    String word() {
        return pick(WORDS);
    }

    String uuid() {
        return new UUID(random.nextLong(), random.nextLong()).toString();
    }

    byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }
}
