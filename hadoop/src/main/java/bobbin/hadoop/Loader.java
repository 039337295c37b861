package bobbin.hadoop;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the whole store. The caller's thread fetches pages and files them in order; others parse them meanwhile. */
final class Loader {
    interface Source {
        /** A null cursor asks for the first page. */
        Reply page(byte[] cursor) throws IOException, InterruptedException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Loader.class);
    /** One core is left for fetching, which everything else waits for. */
    private static final int PARSERS = Math.max(1, Math.min(Runtime.getRuntime().availableProcessors() - 1, 8));

    private final LoadedState state = new LoadedState();
    private final Queue<FutureTask<List<Runnable>>> pages = new ArrayDeque<>();

    private Loader() {
    }

    static LoadedState load(Source source) throws IOException, InterruptedException {
        ExecutorService parsers = Executors.newFixedThreadPool(PARSERS, work -> Threads.daemon("parser", work));
        try {
            return new Loader().load(source, parsers);
        } catch (ExecutionException e) {
            throw new IOException(e.getCause().getMessage(), e.getCause());
        } finally {
            parsers.shutdownNow();
        }
    }

    private LoadedState load(Source source, ExecutorService parsers)
            throws IOException, InterruptedException, ExecutionException {
        byte[] cursor = null;
        long setAside = 0;
        do {
            Reply page = source.page(cursor);
            FutureTask<List<Runnable>> parsing = new FutureTask<>(() -> parse(page));
            pages.add(parsing);
            parsers.execute(parsing);
            while (!pages.isEmpty() && pages.peek().isDone()) {
                fileNextPage();
            }
            cursor = page.cursor;
            setAside = Math.max(setAside, page.setAside);
        } while (cursor != null);
        pages.forEach(FutureTask::run); // Joins in on the pages that no parser has begun.
        while (!pages.isEmpty()) {
            fileNextPage();
        }
        if (setAside > 0) {
            LOG.warn("bobbin has set aside {} record(s), which are not recovered; see `bobbin status`",
                setAside);
        }
        return state;
    }

    private List<Runnable> parse(Reply page) throws IOException {
        List<Runnable> filings = new ArrayList<>(page.records.size());
        for (Reply.Record record : page.records) {
            try {
                filings.add(state.parse(record));
            } catch (IOException | GeneralSecurityException | RuntimeException e) {
                throw new IOException("bobbin: Hadoop cannot read " + record.id.toStringUtf8() + ": " + e, e);
            }
        }
        return filings;
    }

    private void fileNextPage() throws InterruptedException, ExecutionException {
        pages.remove().get().forEach(Runnable::run);
    }
}
