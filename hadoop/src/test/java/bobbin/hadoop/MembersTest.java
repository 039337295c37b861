package bobbin.hadoop;

import static bobbin.hadoop.Fixtures.MIB;
import static bobbin.hadoop.Fixtures.app;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType.APP_NEW_SAVED;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertTrue;

import java.net.URI;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** The class on a cluster of three servers. */
public class MembersTest {
    private static final int APPS = 3000;

    @Rule
    public final Workspace workspace = new Workspace();
    private Members members;
    private Configuration conf;

    @Before
    public void serve() throws Exception {
        members = new Members(workspace);
        conf = members.configuration();
        conf.set(Settings.DEADLINE, "1h"); // So no test gets on by a try's timeout.
    }

    @Test
    public void writesAndLoadsOutlastTheirLeaders() throws Exception {
        conf.set(Settings.URL, members.follower().url());
        DrivenStore store = DrivenStore.active(workspace, conf);
        Bobbin paused = members.leader();
        for (int number = 0; number < APPS; number++) {
            store.queueNew(app(number, 4000));
        }
        store.expect(APP_NEW_SAVED, 0);
        paused.server().freeze();
        store.queueNew(app(APPS));
        for (int number = 1; number <= APPS; number++) {
            store.expect(APP_NEW_SAVED, number);
        }
        paused.server().signal("CONT");
        members.settle();
        store.expectNothing();
        store.stop();
        assertFalse(members.leader().isHeld());

        assertEquals(APPS + 1, appsLoadedThoughTheLeaderIsKilled());
    }

    @Test
    public void theLeadersAddressAloneIsEnoughToOutlastIt() throws Exception {
        Bobbin leader = members.leader();
        conf.set(Settings.URL, leader.tlsUrl());
        Servers servers = new Servers(new Settings(conf));
        Session session = workspace.own(new Session(servers));
        session.get("epoch");
        Workspace.await("the members to be known", () -> servers.known().size() == 3);
        leader.kill();
        session.write(new Write().putNewApp(Fixtures.appId(1).toString(), app(1, 30 * MIB).getProto()).changes);
        assertEquals(List.of(Fixtures.appId(1).toString()), members.leader().ids("apps"));
    }

    @Test
    public void aSlowLeaderIsNotLeftButASlowFollowerIs() throws Exception {
        URI leader = URI.create(members.leader().tlsUrl());
        URI follower = URI.create(members.follower().tlsUrl());
        conf.set(Settings.URL, conf.get(Settings.URL) + "," + members.leader().url());
        Servers servers = new Servers(new Settings(conf));
        long start = System.nanoTime();
        Workspace.await("the leader to be found", () -> servers.noteSilence(follower, start));
        URI found = servers.afterFailure(follower, start);
        assertTrue(found.equals(leader) || found.toString().equals(members.leader().url()));

        for (int look = 0; look < 10; look++) {
            assertFalse("it was left for its other address", servers.noteSilence(found, start));
            Thread.sleep(50);
        }
    }

    private long appsLoadedThoughTheLeaderIsKilled() throws Exception {
        Session session = workspace.own(new Session(new Servers(new Settings(conf))));
        Reply page = session.load(null);
        assertNotNull(page.cursor);
        members.leader().kill();
        long apps = appsOn(page);
        while (page.cursor != null) {
            page = session.load(page.cursor);
            apps += appsOn(page);
        }
        return apps;
    }

    private static long appsOn(Reply page) {
        return page.records.stream().filter(record -> record.kind == Reply.Kind.APP).count();
    }
}
