package bobbin.plans;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import bobbin.differential.Quiet;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.Rule;
import org.junit.Test;

/** Seeded random inputs, on Hadoop's reservation classes and on bobbin's. `make differential SEEDS=7` picks others. */
public class PlansTest {
    private static final int INPUTS = 2000;
    private static final int ENOUGH_OF_A_KIND = 10;

    @Rule
    public final Quiet quiet = new Quiet();

    @Test
    public void plansAdmitAndGiveUpTheSameReservations() throws Exception {
        compare("plans", Script::ofThePlan,
            each("put one-off: ,put recurring: ", "accept,overcommit,quota"),
            each("replan: ", "no victim,one victim,more victims"),
            each("", "over the average,delete,set_capacity,set_policy"));
    }

    @Test
    public void agentsPlaceRequestsAtTheSameTimes() throws Exception {
        compare("agents", Script::ofTheAgents,
            each("greedy early ,greedy late ,aligned early ,aligned late ",
                "R_ANY,R_ALL,R_ORDER,R_ORDER_NO_GAP,one stage,recurring,MEMORY,DOMINANT,between steps"),
            each("submit: ,update: ", "accept,bad_stage,no_fit,quota"),
            each("", "submit: overcommit,placed by the fallback to greedy,over the average,set_capacity,set_policy"));
    }

    @Test
    public void definitionsAreRefusedForTheSameReasons() throws Exception {
        compare("validations", Validations::add,
            each("", "accept,deadline_past,no_stages,window_too_short,gang_too_large,window_exceeds_period"),
            each("period_", "not_a_number,negative,not_divisor"));
    }

    @Test
    public void mergesGiveTheSamePoints() throws Exception {
        compare("merges", Curves::merge, each(",periodic ", "add,subtract,subtract_nonneg,min,max,negative"));
    }

    @Test
    public void editsLeaveTheSameCurves() throws Exception {
        compare("curves", Curves::edit, each(",periodic ,refused periodic ", "add,remove"));
    }

    /** Every one of the beginnings with every one of the endings. */
    private static String[] each(String beginnings, String endings) {
        return Stream.of(beginnings.split(",")).flatMap(first -> Stream.of(endings.split(",")).map(first::concat))
            .toArray(String[]::new);
    }

    private static void compare(String name, BiConsumer<Cases, Long> input, String[]... kinds) throws Exception {
        String[] seeds = System.getProperty("seeds", "1-" + INPUTS).split("-");
        long first = Long.parseLong(seeds[0]);
        long last = Long.parseLong(seeds[seeds.length - 1]);
        Cases cases = new Cases(name);
        for (long seed = first; seed <= last; seed++) {
            try {
                input.accept(cases, seed);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError(name + ", seed " + seed, e);
            }
        }
        cases.runOnBobbin();
        long inputs = last - first + 1;
        System.out.printf(" %s: %d of %d agree with Hadoop in full%n  with: %s%n  the rest meet: %s%n", name,
            inputs - cases.parted, inputs, cases.kinds, cases.defects);
        if (inputs >= INPUTS) {
            assertTrue("most inputs must be compared with Hadoop in full", cases.parted < inputs / 2);
            assertEquals("kinds that are too rare", List.of(), Stream.of(kinds).flatMap(Stream::of)
                .filter(kind -> cases.kinds.getOrDefault(kind, 0) < ENOUGH_OF_A_KIND).toList());
        }
    }
}
