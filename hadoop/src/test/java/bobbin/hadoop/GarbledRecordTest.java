package bobbin.hadoop;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.junit.Rule;
import org.junit.Test;

/** A real ResourceManager on a store with a damaged record. */
public class GarbledRecordTest {
    private static final int APPS = 10_000;
    private static final int GARBLED = 4321;
    private static final int PADDING = 200;

    @Rule
    public final Workspace workspace = new Workspace();

    @Test
    public void itStartsWithAllTheOthersAndStatusNamesThatOne() throws Exception {
        Bobbin bobbin = new Bobbin(workspace).serve();
        DrivenStore store = DrivenStore.active(workspace, bobbin.configuration());
        IntStream.rangeClosed(1, APPS).forEach(number -> store.queueNew(app(number)));
        store.awaitIssued(APPS);
        store.updateNow(app(APPS)).get();
        store.stop();
        bobbin.server().terminate();
        bobbin.garble(Fixtures.padding(GARBLED, PADDING));
        bobbin.serve();

        Yarn yarn = new Yarn(workspace, bobbin, Yarn.TESTED);
        yarn.site.setInt("yarn.resourcemanager.max-completed-applications", APPS);
        Manager manager = yarn.startResourceManager(null).awaitActive();
        Set<ApplicationId> others = IntStream.rangeClosed(1, APPS).filter(number -> number != GARBLED)
            .mapToObj(Fixtures::appId).collect(Collectors.toSet());
        assertEquals(others,
            manager.reports().stream().map(ApplicationReport::getApplicationId).collect(Collectors.toSet()));
        JsonNode alarms = bobbin.status().get("alarms");
        assertEquals(1, alarms.size());
        assertTrue(alarms.get(0).asText().startsWith(Fixtures.appId(GARBLED) + " is damaged"));
    }

    /** The garbled one is live, as is every hundredth. */
    private static ApplicationStateData app(int number) {
        ApplicationStateData app = Fixtures.app(number, PADDING);
        ApplicationSubmissionContext context = app.getApplicationSubmissionContext();
        context.setQueue("default");
        context.setPriority(Priority.newInstance(0));
        context.setResource(Manager.CONTAINER);
        if (number % 100 != GARBLED % 100) {
            app.setState(RMAppState.KILLED);
        }
        return app;
    }
}
