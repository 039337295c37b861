package bobbin.hadoop;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Which server to call: the configured ones, the members that they name, and who among them leads. Any thread may ask.
 *
 * <p>A slow leader and a dead one are equally silent, and only the others can tell them apart. So during a silence a
 * scout thread for each of those asks it whether it leads now.
 */
final class Servers {
    private static final Logger LOG = LoggerFactory.getLogger(Servers.class);
    private static final long SCOUT_PAUSE_MS = 50;
    private static final long SCOUT_TIMEOUT_MS = 2000;
    private static final long SCOUT_LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(300);
    /** A leader never redirects, so it is asked this often who the members are. */
    private static final long ROLL_CALL_NANOS = TimeUnit.SECONDS.toNanos(30);

    final Settings settings;
    private final Set<URI> scouted = new HashSet<>();
    private List<URI> known;
    private int turn;
    private URI preferred;
    private long rollCallNanos = System.nanoTime();
    private long silenceNanos = System.nanoTime() - SCOUT_LINGER_NANOS;
    /** The latest leader that the scouts have found, and when they last did. */
    private URI leader;
    private Leadership leadersView;
    private long foundNanos;

    Servers(Settings settings) {
        this.settings = settings;
        known = settings.urls;
        preferred = known.get(0);
    }

    synchronized List<URI> known() {
        return known;
    }

    /** The one to try first. */
    synchronized URI preferred() {
        return preferred;
    }

    synchronized void noteAnswer(URI url) {
        preferred = url;
        if (System.nanoTime() - rollCallNanos >= 0) {
            rollCallNanos = System.nanoTime() + ROLL_CALL_NANOS;
            sendScout(url);
        }
    }

    /** Call it again and again while a try is unanswered. Returns whether that try is in vain. */
    synchronized boolean noteSilence(URI url, long sinceNanos) {
        silenceNanos = System.nanoTime();
        known.stream().filter(other -> !other.equals(url)).forEach(this::sendScout);
        return hasAnotherLed(url, sinceNanos);
    }

    synchronized URI afterRedirect(URI url, Leadership redirect) {
        learn(redirect.urls);
        return redirect.leader == null ? nextInTurn(url) : redirect.leader;
    }

    synchronized URI afterFailure(URI url, long sinceNanos) {
        return hasAnotherLed(url, sinceNanos) ? leader : nextInTurn(url);
    }

    @Override
    public String toString() {
        return known().stream().map(URI::toString).collect(Collectors.joining(","));
    }

    private boolean hasAnotherLed(URI url, long sinceNanos) {
        return leader != null && !leader.equals(url) && foundNanos - sinceNanos > 0;
    }

    /** Turns ignore redirects, which could otherwise lead round and round a few of the servers. */
    private URI nextInTurn(URI failed) {
        do {
            turn = (turn + 1) % known.size();
        } while (known.size() > 1 && known.get(turn).equals(failed));
        return known.get(turn);
    }

    private void learn(List<URI> members) {
        Set<URI> all = new LinkedHashSet<>(settings.urls);
        all.addAll(members);
        known = new ArrayList<>(all);
    }

    private void sendScout(URI url) {
        if (scouted.add(url)) {
            Threads.daemon("scout", () -> scout(url)).start();
        }
    }

    private void scout(URI url) {
        Message question = Request.of(settings, Request.MEMBERS, new Message());
        try (Connection connection = new Connection(settings, url, sinceNanos -> false)) {
            do {
                heed(url, connection.exchange(question, SCOUT_TIMEOUT_MS));
                Thread.sleep(SCOUT_PAUSE_MS);
            } while (isAnyoneWaiting());
        } catch (IOException | InterruptedException e) {
            LOG.debug("{} does not say who leads: {}", url, e.toString());
        } finally {
            recall(url);
        }
    }

    /** A term keeps the first URL found for its leader, or a slow one with two URLs would be left for itself. */
    private synchronized void heed(URI url, Reply reply) {
        Leadership view = reply.redirect == null ? reply.members : reply.redirect;
        if (view == null) {
            return;
        }
        learn(view.urls);
        if (view.isFromLeader && (view.isLaterThan(leadersView) || url.equals(leader))) {
            leader = url;
            leadersView = view;
            foundNanos = System.nanoTime();
        }
    }

    private synchronized boolean isAnyoneWaiting() {
        return System.nanoTime() - silenceNanos < SCOUT_LINGER_NANOS;
    }

    private synchronized void recall(URI url) {
        scouted.remove(url);
    }
}
