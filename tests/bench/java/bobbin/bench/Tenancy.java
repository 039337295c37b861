package bobbin.bench;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeys;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;

/** Settings by which a ResourceManager knows the queues and users that a population's apps name. */
final class Tenancy {
    private Tenancy() {
    }

    static Configuration queues(Population population) {
        Map<String, Set<String>> children = new TreeMap<>();
        population.stream().map(app -> app.queue.split("\\.")).forEach(path -> {
            children.computeIfAbsent(path[0], parent -> new TreeSet<>()).add(path[1]);
            children.computeIfAbsent(path[0] + "." + path[1], parent -> new TreeSet<>()).add(path[2]);
        });
        Configuration conf = new Configuration(false);
        conf.setInt(CapacitySchedulerConfiguration.QUEUE_GLOBAL_MAX_APPLICATION, population.apps());
        children.forEach((parent, names) -> {
            String prefix = CapacitySchedulerConfiguration.PREFIX + parent;
            conf.set(prefix + ".queues", String.join(",", names));
            names.forEach(name -> conf.set(prefix + "." + name + ".capacity", "1w"));
        });
        return conf;
    }

    /** Without these, recovery would start a shell to ask for each user's groups. */
    static Configuration groups(Population population) {
        Configuration conf = new Configuration(false);
        conf.set(CommonConfigurationKeys.HADOOP_USER_GROUP_STATIC_OVERRIDES,
            population.stream().map(app -> app.user + "=users").distinct().collect(Collectors.joining(";")));
        return conf;
    }
}
