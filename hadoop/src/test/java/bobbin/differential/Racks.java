package bobbin.differential;

import java.util.List;
import org.apache.hadoop.net.DNSToSwitchMapping;

/** Hosts are loopback addresses, which Hadoop need not look up and never calls. The third number names the rack. */
public final class Racks implements DNSToSwitchMapping {
    public static String host(int rack, int number) {
        return "127.1." + rack + "." + (number + 1);
    }

    public static String of(String host) {
        return "/rack" + host.split("\\.")[2];
    }

    @Override
    public List<String> resolve(List<String> hosts) {
        return hosts.stream().map(Racks::of).toList();
    }

    @Override
    public void reloadCachedMappings() {
    }

    @Override
    public void reloadCachedMappings(List<String> hosts) {
    }
}
