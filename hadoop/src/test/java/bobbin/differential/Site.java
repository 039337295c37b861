package bobbin.differential;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The settings in a Hadoop configuration directory. */
public record Site(SortedMap<String, String> settings) {
    public static final String CAPACITY = "yarn.scheduler.capacity.";

    private static final String YARN_FILE = "yarn-site.xml";
    private static final Map<String, String> FILES_BY_PREFIX = Map.of(CAPACITY, "capacity-scheduler.xml",
        "hadoop.", "core-site.xml", "yarn.resource-types", "resource-types.xml");

    /** With no wait, both schedulers cap requests at the largest node from the start. */
    public static Site plain() {
        return new Site(new TreeMap<>()).with("yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms=0");
    }

    /** Takes "key=value". A key that names no product is the CapacityScheduler's. */
    public Site with(String... assignments) {
        SortedMap<String, String> changed = new TreeMap<>(settings);
        for (String assignment : assignments) {
            String[] parts = assignment.split("=", 2);
            changed.put(fullKey(parts[0]), parts[1]);
        }
        return new Site(changed);
    }

    public Site without(String keyPattern) {
        SortedMap<String, String> changed = new TreeMap<>(settings);
        changed.keySet().removeIf(Pattern.compile(keyPattern).asPredicate());
        return new Site(changed);
    }

    Site withValues(BinaryOperator<String> valueForKeyAndValue) {
        SortedMap<String, String> changed = new TreeMap<>(settings);
        changed.replaceAll(valueForKeyAndValue);
        return new Site(changed);
    }

    String get(String key, String fallback) {
        return settings.getOrDefault(fullKey(key), fallback);
    }

    List<String> children(String path) {
        String names = get(path + ".queues", "");
        return names.isEmpty() ? List.of() : List.of(names.split(",")).stream().map(name -> path + "." + name).toList();
    }

    /** This one and all below it. */
    List<String> queues(String path) {
        List<String> paths = new ArrayList<>(List.of(path));
        children(path).forEach(child -> paths.addAll(queues(child)));
        return paths;
    }

    public void write(Path directory) throws IOException {
        Files.createDirectories(directory);
        for (String file : FILES_BY_PREFIX.values()) {
            write(directory, file);
        }
        write(directory, YARN_FILE);
    }

    static String fullKey(String key) {
        return key.startsWith("yarn.") || key.startsWith("hadoop.") || key.startsWith("bobbin.") ? key : CAPACITY + key;
    }

    private void write(Path directory, String file) throws IOException {
        Files.writeString(directory.resolve(file), settings.entrySet().stream()
            .filter(setting -> fileOf(setting.getKey()).equals(file))
            .map(setting -> "<property><name>" + setting.getKey() + "</name><value>" + setting.getValue()
                + "</value></property>\n")
            .collect(Collectors.joining("", "<configuration>\n", "</configuration>\n")));
    }

    private static String fileOf(String key) {
        return FILES_BY_PREFIX.keySet().stream().filter(key::startsWith).map(FILES_BY_PREFIX::get).findFirst()
            .orElse(YARN_FILE);
    }
}
