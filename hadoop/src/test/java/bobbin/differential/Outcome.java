package bobbin.differential;

import java.util.Map;
import java.util.Set;

/**
 * What the caller of a step is told. The words of a refusal are not compared.
 *
 * @param granted new containers, or for a master that registers, those that it inherits
 * @param ended exit statuses
 */
record Outcome(boolean refused, Set<Id> granted, Map<Id, Integer> ended, Size headroom) {
    static final Outcome DONE = new Outcome(false, Set.of(), Map.of(), Size.NONE);
    static final Outcome REFUSED = new Outcome(true, Set.of(), Map.of(), Size.NONE);
}
