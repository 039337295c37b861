package bobbin.plans;

import static org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter.R_ALL;

import bobbin.differential.Quiet;
import java.util.List;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationAllocation;
import org.junit.Before;
import org.junit.Rule;

/** What the tests of Hadoop's defects share. Their times are seconds from a midnight of today's magnitude. */
public abstract class Scene {
    static final int HOUR = 3600;
    static final int DAY = 24 * HOUR;
    static final Agent GREEDY_EARLY = new Agent("greedy", true, 10);
    static final Agent GREEDY_LATE = new Agent("greedy", false, 10);
    static final Agent ALIGNED = new Agent("aligned", true, 10);

    private static final long MIDNIGHT = 20_833 * 1000L * DAY;

    @Rule
    public final Quiet quiet = new Quiet();

    HadoopPlan plan;

    @Before
    public void openPlainPlan() {
        open(Amount.units(100), Calculator.MEMORY, Policy.NO_OVERCOMMIT);
    }

    void open(Amount capacity, Calculator calculator, Policy policy) {
        plan = new HadoopPlan(new Terms(capacity, 1000, calculator, Amount.units(1), Amount.units(8), 1000L * DAY,
            policy));
    }

    static Policy limits(float instantaneousPct, float averagePct) {
        return Policy.overTime(1000L * DAY, instantaneousPct, averagePct);
    }

    static long at(double seconds) {
        return MIDNIGHT + (long) (seconds * 1000);
    }

    static Block block(double start, double end, int units) {
        return new Block(at(start), at(end), Amount.units(units));
    }

    /** Its window is just what it holds. Returns "accept" or the reason. */
    String put(int id, String user, int period, Block... blocks) {
        return plan.put(id, user, blocks[0].start(), blocks[blocks.length - 1].end(), 1000L * period, List.of(blocks))
            .outcome();
    }

    static Definition definition(double arrival, double deadline, int period, Stage stage) {
        return new Definition(at(arrival), at(deadline), R_ALL, "" + 1000L * period, List.of(stage));
    }

    static Stage singles(int containers, int seconds) {
        return new Stage(Amount.units(1), containers, 1, 1000L * seconds);
    }

    ReservationAllocation record(int id) {
        return plan.getReservationById(HadoopPlan.id(id));
    }
}
