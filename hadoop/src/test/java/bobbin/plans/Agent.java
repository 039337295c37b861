package bobbin.plans;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.AlignedPlannerWithGreedy;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.GreedyReservationAgent;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.ReservationAgent;

/** A choice of agent. The aligned one falls back to the greedy one. */
public record Agent(String type, boolean early, int smoothness) {
    boolean aligns() {
        return type.equals("aligned");
    }

    public ReservationAgent create() {
        Configuration settings = new Configuration(false);
        settings.setBoolean(ReservationAgent.FAVOR_EARLY_ALLOCATION, early);
        settings.setInt(AlignedPlannerWithGreedy.SMOOTHNESS_FACTOR, smoothness);
        ReservationAgent agent = aligns() ? new AlignedPlannerWithGreedy() : new GreedyReservationAgent();
        agent.init(settings);
        return agent;
    }

    @Override
    public String toString() {
        return type + (early ? " early" : " late");
    }
}
