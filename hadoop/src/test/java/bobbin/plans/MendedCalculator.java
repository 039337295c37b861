package bobbin.plans;

import static org.junit.Assert.assertFalse;

import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;

/** Hadoop's dominant calculator, but a quotient is the whole number that fits in every type. */
final class MendedCalculator extends DominantResourceCalculator {
    private final MendedPlan mended;

    MendedCalculator(MendedPlan mended) {
        this.mended = mended;
    }

    @Override
    public float divide(Resource cluster, Resource room, Resource gang) {
        long fit = Math.min(room.getMemorySize() / gang.getMemorySize(),
            room.getVirtualCores() / gang.getVirtualCores());
        long theirs = (long) super.divide(cluster, room, gang);
        assertFalse("Hadoop finds too little room", theirs < fit);
        return mended.mend(Defect.DOMINANT_FIT_TOO_HIGH, theirs, fit);
    }
}
