package bobbin.differential;

import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;

/** Hides the two figures that Hadoop's defects can spoil, while they do, and keeps that from spreading. */
final class Blur {
    private final Insight insight;
    private final Set<Integer> askedToMove = new HashSet<>();

    Blur(Hadoop hadoop) {
        insight = new Insight(hadoop);
    }

    /** Hadoop must have taken the step. */
    Run.Moment of(Run.Moment moment) {
        Step step = moment.step();
        if (step.call().hasMove()) {
            askedToMove.add(step.app());
        }
        if (step.call().hasAllocate() && !moment.outcome().refused() && !insight.hasHeadroom(step.app())) {
            insight.workOutUserLimits(step.app());
        }
        boolean spoilt = step.call().hasAllocate() && spoilsHeadroom(step.app());
        return new Run.Moment(step, spoilt ? withoutHeadroom(moment.outcome()) : moment.outcome(),
            insight.admitsNoApps() ? withoutAppLimits(moment.state()) : moment.state());
    }

    private boolean spoilsHeadroom(int app) {
        return !insight.hasHeadroom(app) || askedToMove.contains(app) && insight.remembersOnlyLabels(app);
    }

    private static Outcome withoutHeadroom(Outcome outcome) {
        return new Outcome(outcome.refused(), outcome.granted(), outcome.ended(), Size.NONE);
    }

    private static State withoutAppLimits(State state) {
        Set<State.Queue> queues = state.queues().stream()
            .map(old -> new State.Queue(old.path(), old.state(), old.apps(), old.active(), old.pending(), 0, 0))
            .collect(Collectors.toSet());
        return new State(state.containers(), state.apps(), queues, state.shares(), state.nodes());
    }
}
