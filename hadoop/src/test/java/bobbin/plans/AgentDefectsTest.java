package bobbin.plans;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;

import bobbin.differential.Fields;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.junit.Test;

/** The defects of Hadoop's agents. Each test fails if a release mends its defect. */
public class AgentDefectsTest extends Scene {
    private static final int ENDLESS_ROUNDS = 10_000;

    @Test
    public void aDurationIsNeverChecked() {
        Definition none = definition(0, 10, 0, singles(1, 0));
        assertEquals("accept", Validations.verdict(plan, none).outcome());
        assertThrows(ArithmeticException.class, () -> plan.request(1, "ann", ALIGNED, none));
        assertEquals(Verdict.accept(List.of()), plan.request(2, "ann", GREEDY_EARLY, none));
        assertEquals(Verdict.accept(List.of(block(0, 1, 1))),
            plan.request(3, "ann", GREEDY_EARLY, definition(0, 10, 0, new Stage(Amount.units(1), 1, 1, -1))));
    }

    @Test
    public void lateGreedyLoopsForEverOnNoDurationAndNoRoom() {
        put(1, "ann", 0, block(0, 10, 100));
        Fields.write(plan, "resCalc", new DefaultResourceCalculator() {
            private int rounds;

            @Override
            public float divide(Resource cluster, Resource room, Resource gang) {
                if (++rounds > ENDLESS_ROUNDS) {
                    throw new CancellationException();
                }
                return super.divide(cluster, room, gang);
            }
        });
        assertThrows(CancellationException.class,
            () -> plan.request(2, "bob", GREEDY_LATE, definition(0, 10, 0, singles(1, 0))));
    }

    @Test
    public void whatCrossesIntoTheNextPeriodIsLost() {
        assertEquals(Verdict.accept(List.of(new Block(7_140_000, 7_200_000, Amount.units(1)))), plan.request(1, "ann",
            GREEDY_EARLY, definition(2 * HOUR - 60, 2 * HOUR + 60, 2 * HOUR, singles(1, 120))));
    }

    @Test
    public void gangsAreNeverFlagged() {
        plan.request(1, "ann", ALIGNED, definition(0, 10, 0, new Stage(Amount.units(1), 10, 10, 1000)));
        assertFalse(record(1).containsGangs());
    }

    @Test
    public void anOverfullStretchBlocksTheWholeWindow() {
        put(1, "ann", 0, block(90, 100, 60));
        plan.setTotalCapacity(Amount.units(50).resource());
        assertEquals("no_fit", plan.request(2, "bob", ALIGNED, definition(0, 100, 0, singles(1, 1))).outcome());
    }

    @Test
    public void greedySpendsTheSameRoomTwice() {
        put(1, "ann", 0, block(0, 5, 50));
        Definition definition = definition(0, 30, 0, singles(150, 10));
        assertEquals("overcommit", plan.request(2, "bob", GREEDY_EARLY, definition).outcome());
        assertEquals("accept", plan.request(2, "bob", ALIGNED, definition).outcome());
    }

    @Test
    public void lateGreedyCountsTheRunThatEndsWhereItWouldStart() {
        put(1, "ann", 0, block(0, 10, 100));
        Definition definition = definition(0, 20, 0, singles(1, 10));
        assertEquals("no_fit", plan.request(2, "bob", GREEDY_LATE, definition).outcome());
        assertEquals("accept", plan.request(2, "bob", GREEDY_EARLY, definition).outcome());
    }

    @Test
    public void theDominantCalculatorFindsRoomWhereOneTypeHasRunOut() {
        open(Amount.units(100), Calculator.DOMINANT, Policy.NO_OVERCOMMIT);
        put(1, "ann", 0, new Block(at(0), at(10), new Amount(1024, 100)));
        Definition definition = definition(0, 30, 0, singles(1, 10));
        assertEquals("overcommit", plan.request(2, "bob", GREEDY_EARLY, definition).outcome());
    }

    @Test
    public void alignedMissesTheLoadAfterTheLastWholeStep() {
        put(1, "ann", 0, block(2.25, 2.5, 90));
        assertEquals(Verdict.accept(List.of(block(1.5, 2.5, 1))),
            plan.request(2, "bob", new Agent("aligned", false, 10), definition(0.5, 2.5, 0, singles(1, 1))));
    }

    @Test
    public void aWindowWithinOneStepThrows() {
        put(1, "ann", 0, block(0, 1, 1), block(1, 2, 2));
        Definition definition = definition(0.25, 0.75, 0, new Stage(Amount.units(1), 1, 1, 100));
        assertEquals("accept", Validations.verdict(plan, definition).outcome());
        assertThrows(IllegalArgumentException.class, () -> plan.request(2, "bob", ALIGNED, definition));
    }
}
