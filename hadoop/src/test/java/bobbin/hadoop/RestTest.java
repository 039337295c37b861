package bobbin.hadoop;

import static bobbin.differential.Showcase.ARRIVAL_MS;
import static bobbin.differential.Showcase.HOUR_MS;
import static bobbin.differential.Showcase.app;
import static org.junit.Assert.assertEquals;

import bobbin.differential.Quiet;
import bobbin.differential.Showcase;
import bobbin.differential.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.RuleChain;

/** A real ResourceManager's REST API beside two of bobbin's: one that schedules the same, and one that is its store. */
public class RestTest {
    private static final String[] HTTP = {"--http", "127.0.0.1:0"};
    private static final String ALWAYS = "Fields that differ";
    private static final String RUNNING_CLOCK = "elapsedTime$|remainingTimeInSeconds$";
    private static final String OWN_CLOCK = RUNNING_CLOCK + "|(started|launch|finished|expiry)Time$|Seconds$"
        + "|appAttempt.*startTime$|SecondsMap.*value$|acceptance-time$|clusterId$|clusterInfo.(id|startedOn)$";
    private static final String LIST = "reservation/list?queue=" + Showcase.PLAN;
    /** A logger keeps its level only while someone holds it. */
    private static final Logger JERSEY = Logger.getLogger("com.sun.jersey");

    private final Workspace workspace = new Workspace();
    @Rule
    public final RuleChain rules = RuleChain.outerRule(new Quiet()).around(workspace);
    private Showcase showcase;
    private Bobbin scheduler;
    private Bobbin store;

    @Test
    public void theAnswersDifferOnlyWhereTheManualSays() throws Exception {
        start(Showcase.SITE);
        loseNode();
        showcase.addNodes();
        showcase.endApps();
        showcase.runApps();
        showcase.reserve();
        Workspace.await("the last record", () -> store.ids("reservations").size() == 3);

        RestDifferences scheduled = new RestDifferences(OWN_CLOCK, ALWAYS, "Under bobbin's scheduler");
        compare(scheduled, scheduler, clusterPaths(), appPaths(), liveAppPaths(), reservationPaths());
        RestDifferences stored = new RestDifferences(RUNNING_CLOCK, ALWAYS, "When a ResourceManager holds the store");
        compare(stored, store, appPaths(), reservationPaths());
        assertEquals(List.of(List.of(), List.of()), List.of(scheduled.unlisted(), stored.unlisted()));
        assertEquals(List.of(List.of(), List.of()), List.of(scheduled.needless(), stored.needless()));
    }

    @Test
    public void soDoThoseAboutQueuesOfAbsoluteSize() throws Exception {
        start(Showcase.SITE.without("root|reservation").with("root.queues=a,b",
            "root.a.queues=c", "root.a.capacity=[memory=4096,vcores=4]",
            "root.a.maximum-capacity=[memory=8192,vcores=8]", "root.a.c.capacity=[memory=2048,vcores=2]",
            "root.b.capacity=[memory=8192,vcores=8]"));
        showcase.addNodes();
        RestDifferences differences = new RestDifferences(OWN_CLOCK, ALWAYS, "Under bobbin's scheduler");
        compare(differences, scheduler, List.of("scheduler", "metrics", "apps", "reservation/list?queue=b"));
        assertEquals(List.of(), differences.unlisted());
    }

    private void start(Site site) throws Exception {
        JERSEY.setLevel(Level.SEVERE);
        Path conf = workspace.path("conf");
        site.write(conf);
        scheduler = new Bobbin(workspace, "scheduler").serve(HTTP[0], HTTP[1], "--conf", conf.toString());
        store = new Bobbin(workspace, "store").serve(HTTP);
        OwnScheduler ours = workspace.own(new OwnScheduler(scheduler));
        showcase = workspace.own(new Showcase(workspace.path("rm"), site, store.configuration(), ours::take));
    }

    private void loseNode() throws Exception {
        showcase.addDoomedNode();
        reload(Showcase.SITE.with(YarnConfiguration.RM_NM_EXPIRY_INTERVAL_MS + "=1",
            YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS + "=1"));
        showcase.loseNode();
        Workspace.await("a lost node", () -> RestAnswer.get(scheduler.listener("http"), "metrics").values()
            .get("|clusterMetrics|lostNodes").asInt() == 1);
        reload(Showcase.SITE);
    }

    private void reload(Site site) throws Exception {
        int before = scheduler.server().log().length();
        site.write(workspace.path("conf"));
        scheduler.server().signal("HUP");
        Workspace.await("the reload", () -> scheduler.server().log().indexOf("queue(s) from", before) >= 0);
    }

    @SafeVarargs
    private void compare(RestDifferences differences, Bobbin bobbin, List<String>... groups) throws Exception {
        for (List<String> paths : groups) {
            for (String path : paths) {
                differences.compare(path, RestAnswer.get(showcase.url(), path),
                    RestAnswer.get(bobbin.listener("http"), path));
            }
        }
    }

    private static List<String> clusterPaths() {
        return List.of("info", "metrics", "scheduler", "nodes", "nodes?states=lost,Unhealthy", "nodes?states=new",
            "nodes?states=gone", "nodes/" + Showcase.BUSY + ":1", "nodes/" + Showcase.LOST + ":1", "nodes/none:1",
            "nodes/none", "nodes/none:x", "reservation/list", "reservation/list?queue=root.solo");
    }

    /** No record says that an app runs. */
    private static List<String> liveAppPaths() {
        return List.of("apps?states=running", "apps?state=ACCEPTED");
    }

    private static List<String> appPaths() {
        List<String> paths = new ArrayList<>(List.of("apps", "apps/application_1_x", "apps/job_1_1/state"));
        IntStream.rangeClosed(1, Showcase.APPS + 1).forEach(number -> Stream.of("", "/appattempts", "/state")
            .forEach(ending -> paths.add("apps/" + app(number) + ending)));
        Stream.of("states=finished,KILLED", "states=done", "finalStatus=FAILED", "finalStatus=failed", "user=bob",
            "user=nobody", "queue=root.solo", "queue=x", "name=N/A", "applicationTypes=spark,tez",
            "applicationTags=Nightly", "startedTimeBegin=1&startedTimeEnd=2", "startedTimeBegin=2&startedTimeEnd=1",
            "startedTimeBegin=-1", "finishedTimeBegin=1", "finishedTimeEnd=-1", "finishedTimeBegin=2&finishedTimeEnd=1",
            "limit=1&applicationTypes=spark", "limit=0", "limit=many", "deSelects=name",
            "deSelects=resourceRequests,timeouts,appNodeLabelExpression,amNodeLabelExpression,resourceInfo")
            .forEach(query -> paths.add("apps?" + query));
        return paths;
    }

    private static List<String> reservationPaths() {
        long later = ARRIVAL_MS + 5 * HOUR_MS + 1;
        String all = LIST + "&start-time=0&end-time=" + Long.MAX_VALUE;
        return List.of(LIST, all, all + "&include-resource-allocations=true", LIST + "&start-time=-1&end-time=-1",
            LIST + "&start-time=" + later + "&end-time=" + (later + 5 * HOUR_MS), LIST + "&start-time=1&end-time=2",
            LIST + "&start-time=2&end-time=1", all + "&reservation-id=reservation_1000000_0002",
            all + "&reservation-id=reservation_1000000_0009", all + "&reservation-id=application_1_1",
            all + "&reservation-id=reservation_1", all + "&reservation-id=reservation_1_x");
    }
}
