package bobbin.hadoop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Fails a recovery while a certain file lies in the ResourceManager's folder. */
public final class FallibleStore extends BobbinRMStateStore {
    static final String FAULT = "cannot-recover";

    @Override
    public RMState loadState() throws Exception {
        if (Files.exists(Path.of(FAULT))) {
            throw new IOException(FAULT);
        }
        return super.loadState();
    }
}
