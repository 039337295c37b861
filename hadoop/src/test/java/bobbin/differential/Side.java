package bobbin.differential;

import java.io.IOException;

/** One of the two schedulers. It fills in response ids by itself. */
interface Side extends AutoCloseable {
    Outcome take(Step step) throws IOException;

    State state() throws IOException;

    /** The words of the last refusal. */
    String complaint();

    @Override
    void close() throws IOException;
}
