package bobbin.hadoop;

import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A real file system that a test can fill. It is mounted in a namespace of its own, which takes no privileges. */
final class SmallDisk {
    /** The namespace lasts until its input closes, so it cannot outlive the tests. */
    private static final String MOUNT = "mount -t tmpfs -o size=32m none disk && echo mounted && exec cat";

    private final Path root;

    SmallDisk(Workspace workspace) throws Exception {
        Path mountPoint = Files.createDirectory(workspace.path("disk")).toRealPath();
        Child namespace = workspace.own(new Child(workspace.path("disk.log"),
            List.of("unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT)));
        Workspace.await("the disk", () -> {
            namespace.requireAlive();
            return namespace.log().equals("mounted\n");
        });
        root = Path.of("/proc/" + namespace.pid() + "/root" + mountPoint);
    }

    Path newFolder(String name) throws IOException {
        return Files.createDirectory(root.resolve(name));
    }

    /** Takes all the room that is left, in a file that it returns. */
    Path fill() throws IOException {
        Path filler = root.resolve("filler");
        try (OutputStream out = Files.newOutputStream(filler)) {
            IOException full = assertThrows(IOException.class, () -> {
                while (true) {
                    out.write(new byte[4096]);
                }
            });
            assertTrue(full.toString(), full.getMessage().contains("No space left"));
        }
        return filler;
    }
}
