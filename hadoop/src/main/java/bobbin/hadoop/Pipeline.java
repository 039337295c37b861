package bobbin.hadoop;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies writes in the order given: one batch is in flight while the next gathers. A sender thread carries the
 * batches, except that a caller who must wait anyway carries its own when nothing is in flight.
 *
 * <p>The first failure is final, since later writes may depend on the one that was lost. From then on every call
 * throws at once.
 */
final class Pipeline {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);
    /** Far below the server's limits, to keep short the wait of a blocking write. A larger write travels alone. */
    private static final int BATCH_BYTES = 1 << 20;
    private static final int BATCH_WRITES = 2000;

    private final Session session;
    private final Runnable onSettled;
    // Two conditions, so that a caller who carries its own batch wakes no other thread.
    private final Lock lock = new ReentrantLock();
    private final Condition senderHasWork = lock.newCondition();
    private final Condition progress = lock.newCondition();
    private List<Write> gathered = new ArrayList<>();
    private int gatheredBytes;
    private boolean inFlight;
    private Throwable failure;

    /** {@code onSettled} runs after each batch, outside the pipeline's lock. */
    Pipeline(Session session, Runnable onSettled) {
        this.session = session;
        this.onSettled = onSettled;
    }

    /** {@code onFailure} runs on the sender thread, once no waiter depends on that thread any more. */
    void start(Consumer<Exception> onFailure) {
        Threads.daemon("sender", () -> {
            try {
                while (true) {
                    carry(awaitWork());
                }
            } catch (IOException | InterruptedException | RuntimeException e) {
                onFailure.accept(e);
            } catch (Error e) {
                onFailure.accept(new IOException(e));
            }
        }).start();
    }

    /** Returns as soon as the write has its place in the order. Blocks while the next batch is full. */
    void submit(Write write) throws IOException, InterruptedException {
        lock.lock();
        try {
            gather(write);
            wakeSenderIfNeeded();
        } finally {
            lock.unlock();
        }
    }

    /** Returns once the write has settled, and so have all before it. */
    void complete(Write write) throws IOException, InterruptedException {
        List<Write> batch = gatherAndAwaitTurn(write);
        if (!batch.isEmpty()) {
            carry(batch);
        }
    }

    /** Waits until every write has settled. */
    void drain(long timeoutMs) throws IOException, InterruptedException {
        lock.lock();
        try {
            long leftNanos = TimeUnit.MILLISECONDS.toNanos(timeoutMs);
            while (failure == null && isBusy()) {
                if (leftNanos <= 0) {
                    throw new IOException("bobbin: writes are still unanswered after " + timeoutMs + " ms");
                }
                leftNanos = progress.awaitNanos(leftNanos);
            }
            requireNoFailure();
        } finally {
            lock.unlock();
        }
    }

    /** Drops what is gathered, fails every waiter and ends the sender thread. */
    void fail(Throwable cause) {
        lock.lock();
        try {
            if (failure == null) {
                failure = cause;
            }
            gathered.clear();
            progress.signalAll();
            senderHasWork.signal();
        } finally {
            lock.unlock();
        }
    }

    /** Returns the batch for the caller to carry, which is empty if another thread has carried the write. */
    private List<Write> gatherAndAwaitTurn(Write write) throws IOException, InterruptedException {
        lock.lock();
        try {
            gather(write);
            while (inFlight && !write.isSettled()) {
                progress.await();
                requireNoFailure();
            }
            return write.isSettled() ? new ArrayList<>() : takeBatch();
        } finally {
            wakeSenderIfNeeded();
            lock.unlock();
        }
    }

    private List<Write> awaitWork() throws IOException, InterruptedException {
        lock.lock();
        try {
            while (failure == null && !canSend()) {
                senderHasWork.await();
            }
            requireNoFailure();
            return takeBatch();
        } finally {
            lock.unlock();
        }
    }

    private void gather(Write write) throws IOException, InterruptedException {
        while (failure == null && !hasRoomFor(write)) {
            progress.await();
        }
        requireNoFailure();
        gathered.add(write);
        gatheredBytes += write.changes.size();
    }

    private boolean hasRoomFor(Write write) {
        return gathered.isEmpty()
            || gathered.size() < BATCH_WRITES && gatheredBytes + write.changes.size() <= BATCH_BYTES;
    }

    private List<Write> takeBatch() {
        List<Write> batch = gathered;
        gathered = new ArrayList<>();
        gatheredBytes = 0;
        inFlight = true;
        progress.signalAll();
        return batch;
    }

    private void carry(List<Write> batch) throws IOException, InterruptedException {
        try {
            send(batch);
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            fail(e);
            throw e;
        }
        land();
        onSettled.run();
    }

    /** A refused batch changed nothing. Halving it finds the culprits in fewer than two requests a write. */
    private void send(List<Write> batch) throws IOException, InterruptedException {
        Message changes = new Message();
        batch.forEach(write -> changes.fieldsOf(write.changes));
        try {
            session.write(changes);
            batch.forEach(Write::markDurable);
        } catch (Refusal refusal) {
            if (!refusal.blamesARecord()) {
                throw refusal;
            } else if (batch.size() > 1) {
                send(batch.subList(0, batch.size() / 2));
                send(batch.subList(batch.size() / 2, batch.size()));
            } else if (batch.get(0).fallBack(refusal)) {
                send(batch);
            } else {
                batch.get(0).markRefused(refusal);
                LOG.warn("A new application was not stored: {}", refusal.getMessage());
            }
        }
    }

    private void land() {
        lock.lock();
        try {
            inFlight = false;
            progress.signalAll();
            wakeSenderIfNeeded();
        } finally {
            lock.unlock();
        }
    }

    private void wakeSenderIfNeeded() {
        if (canSend()) {
            senderHasWork.signal();
        }
    }

    private boolean canSend() {
        return !inFlight && !gathered.isEmpty();
    }

    private boolean isBusy() {
        return inFlight || !gathered.isEmpty();
    }

    private void requireNoFailure() throws IOException {
        if (failure != null) {
            throw new IOException(failure.getMessage(), failure);
        }
    }
}
