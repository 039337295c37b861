package bobbin.bench;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Starts other programs. */
final class Child {
    private Child() {
    }

    /** Returns the output of a command, which must succeed. */
    static String run(Object... command) throws IOException {
        ProcessBuilder builder = builder(command).redirectErrorStream(true);
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(String.join(" ", builder.command()) + " failed: " + output);
        }
        return output.strip();
    }

    static Process start(Path log, Object... command) throws IOException {
        return builder(command).redirectErrorStream(true).redirectOutput(Redirect.to(log.toFile())).start();
    }

    static Path javaTool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name);
    }

    private static ProcessBuilder builder(Object... command) {
        return new ProcessBuilder(Stream.of(command).map(String::valueOf).toList());
    }
}
