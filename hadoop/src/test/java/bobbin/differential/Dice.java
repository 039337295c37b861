package bobbin.differential;

import java.util.Collection;
import java.util.List;
import java.util.SplittableRandom;

/** Repeatable random choices. */
public final class Dice {
    private final SplittableRandom random;

    public Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    public boolean percent(int chance) {
        return random.nextInt(100) < chance;
    }

    /** Both ends are included. */
    public int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    @SafeVarargs
    public final <T> T oneOf(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** Null if there are none. */
    public <T> T pick(Collection<T> choices) {
        return choices.isEmpty() ? null : List.copyOf(choices).get(random.nextInt(choices.size()));
    }
}
