package bobbin.bench;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.stream.Collectors;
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

    /** The option that gives another JVM this one's value of a property. */
    static String inherited(String property) {
        return "-D" + property + "=" + System.getProperty(property);
    }

    /** A part of this JVM's. */
    static String classPath(Predicate<String> wanted) {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator)).filter(wanted)
            .collect(Collectors.joining(File.pathSeparator));
    }

    /** An array among the words stands for its items. */
    private static ProcessBuilder builder(Object... command) {
        ProcessBuilder builder = new ProcessBuilder(Stream.of(command)
            .flatMap(word -> word instanceof Object[] items ? Stream.of(items) : Stream.of(word))
            .map(String::valueOf).toList());
        builder.environment().putAll(SlowDisk.environment());
        return builder;
    }
}
