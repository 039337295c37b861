package bobbin.bench;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/** The program of allocate.c, playing a workload. */
final class BobbinCluster implements Closeable {
    private static final Path ALLOCATE = Settings.BUILD.resolve("bench/allocate");

    private final Process process;

    BobbinCluster(Bench bench, Workload workload) throws IOException {
        process = new ProcessBuilder(ALLOCATE.toString(), workload.write(bench.newDirectory("workload")).toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT).start();
    }

    Placement.Tick tick() throws IOException {
        String[] figures = ask("tick");
        return new Placement.Tick(Long.parseLong(figures[0]), Double.parseDouble(figures[1]),
            Double.parseDouble(figures[2]));
    }

    Preemption.Round round() throws IOException {
        String[] figures = ask("round");
        return new Preemption.Round(Long.parseLong(figures[0]), Double.parseDouble(figures[1]));
    }

    @Override
    public void close() throws IOException {
        process.getOutputStream().close();
    }

    private String[] ask(String what) throws IOException {
        process.outputWriter().append(what).append('\n').flush();
        String line = process.inputReader().readLine();
        if (line == null) {
            throw new IOException("the allocate program has ended");
        }
        return line.split(" ");
    }
}
