package bobbin.hadoop;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The protocol's calls, one at a time. The first read or write claims the store, unless an election has. A session
 * never claims twice, so once fenced it stays fenced.
 */
final class Session implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final long RELEASE_TIMEOUT_MS = 2000;
    private static final int CLAIM_NAME = 1;
    private static final int CLAIM_IF_LAPSED = 2;
    private static final int GET_ID = 1;
    private static final int LOAD_CURSOR = 1;

    private final Servers servers;
    private final Link link;
    private final CompletableFuture<IOException> loss = new CompletableFuture<>();
    private final AtomicReference<Future<LoadedState>> loadingAhead = new AtomicReference<>();
    private long client;
    private long sequence;
    private long generation;
    /** Null until the store is claimed. */
    private Lease lease;

    /** Contacts no one. */
    Session(Servers servers) {
        this.servers = servers;
        link = new Link(servers, servers.settings.deadlineMs);
    }

    /** The listener learns that the claim could not be renewed: on a thread of its own, or now if it has happened. */
    void onLoss(Consumer<Exception> listener) {
        loss.thenAccept(listener);
    }

    synchronized Holder holder() throws IOException, InterruptedException {
        return link.call(request(Request.STATUS, new Message())).orThrow().holder;
    }

    /** Claims the store unless that holder has come back, or a rival was quicker. */
    synchronized boolean claimAfter(Holder gone) throws IOException, InterruptedException {
        Reply reply = claim(new Message().number(CLAIM_IF_LAPSED, gone.generation));
        if (reply.code != Refusal.Code.HELD) {
            hold(reply);
        }
        return lease != null;
    }

    /** Returns null if there is no such record. */
    synchronized ByteString get(String id) throws IOException, InterruptedException {
        claimOnce();
        Reply reply = link.call(request(Request.GET, new Message().text(GET_ID, id)));
        return reply.code == Refusal.Code.NOT_FOUND ? null : reply.orThrow().records.get(0).value;
    }

    /**
     * Begins the next {@link #loadAll} now, on another thread. Until it asks for the state, an activation writes only
     * the version and the epoch, which are no part of it.
     */
    void loadAhead() {
        FutureTask<LoadedState> loading = new FutureTask<>(() -> Loader.load(this::load));
        loadingAhead.set(loading);
        Threads.daemon("loader", loading).start();
    }

    LoadedState loadAll() throws IOException, InterruptedException {
        Future<LoadedState> begun = loadingAhead.getAndSet(null);
        try {
            return begun == null ? Loader.load(this::load) : begun.get();
        } catch (ExecutionException e) {
            throw new IOException(e.getCause().getMessage(), e.getCause());
        }
    }

    synchronized Reply load(byte[] cursor) throws IOException, InterruptedException {
        claimOnce();
        return link.call(request(Request.LOAD, pageAt(cursor))).orThrow();
    }

    /** The arguments of a load. A null cursor asks for the first page. */
    static Message pageAt(byte[] cursor) {
        return cursor == null ? new Message() : new Message().bytes(LOAD_CURSOR, cursor);
    }

    synchronized void write(Message changes) throws IOException, InterruptedException {
        claimOnce();
        writeWithoutClaiming(changes);
    }

    /** Fences no one: unless this session is the holder, the server refuses while the holder is live. */
    synchronized void writeWithoutClaiming(Message changes) throws IOException, InterruptedException {
        enrolOnce();
        link.call(numbered(Request.WRITE, changes)).orThrow();
    }

    @Override
    public void close() {
        link.close(); // Ends any call in progress, which holds the monitor.
        release();
    }

    private void enrolOnce() throws IOException, InterruptedException {
        if (client == 0) {
            client = link.call(request(Request.ENROL, new Message())).orThrow().client;
        }
    }

    private void claimOnce() throws IOException, InterruptedException {
        if (lease == null) {
            hold(claim(new Message()));
        }
    }

    private Reply claim(Message condition) throws IOException, InterruptedException {
        enrolOnce();
        return link.call(numbered(Request.CLAIM, condition.text(CLAIM_NAME, servers.settings.holderName)));
    }

    private void hold(Reply claim) throws Refusal {
        generation = claim.orThrow().generation;
        lease = new Lease(servers, request(Request.RENEW, new Message()), claim.leaseMs, this::lose);
        LOG.info("Claimed the store at {} as {}", servers.preferred(), servers.settings.holderName);
    }

    /** A call in progress ends first, since its caller may hold the lock that Hadoop takes to report a failure. */
    private void lose(IOException cause) {
        link.abort(cause);
        loss.complete(cause);
    }

    /** A short try is enough, since a lease that is not given up lapses. */
    private synchronized void release() {
        if (lease == null || loss.isDone()) {
            return;
        }
        lease.close();
        try (Link brief = new Link(servers, RELEASE_TIMEOUT_MS, RELEASE_TIMEOUT_MS)) {
            brief.call(numbered(Request.RELEASE, new Message())).orThrow();
        } catch (IOException e) {
            LOG.info("Did not release the store: {}", e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private Message numbered(int call, Message arguments) {
        sequence++;
        return request(call, arguments).number(Request.CLIENT, client).number(Request.SEQUENCE, sequence);
    }

    private Message request(int call, Message arguments) {
        return Request.of(servers.settings, call, arguments).number(Request.GENERATION, generation);
    }
}
