package bobbin.hadoop;

import static org.junit.Assert.assertEquals;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A process that a test started, with its output in a file. */
final class Child implements AutoCloseable {
    private final Process process;
    private final Path log;

    Child(Path log, List<String> command) throws IOException {
        this.log = log;
        process = new ProcessBuilder(command).directory(folder().toFile()).redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile())).start();
    }

    String log() throws IOException {
        return new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    }

    void awaitLog(String text) throws InterruptedException {
        Workspace.await("\"" + text + "\" in " + log, () -> {
            requireAlive();
            return log().contains(text);
        });
    }

    /** Its working directory. */
    Path folder() {
        return log.getParent();
    }

    long pid() {
        return process.pid();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** Fails a test at once that would otherwise wait for a dead process. */
    void requireAlive() {
        if (!isAlive()) {
            throw new AssertionError("the process ended with status " + process.exitValue() + "; see " + log);
        }
    }

    int awaitExit() throws InterruptedException {
        return process.waitFor();
    }

    void signal(String name) throws IOException, InterruptedException {
        assertEquals(0, new ProcessBuilder("sh", "-c", "kill -s " + name + " " + pid()).start().waitFor());
    }

    /** Until SIGCONT. On a busy machine its threads run on for a while after the signal has been sent. */
    void freeze() throws IOException, InterruptedException {
        signal("STOP");
        Workspace.await("every thread of " + pid() + " to stop", this::isFrozen);
    }

    void terminate() throws InterruptedException {
        process.destroy();
        process.waitFor();
    }

    /** Sends SIGKILL, also to whatever the process started. */
    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    private boolean isFrozen() throws IOException {
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/" + pid() + "/task"))) {
            for (Path thread : threads) {
                if (!Files.readString(thread.resolve("status"), StandardCharsets.ISO_8859_1).contains("State:\tT")) {
                    return false;
                }
            }
        }
        return true;
    }
}
