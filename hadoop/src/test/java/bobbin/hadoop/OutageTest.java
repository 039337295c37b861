package bobbin.hadoop;

import static bobbin.hadoop.Fixtures.MIB;
import static bobbin.hadoop.Fixtures.app;
import static org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType.APP_NEW_SAVED;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** A server that is away is waited for, but only until the deadline. */
public class OutageTest {
    private static final long DEADLINE_MS = 2000;

    @Rule
    public final Workspace workspace = new Workspace();
    private Bobbin bobbin;

    @Before
    public void serve() throws Exception {
        bobbin = new Bobbin(workspace).serve("--lease", "1");
    }

    @Test
    public void killsInTheMiddleOfWritingLoseAndRepeatNothing() throws Exception {
        DrivenStore store = DrivenStore.active(workspace, bobbin.configuration());
        for (int number = 0; number < 8000; number++) {
            store.queueNew(app(number, 4000));
        }
        for (int number = 0; number < 8000; number++) {
            store.expect(APP_NEW_SAVED, number);
            if (number % 2000 == 0) {
                bobbin.kill();
                bobbin.serve();
            }
        }
        store.expectNothing();
        assertEquals(8000, store.loadState().getApplicationState().size());
    }

    @Test
    public void anIdleHolderOutlastsAnOutageLongerThanItsLease() throws Exception {
        DrivenStore store = DrivenStore.active(workspace, bobbin.configuration());
        bobbin.server().terminate();
        Thread.sleep(2500);
        bobbin.serve("--lease", "1");
        Thread.sleep(1500); // The lease that a starting server grants has run out by now.
        assertTrue(bobbin.isHeld());

        store.queueNew(app(1));
        store.expect(APP_NEW_SAVED, 1);
    }

    @Test
    public void aWriteToADeadServerFailsAtTheDeadline() throws Exception {
        DrivenStore store = impatientStore();
        bobbin.kill();
        long start = System.nanoTime();
        store.queueNew(app(1));
        store.expectFatal(Refusal.Code.UNAVAILABLE);
        assertTookTheDeadline(start);
        store.expectNothing();
    }

    @Test
    public void aWriteThatAFrozenServerDoesNotReadFailsAtTheDeadline() throws Exception {
        DrivenStore store = impatientStore();
        bobbin.server().freeze();
        long start = System.nanoTime();
        assertThrows(ExecutionException.class, store.updateNow(app(1, 24 * MIB))::get);
        assertTookTheDeadline(start);
        store.expectFatal(Refusal.Code.UNAVAILABLE);
        bobbin.kill();
    }

    @Test
    public void anIdleHolderGivesUpAtTheDeadline() throws Exception {
        DrivenStore store = impatientStore();
        bobbin.kill();
        long start = System.nanoTime();
        store.expectFatal(Refusal.Code.UNAVAILABLE);
        assertTookTheDeadline(start);
    }

    @Test
    public void aLoadFromADeadServerFailsAtTheDeadline() throws Exception {
        DrivenStore store = impatientStore();
        bobbin.kill();
        long start = System.nanoTime();
        Refusal refusal = assertThrows(Refusal.class, store::loadState);
        assertTookTheDeadline(start);
        assertTrue(refusal.getMessage(), refusal.getMessage().contains("no answer from " + bobbin.url()));
    }

    private DrivenStore impatientStore() throws Exception {
        Configuration conf = bobbin.configuration();
        conf.setLong(Settings.DEADLINE, DEADLINE_MS);
        return DrivenStore.active(workspace, conf);
    }

    private static void assertTookTheDeadline(long startNanos) {
        long tookMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
        assertTrue("took " + tookMs + " ms", tookMs > DEADLINE_MS * 3 / 4 && tookMs < DEADLINE_MS * 3);
    }
}
