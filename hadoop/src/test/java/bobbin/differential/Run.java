package bobbin.differential;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Takes both schedulers through one script, and fails at the first step after which they differ. */
final class Run {
    private static final int STEPS = 400;

    /** A step, with what both sides agreed on after it. */
    record Moment(Step step, Outcome outcome, State state) {
    }

    static final class Difference extends Exception {
        private static final long serialVersionUID = 1;

        Difference(String message) {
            super(message);
        }
    }

    private final long seed;
    private final Ours ours;
    private final Hadoop hadoop;
    private final Defects defects;
    private final Blur blur;
    private final Path transcript;
    private final String[] settings;
    private final List<Moment> history = new ArrayList<>();

    /** The settings are added to each configuration of the script. */
    Run(long seed, Ours ours, Hadoop hadoop, Path transcript, String... settings) {
        this.seed = seed;
        this.ours = ours;
        this.hadoop = hadoop;
        defects = new Defects(hadoop);
        blur = new Blur(hadoop);
        this.transcript = transcript;
        this.settings = settings;
    }

    List<Moment> play(Coverage coverage) throws IOException, Difference {
        Script script = new Script(seed);
        Moment last = take(script.first());
        script.note(last.step, last.outcome);
        while (history.size() < STEPS) {
            Step step = script.propose(last.state);
            if (step != null && !defects.lieIn(step)) {
                Moment next = take(step);
                script.note(step, next.outcome);
                coverage.count(last.state, next, hadoop);
                last = next;
            }
        }
        return history;
    }

    private Moment take(Step step) throws IOException, Difference {
        Step given = step.site() == null ? step : Step.configure(step.site().with(settings));
        Moment mine;
        Moment theirs;
        try {
            theirs = blur.of(new Moment(step, hadoop.take(given), hadoop.state()));
            mine = blur.of(new Moment(step, ours.take(given), ours.state()));
        } catch (IOException | RuntimeException e) {
            throw new AssertionError(describe(step), e);
        }
        if (!mine.equals(theirs) || history.isEmpty() && mine.outcome.refused()) {
            throw new Difference(describe(step) + side("bobbin", ours, mine, theirs)
                + side("Hadoop", hadoop, theirs, mine));
        }
        history.add(mine);
        defects.note(mine);
        return mine;
    }

    private String describe(Step step) throws IOException {
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < history.size(); i++) {
            Moment moment = history.get(i);
            lines.add(i + ": " + moment.step + (moment.outcome.equals(Outcome.DONE) ? "" : " -> " + moment.outcome));
            (i == 0 ? moment.state.lines() : moment.state.linesNotIn(history.get(i - 1).state))
                .forEach(line -> lines.add("    " + line));
        }
        lines.add(history.size() + ": " + step + "\nThe state before that step:");
        history.stream().skip(Math.max(0, history.size() - 1)).forEach(moment -> lines.addAll(moment.state.lines()));
        Files.write(transcript, lines);
        return "seed " + seed + ", step " + history.size() + ": " + step + "\n  the steps are in " + transcript;
    }

    private static String side(String name, Side side, Moment own, Moment other) {
        List<String> lines = new ArrayList<>(own.state.linesNotIn(other.state));
        if (own.outcome.refused() || !own.outcome.equals(other.outcome)) {
            lines.add(0, own.outcome.refused() ? "refused: " + side.complaint() : own.outcome.toString());
        }
        return "\n  " + name + ":\n    " + String.join("\n    ", lines);
    }
}
