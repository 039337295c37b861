package bobbin.differential;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** Makes up the steps for one seed, each to suit the state that the steps before it have left. */
final class Script {
    private final Dice dice;
    private final RandomSite site;
    private final RandomNodes nodes;
    private final RandomApps apps;
    private final List<Function<State, Step>> deck = new ArrayList<>();
    private int earlyJoins;
    private Site loaded;

    Script(long seed) {
        dice = new Dice(seed);
        site = new RandomSite(dice, seed % 2 == 0);
        nodes = new RandomNodes(dice, site);
        apps = new RandomApps(dice, site, nodes);
        earlyJoins = nodes.count() - dice.between(0, 2);
        int unrest = dice.oneOf(1, 1, 3);
        add(130, nodes::heartbeat);
        add(60, apps::allocate);
        add(40, apps::registerMaster);
        add(dice.oneOf(8, 14, 20), state -> apps.submit());
        add(2, apps::finishMaster);
        add(2, apps::kill);
        add(2 * unrest, apps::move);
        add(2 * unrest, apps::reprioritise);
        add(2 * unrest, state -> Step.configure(site.change()));
        add(4, state -> nodes.join());
        add(unrest, state -> nodes.leave());
        add(unrest, state -> nodes.fallIll());
    }

    Step first() {
        return Step.configure(site.site());
    }

    /** Null if the choice fell on something that cannot be done now. */
    Step propose(State state) {
        site.restore(loaded);
        if (earlyJoins > 0) {
            if (dice.percent(25)) {
                return apps.submit();
            }
            earlyJoins--;
            return nodes.join();
        }
        return deck.get(dice.between(0, deck.size() - 1)).apply(state);
    }

    /** Remembers a step that was taken. */
    void note(Step step, Outcome outcome) {
        if (step.site() != null && !outcome.refused()) {
            loaded = step.site();
        }
        nodes.note(step);
        apps.note(step);
    }

    private void add(int weight, Function<State, Step> maker) {
        deck.addAll(Collections.nCopies(weight, maker));
    }
}
