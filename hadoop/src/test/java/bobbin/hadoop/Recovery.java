package bobbin.hadoop;

import bobbin.differential.BareManager;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationSystem;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;

/** A real ResourceManager's recovery, within this process. What it would write goes nowhere. */
final class Recovery extends BareManager {
    static final String STOPS = "stops the ResourceManager";
    static final String RESERVATION = "reservation";

    private final Map<String, String> lost = new TreeMap<>();

    private Recovery(Path conf) {
        super(conf);
    }

    /** The outcome for each lost app by its name, and for the state's one reservation if that is lost. */
    static Map<String, String> losses(Path conf, Set<String> labels, RMState state) throws Exception {
        Recovery recovery = new Recovery(conf);
        try {
            recovery.open();
            if (!labels.isEmpty()) {
                recovery.rmContext.getNodeLabelManager().addToCluserNodeLabelsWithDefaultExclusivity(labels);
            }
            recovery.run(state);
        } finally {
            recovery.stop();
        }
        return recovery.lost;
    }

    @Override
    protected boolean storesForReal(Configuration conf) {
        return false;
    }

    private void run(RMState state) throws Exception {
        List<ApplicationStateData> apps = List.copyOf(state.getApplicationState().values());
        state.getApplicationState().clear();
        recover(state);
        ReservationSystem plans = rmContext.getReservationSystem();
        if (plans == null
            || plans.getAllPlans().values().stream().allMatch(plan -> plan.getAllReservations().isEmpty())) {
            lost.put(RESERVATION, "DROPPED");
        }
        apps.forEach(this::recoverApp);
        events.drain();
        for (ApplicationStateData stored : apps) {
            RMApp app = rmContext.getRMApps().get(stored.getApplicationSubmissionContext().getApplicationId());
            if (stored.getState() == null && app != null && app.getState() != RMAppState.ACCEPTED) {
                lost.putIfAbsent(app.getName(), app.getState().toString());
            }
        }
    }

    /** One at a time, since the first that throws would hide the rest. */
    private void recoverApp(ApplicationStateData app) {
        RMState state = new RMState();
        state.getApplicationState().put(app.getApplicationSubmissionContext().getApplicationId(), app);
        try {
            rmAppManager.recover(state);
        } catch (Exception e) {
            lost.put(app.getApplicationSubmissionContext().getApplicationName(), STOPS);
        }
    }
}
