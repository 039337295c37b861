package bobbin.differential;

/** Keeps scripts away from Hadoop's defects. DifferencesTest shows each of them. */
final class Defects {
    private final Hadoop hadoop;

    Defects(Hadoop hadoop) {
        this.hadoop = hadoop;
    }

    static boolean isReserved(State state, State.App app, int priority, long request) {
        return state.containersOf(app.id()).stream().anyMatch(
            container -> container.isReserved() && container.priority() == priority && container.request() == request);
    }

    /** Whether Hadoop might meet one in this step. */
    boolean lieAhead(Step step, State state) {
        return false;
    }
}
