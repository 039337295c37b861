package bobbin.plans;

import static org.junit.Assert.assertTrue;

import bobbin.differential.Fields;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.ReservationRequest;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.ContractValidationException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.IterativePlanner;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.StageAllocatorLowCostAligned;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.StageExecutionIntervalByDemand;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.StageExecutionIntervalUnconstrained;

/** Hadoop's loop over the stages, with the defects around it mended. */
final class MendedPlanner extends IterativePlanner {
    private final MendedPlan mended;
    private final Agent agent;
    private final boolean greedy;

    /** The agent may be the aligned one, whose fallback is greedy. */
    MendedPlanner(MendedPlan mended, Agent agent, boolean greedy) {
        super(greedy ? new StageExecutionIntervalUnconstrained() : new StageExecutionIntervalByDemand(),
            greedy ? new MendedGreedy(mended, agent.early())
                : new StageAllocatorLowCostAligned(agent.smoothness(), agent.early()), agent.early());
        this.mended = mended;
        this.agent = agent;
        this.greedy = greedy;
    }

    @Override
    protected boolean allocateUser(ReservationId id, String user, Plan plan, ReservationDefinition contract,
            ReservationAllocation old) throws PlanningException {
        List<Block> blocks = Block.in(computeJobAllocation(plan, id, contract, user));
        long period = Long.parseLong(contract.getRecurrenceExpression());
        if (period > 0 && blocks.get(0).start() / period != (blocks.get(blocks.size() - 1).end() - 1) / period) {
            mended.fired.add(Defect.PERIOD_BOUNDARY_CUTS);
        }
        ReservationAllocation record = mended.newRecord(id, user, contract, blocks);
        boolean done = old == null ? plan.addReservation(record, false) : plan.updateReservation(record);
        if (greedy && agent.aligns()) {
            mended.events.add("placed by the fallback to greedy");
        }
        return done;
    }

    /** Hadoop reads the load only over the whole steps within the window, so it is given a wider one. */
    @Override
    protected void initialize(Plan plan, ReservationId id, ReservationDefinition contract) throws PlanningException {
        long arrival = contract.getArrival();
        long deadline = contract.getDeadline();
        super.initialize(plan, id, ReservationDefinition.newInstance(stepRoundDown(arrival, plan.getStep()),
            stepRoundUp(deadline, plan.getStep()), contract.getReservationRequests(), "wider"));
        RLESparseResourceAllocation right = Fields.read(this, "planLoads");
        try {
            super.initialize(plan, id, contract);
            if (!greedy) {
                mended.mend(Defect.COST_MISREADS_PART_STEPS, levels(Fields.read(this, "planLoads"), arrival, deadline),
                    levels(right, arrival, deadline));
            }
        } catch (IllegalArgumentException e) {
            assertTrue("Hadoop throws only for a backward window",
                stepRoundUp(arrival, plan.getStep()) > stepRoundDown(deadline, plan.getStep()));
            mended.fired.add(Defect.BACKWARD_WINDOW_THROWS);
        }
        Fields.write(this, "planLoads", right);
    }

    @Override
    protected Map<ReservationInterval, Resource> computeStageAllocation(Plan plan, ReservationRequest stage, long from,
            long to, long period, String user, ReservationId oldId) throws PlanningException {
        if (stage.getDuration() < 1) {
            throw new ContractValidationException("no duration");
        }
        return super.computeStageAllocation(plan, stage, from, to, period, user, oldId);
    }

    private static List<Amount> levels(RLESparseResourceAllocation curve, long start, long end) {
        return LongStream.range(start, end).mapToObj(time -> curve.getCumulative().floorEntry(time))
            .map(point -> point == null || point.getValue() == null ? Amount.NONE : Amount.of(point.getValue()))
            .toList();
    }
}
