package bobbin.plans;

import static org.junit.Assert.assertTrue;

import bobbin.differential.Fields;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.InMemoryReservationAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.ReservationAgent;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.TryManyReservationAgents;

/** Hadoop's plan with its defects mended one by one. A mend that changes an answer says so in {@link #fired}. */
final class MendedPlan extends HadoopPlan {
    static final int MAX_PERIOD = 120;
    /** Every one-off lies within this long of the origin. */
    static final int HORIZON = 3 * MAX_PERIOD;

    final Set<Defect> fired = EnumSet.noneOf(Defect.class);
    /** What else happened that a script should not lack. */
    final Set<String> events = new TreeSet<>();
    final long origin;
    Policy sharing;
    private boolean replanning;
    private boolean askingHadoop;

    MendedPlan(Terms terms, long origin) {
        super(terms);
        this.origin = origin;
        setPolicy(terms.policy());
        if (terms.calculator() == Calculator.DOMINANT) {
            Fields.write(this, "resCalc", new MendedCalculator(this));
        }
    }

    /** Returns the right answer, and notes the defect if Hadoop's is another. */
    <T> T mend(Defect defect, T theirs, T right) {
        if (!Objects.equals(theirs, right)) {
            fired.add(defect);
        }
        return right;
    }

    Load loadOf(Predicate<ReservationAllocation> chosen) {
        return new Load(origin, getAllReservations().stream().filter(chosen));
    }

    @Override
    void setPolicy(Policy policy) {
        sharing = policy;
        Fields.write(this, "policy", policy.limitsUsers() ? new MendedPolicy(this) : policy.create());
    }

    @Override
    ReservationAgent newAgent(Agent agent) {
        ReservationAgent greedy = new MendedPlanner(this, agent, true);
        return agent.aligns() ? new TryManyReservationAgents(List.of(new MendedPlanner(this, agent, false), greedy))
            : greedy;
    }

    @Override
    public RLESparseResourceAllocation getAvailableResourceOverTime(String user, ReservationId oldId, long start,
            long end, long period) throws PlanningException {
        if (askingHadoop) {
            return super.getAvailableResourceOverTime(user, oldId, start, end, period);
        }
        askingHadoop = true; // For a recurring request it calls this method again.
        Room room = new Room(this, user, oldId, new ReservationInterval(start, end), period);
        try {
            fired.addAll(room.defectsIn(super.getAvailableResourceOverTime(user, oldId, start, end, period)));
        } catch (PlanningException | IllegalArgumentException | NullPointerException e) {
            assertTrue("nothing explains " + e, start > end || e instanceof PlanningException && room.isOverfull());
            fired.add(start > end ? Defect.BACKWARD_WINDOW_THROWS : Defect.OVERFULL_BLOCKS_WINDOW);
        }
        askingHadoop = false;
        return room.curve();
    }

    @Override
    ReservationAllocation newRecord(ReservationId id, String user, ReservationDefinition contract, List<Block> blocks) {
        return new InMemoryReservationAllocation(id, contract, user, QUEUE, contract.getArrival(),
            contract.getDeadline(), stored(contract, blocks), getResourceCalculator(), getMinimumAllocation()) {
            @Override
            public Resource getResourcesAtTime(long time) {
                return mend(Defect.REPEATS_HOLD_NOTHING, super.getResourcesAtTime(time), held(this, time).resource());
            }
        };
    }

    @Override
    List<Integer> replan(long enforcementWindow) {
        replanning = true;
        List<Integer> left = super.replan(enforcementWindow);
        replanning = false;
        return left;
    }

    /** Only the replanner asks. */
    @Override
    public long getLastEndTime() {
        return Long.MAX_VALUE;
    }

    @Override
    public Resource getTotalCommittedResources(long time) {
        Resource theirs = super.getTotalCommittedResources(time);
        if (!replanning) {
            return theirs;
        }
        Amount begun = getAllReservations().stream().map(each -> held(each, time)).reduce(Amount.NONE, Amount::plus);
        return Amount.of(theirs).fitsIn(Amount.of(getTotalCapacity())) ? theirs
            : mend(Defect.REPLANNER_COUNTS_BEFORE_ARRIVAL, theirs, begun.resource());
    }

    /** The replanner asks when it needs victims. */
    @Override
    public Set<ReservationAllocation> getReservationsAtTime(long time) {
        Set<ReservationAllocation> active = new HashSet<>(super.getReservationsAtTime(time));
        if (active.addAll(getAllReservations().stream().filter(each -> time >= each.getStartTime()
                && each.getEndTime() - each.getStartTime() == each.getPeriodicity()).toList())) {
            fired.add(Defect.FULL_PERIOD_NEVER_ACTIVE);
        }
        if (replanning && time >= super.getLastEndTime()) {
            fired.add(Defect.REPLANNER_STOPS_AT_LAST_ONE_OFF);
        }
        if (replanning && active.removeIf(each -> held(each, time).equals(Amount.NONE))) {
            fired.add(Defect.IDLE_VICTIMS);
        }
        return active;
    }

    private static Amount held(ReservationAllocation reservation, long time) {
        return time < reservation.getStartTime() ? Amount.NONE
            : Amount.of(reservation.getResourcesOverTime().getCapacityAtTime(time));
    }
}
