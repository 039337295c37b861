package bobbin.differential;

import cluster.Calls.Call;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Counts the scripts in which each rule decided a placement. It replays a script on bobbin without the rule, and sees
 * whether the containers then part from those that both schedulers agreed on.
 */
final class Influence {
    static final int ENOUGH = 5;

    private static final int REPLAYS_PER_SCRIPT = 2;
    private static final List<Rule> RULES = List.of(
        setting("dominant calculator", "resource-calculator"),
        shares("percent capacities", "[0-9.]+"),
        shares("weights", "[0-9]+w"),
        shares("absolute capacities", "\\[.*"),
        setting("maximum capacity", "maximum-capacity"),
        value("lending a non-exclusive partition", "(exclusive=false)", ""),
        value("keeping an exclusive partition", "gpu,ssd(", "gpu(exclusive=false),ssd("),
        setting("default label", "default-node-label-expression"),
        setting("mappings", "queue-mappings$"),
        setting("overriding mappings", "queue-mappings-override"),
        value("mappings by group", "=eng", "=none"),
        setting("queue states", "\\.state$"),
        setting("user limit factor", "user-limit-factor"),
        setting("minimum user limit", "minimum-user-limit-percent|user-settings"),
        setting("user weights", "user-settings"),
        setting("AM limit", "maximum-am-resource-percent"),
        setting("app limits", "maximum-applications|global-queue-max-application"),
        setting("max-parallel-apps of queues", "root.*max-parallel-apps"),
        setting("max-parallel-apps of users", "user\\..*max-parallel-apps"),
        setting("app priorities", "max-application-priority"),
        setting("default priority", "default-application-priority"),
        value("fair order", "fair", "fifo"),
        setting("size-based weight", "enable-size-based-weight"),
        value("priority-utilization", "priority-utilization", "utilization"),
        setting("node locality delay", "node-locality-delay"),
        setting("rack locality delay", "rack-locality-additional-delay"),
        setting("rack locality reset", "rack-locality-full-reset"),
        setting("look-all off", "reservations-continue-look-all-nodes"),
        setting("cap on assignments", "maximum-container-assignments"),
        setting("cap on off-switch assignments", "maximum-offswitch-assignments"),
        setting("single assignment", "multiple-assignments-enabled"),
        call("reprioritising", Call.CallCase.REPRIORITISE,
            call -> call.getReprioritiseBuilder().getAppBuilder().setId(0)),
        call("moves", Call.CallCase.MOVE, call -> call.getMoveBuilder().getAppBuilder().setId(0)),
        call("blacklists", Call.CallCase.ALLOCATE, call -> call.getAllocateBuilder().clearBlacklistAdditions()),
        call("relaxLocality", Call.CallCase.ALLOCATE,
            call -> call.getAllocateBuilder().getAsksBuilderList().forEach(ask -> ask.setRelaxLocality(true))));

    private final Ours ours;
    private final Map<String, Integer> counts = new TreeMap<>();
    private final Map<String, Integer> replays = new TreeMap<>();

    private record Rule(String name, UnaryOperator<Step> remove) {
        boolean isUsedIn(List<Run.Moment> history) {
            return history.stream().anyMatch(moment -> !remove.apply(moment.step()).equals(moment.step()));
        }
    }

    Influence(Ours ours) {
        this.ours = ours;
        RULES.forEach(rule -> counts.put(rule.name, 0));
    }

    /** Replays take time, so it tries the rules that it has tried least, until each has had enough influence. */
    void count(List<Run.Moment> history) throws IOException {
        List<Rule> wanted = RULES.stream().filter(rule -> counts.get(rule.name) < ENOUGH && rule.isUsedIn(history))
            .sorted(Comparator.comparing(rule -> replays.getOrDefault(rule.name, 0)))
            .limit(REPLAYS_PER_SCRIPT).toList();
        for (Rule rule : wanted) {
            replays.merge(rule.name, 1, Integer::sum);
            counts.merge(rule.name, placesOtherwise(rule, history) ? 1 : 0, Integer::sum);
        }
    }

    Map<String, Integer> counts() {
        return counts;
    }

    private boolean placesOtherwise(Rule rule, List<Run.Moment> history) throws IOException {
        ours.forget();
        for (Run.Moment moment : history) {
            Outcome outcome = ours.take(rule.remove.apply(moment.step()));
            if (moment.step().site() != null && outcome.refused() != moment.outcome().refused()) {
                return false;
            }
            if (moment.step().call().hasHeartbeat() && !ours.containers().equals(moment.state().containers())) {
                return true;
            }
        }
        return false;
    }

    private static Rule site(String name, UnaryOperator<Site> change) {
        return new Rule(name, step -> step.site() == null ? step : Step.configure(change.apply(step.site())));
    }

    private static Rule setting(String name, String keyPattern) {
        return site(name, site -> site.without(keyPattern));
    }

    private static Rule value(String name, String from, String to) {
        return site(name, site -> site.withValues((key, value) -> value.replace(from, to)));
    }

    /** Gives siblings equal shares in place of those that are written in this form. */
    private static Rule shares(String name, String valuePattern) {
        return site(name, site -> site.withValues((key, value) -> {
            if (!key.endsWith("capacity") || key.contains("root.accessible") || !value.matches(valuePattern)) {
                return value;
            }
            return key.endsWith(".capacity") ? "1w" : value.startsWith("[") ? "100" : value;
        }));
    }

    private static Rule call(String name, Call.CallCase kind, Consumer<Call.Builder> change) {
        return new Rule(name, step -> {
            if (step.call().getCallCase() != kind) {
                return step;
            }
            Call.Builder call = step.call().toBuilder();
            change.accept(call);
            return Step.of(call);
        });
    }
}
