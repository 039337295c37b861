package bobbin.hadoop;

import org.apache.hadoop.thirdparty.protobuf.MessageLite;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.StoreLimitException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The changes of one store operation, applied all or none, and what became of them. */
final class Write {
    static final int MAX_RECORD_BYTES = 32 << 20;
    /** An app's record grows as it runs, and only a new app can be refused without harm. */
    static final int MAX_NEW_APP_BYTES = 31 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(Write.class);

    // The field of Write, the fields of Change, and its actions.
    private static final int CHANGES = 1;
    private static final int ACTION = 1;
    private static final int ID = 2;
    private static final int PLAN = 3;
    private static final int VALUE = 4;
    private static final int USE_RESERVE = 5;
    private static final int PUT = 1;
    private static final int REMOVE = 2;
    private static final int REMOVE_ALL = 3;

    Message changes = new Message();
    /** The id of the app that this write ends, while it may still be turned into a removal. */
    private String endedApp;
    private boolean refusable;
    private Refusal refusal;
    private volatile boolean settled;

    /** Serializes on the caller's thread, which runs while the server works on the batch before. */
    Write put(String id, MessageLite value) throws StoreLimitException {
        return put(id, value.toByteArray());
    }

    Write put(String id, byte[] value) throws StoreLimitException {
        requireRoom(id, value.length, MAX_RECORD_BYTES);
        return add(putEvenIfFull(id).bytes(VALUE, value));
    }

    Write putNewApp(String id, MessageLite value) throws StoreLimitException {
        requireRoom(id, value.getSerializedSize(), MAX_NEW_APP_BYTES);
        refusable = true;
        return add(change(PUT, id).bytes(VALUE, value.toByteArray()));
    }

    /**
     * An end that cannot be stored removes the app instead. Hadoop saves the end even of an app that was refused, and
     * an earlier record left in place would run the app again.
     */
    Write putEndedApp(String id, MessageLite value) {
        endedApp = id;
        try {
            put(id, value);
        } catch (StoreLimitException e) {
            becomeRemoval(e);
        }
        return this;
    }

    Write putReservation(String plan, String id, MessageLite value) {
        return putUnlessOversized(id, putEvenIfFull(id).text(PLAN, plan), value.toByteArray());
    }

    Write putToken(String id, byte[] value) {
        return putUnlessOversized(id, putEvenIfFull(id), value);
    }

    Write remove(String id) {
        return add(change(REMOVE, id));
    }

    Write removeReservation(String plan, String id) {
        return add(change(REMOVE, id).text(PLAN, plan));
    }

    Write removeAll() {
        return add(new Message().number(ACTION, REMOVE_ALL));
    }

    void markDurable() {
        settled = true;
    }

    /** Returns whether the write has changed into one that is worth sending. */
    boolean fallBack(Refusal cause) {
        if (endedApp == null || cause.code == Refusal.Code.FULL) {
            return false;
        }
        becomeRemoval(cause);
        return true;
    }

    /** Throws the refusal unless the ResourceManager can carry on without this write. */
    void markRefused(Refusal cause) throws Refusal {
        if (!refusable) {
            throw cause;
        }
        refusal = cause;
        settled = true;
    }

    /** Whether it is durable or harmlessly refused. A write that failed never settles. */
    boolean isSettled() {
        return settled;
    }

    /** For a settled write: null if it is durable. */
    Refusal refusal() {
        return refusal;
    }

    /** Hadoop cannot refuse a token or a reservation, and one user's must not stop the ResourceManager. */
    private Write putUnlessOversized(String id, Message change, byte[] value) {
        if (value.length <= MAX_RECORD_BYTES) {
            return add(change.bytes(VALUE, value));
        }
        LOG.error("{} is over the limit of {} bytes and is not stored, so it will not survive a restart or failover",
            id, MAX_RECORD_BYTES);
        return this;
    }

    private void becomeRemoval(Exception cause) {
        LOG.warn("{} has ended and cannot be stored, so it is removed: {}", endedApp, cause.getMessage());
        changes = new Message();
        remove(endedApp);
        endedApp = null;
    }

    private Write add(Message change) {
        changes.nested(CHANGES, change);
        return this;
    }

    private static Message putEvenIfFull(String id) {
        return change(PUT, id).number(USE_RESERVE, 1);
    }

    private static Message change(int action, String id) {
        return new Message().number(ACTION, action).text(ID, id);
    }

    private static void requireRoom(String id, int size, int limit) throws StoreLimitException {
        if (size > limit) {
            throw new StoreLimitException("bobbin: " + id + " takes " + size + " bytes, over the limit of " + limit);
        }
    }
}
