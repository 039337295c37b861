package bobbin.bench;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore.RMState;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;

/** The apps in a store: every {@code step}th from {@code first}. Multiples of {@code liveEvery} are live. */
record Population(int first, int step, int apps, int liveEvery, int tokensEach) {
    private static final int GENERATED_TOGETHER = 2000;

    interface Sink {
        void accept(List<Entry> entriesOfOneApp) throws Exception;
    }

    /** One app in ten is live. */
    static Population usual(int apps) {
        return new Population(1, 1, apps, 10, 0);
    }

    Population withTokens(int each) {
        return new Population(first, step, apps, liveEvery, each);
    }

    /** As many apps again, from where these end. */
    Population next() {
        return new Population(number(apps), step, apps, liveEvery, tokensEach);
    }

    int liveApps() {
        return (int) IntStream.range(0, apps).map(this::number).filter(this::isLive).count();
    }

    Stream<App> stream() {
        return IntStream.range(0, apps).map(this::number).mapToObj(App::new);
    }

    Entry newestApp() {
        return entries(apps - 1).get(0);
    }

    void forEachApp(Sink sink) throws Exception {
        for (int start = 0; start < apps; start += GENERATED_TOGETHER) {
            IntStream indexes = IntStream.range(start, Math.min(apps, start + GENERATED_TOGETHER));
            for (List<Entry> entries : indexes.parallel().mapToObj(this::entries).toList()) {
                sink.accept(entries);
            }
        }
    }

    void expectLoaded(RMState state) {
        List<ApplicationStateData> loaded = List.copyOf(state.getApplicationState().values());
        Bench.expect("apps", apps, loaded.size());
        Bench.expect("live apps", liveApps(), (int) loaded.stream().filter(app -> app.getState() == null).count());
        Bench.expect("attempts", apps, loaded.stream().mapToInt(ApplicationStateData::getAttemptCount).sum());
        Bench.expect("tokens", apps * tokensEach, state.getRMDTSecretManagerState().getTokenState().size());
    }

    boolean isLive(int number) {
        return number % liveEvery == 0;
    }

    private List<Entry> entries(int index) {
        return new App(number(index)).entries(isLive(number(index)), tokensEach);
    }

    private int number(int index) {
        return first + index * step;
    }
}
