package bobbin.hadoop;

import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A standby's trial load of the first pages, whose result is thrown away. Most of a cold JVM's load goes on loading
 * classes and compiling them, which is better done before the cluster waits for it.
 */
final class WarmUp implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WarmUp.class);
    private static final int PAGES = 32;

    private final Servers servers;
    private final Link link;
    private boolean hasBegun;
    private int pages;

    /** Contacts no one. */
    WarmUp(Servers servers) {
        this.servers = servers;
        link = new Link(servers, servers.settings.deadlineMs);
    }

    /** It claims nothing, and runs on a thread of its own. */
    void beginOnce() {
        if (!hasBegun) {
            hasBegun = true;
            Threads.daemon("warm-up", this::run).start();
        }
    }

    /** Ends it, if it is still under way. */
    @Override
    public void close() {
        link.close();
    }

    private void run() {
        try {
            int apps = Loader.load(this::fetch).getApplicationState().size();
            LOG.info("Warmed up by reading {} application(s)", apps);
        } catch (IOException | InterruptedException | RuntimeException e) {
            LOG.info("Did not finish warming up: {}", e.toString());
        } finally {
            close();
        }
    }

    private Reply fetch(byte[] cursor) throws IOException, InterruptedException {
        Reply page = link.call(Request.of(servers.settings, Request.LOAD, Session.pageAt(cursor))).orThrow();
        if (++pages == PAGES) {
            page.cursor = null;
        }
        return page;
    }
}
