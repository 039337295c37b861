package bobbin.hadoop;

import java.io.IOException;
import java.util.function.Consumer;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The protocol's calls, one at a time. The first read or write claims the store. A session never claims twice, so
 * once fenced it stays fenced.
 */
final class Session implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final int PROTOCOL_VERSION = 1;
    private static final long RELEASE_TIMEOUT_MS = 2000;

    // Fields of Request.
    private static final int VERSION = 1;
    private static final int SECRET = 2;
    private static final int CLIENT = 3;
    private static final int SEQUENCE = 4;
    private static final int GENERATION = 5;
    private static final int ENROL = 10;
    private static final int CLAIM = 11;
    private static final int RENEW = 12;
    private static final int RELEASE = 13;
    private static final int WRITE = 14;
    private static final int GET = 15;
    private static final int LOAD = 16;

    private static final int CLAIM_NAME = 1;
    private static final int GET_ID = 1;
    private static final int LOAD_CURSOR = 1;

    private final Settings settings;
    private final Consumer<Exception> onLoss;
    private final Link link;
    private long client;
    private long sequence;
    private long generation;
    /** Null until the store is claimed. */
    private Lease lease;

    /** Contacts no one. {@code onLoss} learns, on a thread of its own, that the claim could not be renewed. */
    Session(Settings settings, Consumer<Exception> onLoss) {
        this.settings = settings;
        this.onLoss = onLoss;
        link = new Link(settings);
    }

    /** Returns null if there is no such record. */
    synchronized ByteString get(String id) throws IOException, InterruptedException {
        claimOnce();
        Reply reply = link.call(request(GET, new Message().text(GET_ID, id)));
        return reply.code == Refusal.Code.NOT_FOUND ? null : reply.orThrow().records.get(0).value;
    }

    /** A null cursor asks for the first page. */
    synchronized Reply load(byte[] cursor) throws IOException, InterruptedException {
        claimOnce();
        Message load = cursor == null ? new Message() : new Message().bytes(LOAD_CURSOR, cursor);
        return link.call(request(LOAD, load)).orThrow();
    }

    synchronized void write(Message changes) throws IOException, InterruptedException {
        claimOnce();
        writeWithoutClaiming(changes);
    }

    /** Fences no one: unless this session is the holder, the server refuses while the holder is live. */
    synchronized void writeWithoutClaiming(Message changes) throws IOException, InterruptedException {
        enrolOnce();
        link.call(numbered(WRITE, changes)).orThrow();
    }

    @Override
    public void close() {
        link.close(); // Ends any call in progress, which holds the monitor.
        release();
    }

    private void enrolOnce() throws IOException, InterruptedException {
        if (client == 0) {
            client = link.call(request(ENROL, new Message())).orThrow().client;
        }
    }

    private void claimOnce() throws IOException, InterruptedException {
        if (lease != null) {
            return;
        }
        enrolOnce();
        Reply claim = link.call(numbered(CLAIM, new Message().text(CLAIM_NAME, settings.holderName))).orThrow();
        generation = claim.generation;
        lease = new Lease(settings, request(RENEW, new Message()), claim.leaseMs, onLoss);
        LOG.info("Claimed the store at {} as {}", settings.url, settings.holderName);
    }

    /** One short try is enough, since a lease that is not given up lapses. */
    private synchronized void release() {
        if (lease == null) {
            return;
        }
        lease.close();
        try (Connection connection = new Connection(settings)) {
            connection.exchange(numbered(RELEASE, new Message()), RELEASE_TIMEOUT_MS).orThrow();
        } catch (IOException e) {
            LOG.info("Did not release the store at {}: {}", settings.url, e.toString());
        }
    }

    private Message numbered(int call, Message arguments) {
        sequence++;
        return request(call, arguments).number(CLIENT, client).number(SEQUENCE, sequence);
    }

    private Message request(int call, Message arguments) {
        return new Message().number(VERSION, PROTOCOL_VERSION).text(SECRET, settings.secret)
            .number(GENERATION, generation).nested(call, arguments);
    }
}
