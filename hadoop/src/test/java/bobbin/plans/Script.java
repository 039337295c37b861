package bobbin.plans;

import static org.junit.Assert.assertFalse;

import bobbin.differential.Dice;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Random steps, played on Hadoop's plan and on the mended one. The two may part only in a step where a mend has fired.
 * From there on, the script is not a comparison with Hadoop, and its expectations are those of the mended plan.
 */
final class Script {
    private final Cases cases;
    private final Dice dice;
    private final RandomPlans random;
    private final HadoopPlan hadoop;
    private final MendedPlan mended;
    private final List<Map<String, Object>> steps = new ArrayList<>();
    private final Set<String> covered = new TreeSet<>();
    private boolean parted;
    private int lastId;

    private Script(Cases cases, long seed) {
        this.cases = cases;
        dice = new Dice(seed);
        random = new RandomPlans(dice);
        hadoop = new HadoopPlan(random.terms);
        mended = new MendedPlan(random.terms, random.origin);
    }

    static void ofThePlan(Cases cases, long seed) {
        Script script = new Script(cases, seed);
        script.repeat(6, 14, script::put, script::put, script::put, script::put, script::disturb);
        script.finish(seed);
    }

    static void ofTheAgents(Cases cases, long seed) {
        Script script = new Script(cases, -seed);
        script.repeat(0, 3, script::put);
        script.repeat(3, 8, script::submit, script::submit, script::submit, script::submit, script::submit,
            script::update, script::update, script::disturb);
        script.finish(seed);
    }

    private void repeat(int least, int most, Runnable... choices) {
        for (int i = dice.between(least, most); i > 0; i--) {
            dice.oneOf(choices).run();
        }
    }

    private void finish(long seed) {
        check();
        cases.add(seed, "plan", Cases.object("plan", random.terms, "steps", steps));
        if (!parted) {
            covered.forEach(cases::count);
        }
    }

    private void disturb() {
        dice.<Runnable>oneOf(this::delete, this::setPolicy, this::setCapacity, this::shrink, this::shrink, this::check)
            .run();
    }

    private void put() {
        int id = ++lastId;
        String user = random.user();
        RandomPlans.Window window = random.window();
        List<Block> blocks = random.blocks(window);
        long now = tick();
        Verdict verdict = onBoth(plan -> plan.put(id, user, window.start(), window.end(), window.period(), blocks));
        add("op", "put", "now", now, "id", label(id), "user", user, "start", window.start(), "end", window.end(),
            "period", window.period(), "intervals",
            blocks.stream().flatMap(block -> block.folded(window.period())).toList(), "expect", verdict);
        covered.add("put " + (window.period() > 0 ? "recurring: " : "one-off: ") + verdict.outcome());
    }

    private void submit() {
        request("submit", ++lastId, random.user());
    }

    private void update() {
        Integer id = dice.pick(mended.live());
        if (id != null) {
            request("update", id,
                dice.percent(95) ? mended.getReservationById(HadoopPlan.id(id)).getUser() : random.user());
        }
    }

    private void request(String op, int id, String user) {
        Agent agent = random.agent();
        Definition definition = random.definition();
        long now = tick();
        if (!parted && definition.stages().stream().anyMatch(stage -> stage.duration() < 1)) {
            part(Set.of(Defect.DURATION_UNCHECKED)); // Hadoop is not asked, since it can loop for ever.
        }
        Verdict verdict = onBoth(plan -> plan.request(id, user, agent, definition));
        add("op", op, "now", now, "id", label(id), "user", user, "agent", agent, "definition", definition,
            "expect", verdict);
        covered.add(op + ": " + verdict.outcome());
        if (verdict.accepted()) {
            covered.add(agent + (definition.stages().size() > 1 ? " " + definition.interpreter() : " one stage"));
            covered.add(agent + (definition.recurrence().equals("0") ? " one-off" : " recurring"));
            covered.add(agent + " " + random.terms.calculator());
            covered.add(agent + (definition.arrival() % random.terms.step() == 0 ? " on a step" : " between steps"));
        }
    }

    private void delete() {
        Integer id = dice.pick(mended.live());
        if (id != null) {
            change(plan -> plan.deleteReservation(HadoopPlan.id(id)), "op", "delete", "id", label(id));
        }
    }

    private void setPolicy() {
        Policy policy = random.policy();
        change(plan -> plan.setPolicy(policy), "op", "set_policy", "policy", policy);
    }

    private void setCapacity() {
        setCapacity(random.capacity(dice.between(60, 150)));
    }

    private void setCapacity(Amount capacity) {
        change(plan -> plan.setTotalCapacity(capacity.resource()), "op", "set_capacity", "capacity", capacity);
    }

    private void shrink() {
        setCapacity(random.capacity(dice.between(30, 90)));
        long now = Math.max(tick(), dice.percent(50) ? random.origin : random.time());
        setClocks(now);
        long window = dice.oneOf(1, 20, 100, 300);
        int before = mended.live().size();
        List<Integer> left = onBoth(plan -> plan.replan(window));
        add("op", "replan", "now", now, "enforcement_window", window);
        add("op", "check", "live", labels(left));
        int victims = before - left.size();
        covered.add("replan: " + (victims == 0 ? "no victim" : victims == 1 ? "one victim" : "more victims"));
    }

    private void check() {
        List<Long> times = Stream.generate(() -> random.time() + dice.between(0, 100)).limit(6).toList();
        long time = times.get(0);
        add("op", "check", "live", labels(onBoth(HadoopPlan::live)),
            "at", onBoth(plan -> times.stream().map(each -> new Point(each, plan.loadAt(each))).toList()),
            "active", Cases.object("time", time, "ids", labels(onBoth(plan -> plan.activeAt(time)))));
    }

    /** Often time stands still, so that acceptance times tie. */
    private long tick() {
        setClocks(mended.now.get() + dice.between(0, 1));
        return mended.now.get();
    }

    private void setClocks(long now) {
        hadoop.now.set(now);
        mended.now.set(now);
    }

    private void change(Consumer<HadoopPlan> action, Object... step) {
        onBoth(plan -> {
            action.accept(plan);
            return true;
        });
        add(step);
        covered.add((String) step[1]);
    }

    private <T> T onBoth(Function<HadoopPlan, T> action) {
        mended.fired.clear();
        T answer = action.apply(mended);
        covered.addAll(mended.events);
        if (parted) {
            return answer;
        }
        Object theirs = onHadoop(action);
        if (!answer.equals(theirs) || !hadoop.holdings().equals(mended.holdings())) {
            assertFalse("after " + steps.size() + " steps no defect explains Hadoop's " + theirs + " for " + answer,
                mended.fired.isEmpty());
            part(mended.fired);
        }
        return answer;
    }

    private void part(Set<Defect> causes) {
        parted = true;
        cases.countParting(causes);
    }

    private Object onHadoop(Function<HadoopPlan, ?> action) {
        try {
            return action.apply(hadoop);
        } catch (IllegalArgumentException | NullPointerException e) {
            return e;
        }
    }

    private void add(Object... step) {
        steps.add(Cases.object(step));
    }

    private static String label(int id) {
        return "r" + id;
    }

    private static List<String> labels(List<Integer> ids) {
        return ids.stream().map(Script::label).toList();
    }
}
