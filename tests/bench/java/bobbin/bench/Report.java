package bobbin.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The results so far, as a table and as JSON. */
final class Report {
    private static final String LINE = "%-24s %10s %10s %-12s %8s %7s %-7s %s%n";
    private static final MathContext DIGITS = new MathContext(4);
    private static final ObjectMapper JSON = new ObjectMapper();

    private final List<Row> allRows;
    private final Map<Row, Figures> results = new LinkedHashMap<>();

    Report(List<Row> allRows) {
        this.allRows = allRows;
    }

    void add(Row row, Figures figures) {
        results.put(row, figures);
    }

    void print() {
        System.out.printf(LINE, "name", "ours", "theirs", "unit", "ratio", "target", "", "peer");
        results.forEach(Report::printRow);
        if (!Settings.isFullRun()) {
            System.out.println("Not saved: only a run at full size with its peers counts.");
        }
    }

    /** Writes bench.json and its chart, and keeps the rows that this run has not measured. */
    void save(Path folder) throws IOException {
        Path file = folder.resolve("bench.json");
        Map<String, JsonNode> byName = new HashMap<>();
        if (Files.exists(file)) {
            JSON.readTree(file.toFile()).forEach(saved -> byName.put(saved.path("name").asText(), saved));
        }
        results.forEach((row, figures) -> byName.put(row.name(), toJson(row, figures)));
        List<Row> rows = allRows.stream().filter(row -> byName.containsKey(row.name())).toList();
        List<JsonNode> ordered = rows.stream().map(row -> byName.get(row.name())).toList();
        Files.writeString(file, JSON.writerWithDefaultPrettyPrinter().writeValueAsString(ordered) + "\n");
        Map<Row, Double> ratios = new LinkedHashMap<>();
        rows.forEach(row -> ratios.put(row, byName.get(row.name()).get("ratio").asDouble()));
        Files.writeString(folder.resolve("bench.svg"), Chart.of(ratios));
    }

    private static void printRow(Row row, Figures figures) {
        Unit unit = row.unit();
        double ratio = unit.ratio(figures);
        System.out.printf(LINE, row.name(), shown(figures.ours() * unit.factor), shown(figures.theirs() * unit.factor),
            unit.symbol, shown(ratio), shown(row.target()), ratio < row.target() ? "missed" : "", row.peer());
    }

    private static JsonNode toJson(Row row, Figures figures) {
        return JSON.createObjectNode()
            .put("name", row.name())
            .put("peer", row.peer())
            .put("unit", row.unit().symbol)
            .put("ours", rounded(figures.ours() * row.unit().factor).doubleValue())
            .put("theirs", rounded(figures.theirs() * row.unit().factor).doubleValue())
            .put("ratio", rounded(row.unit().ratio(figures)).doubleValue());
    }

    static String shown(double value) {
        return Double.isNaN(value) ? "-" : rounded(value).stripTrailingZeros().toPlainString();
    }

    private static BigDecimal rounded(double value) {
        return new BigDecimal(value, DIGITS);
    }
}
