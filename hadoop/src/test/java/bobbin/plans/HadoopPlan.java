package bobbin.plans;

import static org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter.R_ALL;

import bobbin.differential.Fields;
import bobbin.differential.Site;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.InMemoryPlan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.InMemoryReservationAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationSchedulerConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.ReservationAgent;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.SimpleCapacityReplanner;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.apache.hadoop.yarn.util.Clock;

/** Hadoop's plan, with its own policies, agents and replanner. Ids are counters. */
public class HadoopPlan extends InMemoryPlan {
    static final String QUEUE = "root.plan";

    final AtomicLong now;

    public HadoopPlan(Terms terms) {
        this(terms, new AtomicLong());
    }

    private HadoopPlan(Terms terms, AtomicLong now) {
        super(null, terms.policy().create(), null, terms.capacity().resource(), terms.step(),
            terms.calculator().hadoop, terms.minAlloc().resource(), terms.maxAlloc().resource(), QUEUE, null, true,
            terms.maxPeriod(), new RMContextImpl(), now::get);
        this.now = now;
    }

    public static ReservationId id(int counter) {
        return ReservationId.newInstance(1, counter);
    }

    static ReservationSchedulerConfiguration queueSettings(Map<String, Object> values) {
        CapacitySchedulerConfiguration settings = new CapacitySchedulerConfiguration(new Configuration(false), false);
        values.forEach((key, value) -> settings.set(Site.CAPACITY + QUEUE + "." + key, value.toString()));
        return settings;
    }

    /** Adds a ready-made allocation through the policy. The blocks' times are absolute, even if it recurs. */
    Verdict put(int id, String user, long start, long end, long period, List<Block> blocks) {
        ReservationDefinition contract = new Definition(start, end, R_ALL, "" + period, List.of()).contract();
        try {
            addReservation(newRecord(id(id), user, contract, blocks), false);
            return Verdict.accept(null);
        } catch (PlanningException refusal) {
            return Verdict.reject(refusal);
        }
    }

    /** It is an update if the plan has that id. */
    Verdict request(int id, String user, Agent agent, Definition definition) {
        ReservationAgent planner = newAgent(agent);
        try {
            boolean done = getReservationById(id(id)) == null
                ? planner.createReservation(id(id), user, this, definition.contract())
                : planner.updateReservation(id(id), user, this, definition.contract());
            return done ? Verdict.accept(allocation(id)) : Verdict.reject("no reason given");
        } catch (PlanningException refusal) {
            return Verdict.reject(refusal);
        }
    }

    void setPolicy(Policy policy) {
        Fields.write(this, "policy", policy.create());
    }

    /** Returns those that are left. */
    List<Integer> replan(long enforcementWindow) {
        SimpleCapacityReplanner replanner = new SimpleCapacityReplanner();
        Fields.write(replanner, "clock", (Clock) now::get);
        replanner.init(QUEUE, queueSettings(Map.of("reservation-enforcement-window", enforcementWindow)));
        try {
            replanner.plan(this, null);
        } catch (PlanningException e) {
            throw new AssertionError(e);
        }
        return live();
    }

    List<Block> allocation(int id) {
        return Block.in(getReservationById(id(id)).getResourcesOverTime()).stream().filter(Block::holdsSomething)
            .toList();
    }

    List<Integer> live() {
        return counters(getAllReservations());
    }

    /** Each id with its acceptance time. A refused update should leave them alone. */
    List<String> holdings() {
        return getAllReservations().stream().map(each -> each.getReservationId() + "@" + each.getAcceptanceTime())
            .toList();
    }

    List<Integer> activeAt(long time) {
        return counters(getReservationsAtTime(time));
    }

    Amount loadAt(long time) {
        return Amount.of(getTotalCommittedResources(time));
    }

    ReservationAgent newAgent(Agent agent) {
        return agent.create();
    }

    ReservationAllocation newRecord(ReservationId id, String user, ReservationDefinition contract, List<Block> blocks) {
        return new InMemoryReservationAllocation(id, contract, user, QUEUE, contract.getArrival(),
            contract.getDeadline(), stored(contract, blocks), getResourceCalculator(), getMinimumAllocation());
    }

    static Map<ReservationInterval, Resource> stored(ReservationDefinition contract, List<Block> blocks) {
        long period = Long.parseLong(contract.getRecurrenceExpression());
        return Block.intervals(blocks.stream().flatMap(block -> block.folded(period)).toList());
    }

    private static List<Integer> counters(Collection<ReservationAllocation> reservations) {
        return reservations.stream().map(reservation -> (int) reservation.getReservationId().getId()).sorted().toList();
    }
}
