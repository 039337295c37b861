package bobbin.hadoop;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Paths;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.HAUtil;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** What yarn-site.xml says about bobbin. Checked on reading, so that a standby shows a mistake early. */
final class Settings {
    static final String URL = "yarn.resourcemanager.bobbin.url";
    static final String CREDENTIALS = "yarn.resourcemanager.bobbin.credentials";
    static final String DEADLINE = "yarn.resourcemanager.bobbin.deadline-ms";
    static final String ELECTION = "yarn.resourcemanager.bobbin.election.enabled";

    private static final long DEFAULT_DEADLINE_MS = 120_000;
    private static final long LEAST_DEADLINE_MS = 1000;
    private static final int LAST_PORT = 65_535;

    final List<URI> urls;
    final String secret;
    final long deadlineMs;
    final boolean elects;
    final String holderName;
    private final CredentialsFile credentials;
    private SSLContext tls;

    Settings(Configuration conf) throws IOException {
        urls = urls(conf);
        credentials = new CredentialsFile(Paths.get(required(conf, CREDENTIALS)));
        secret = credentials.secret();
        if (urls.stream().anyMatch(Settings::isTls)) {
            tls();
        }
        deadlineMs = deadlineMs(conf);
        elects = elects(conf);
        holderName = holderName(conf);
    }

    /** Made when first needed: plain TCP needs only the file's secret, until a member redirects. */
    synchronized SSLContext tls() throws IOException {
        try {
            if (tls == null) {
                tls = credentials.tlsContext();
            }
            return tls;
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot set up TLS with the file in " + CREDENTIALS + ": " + e, e);
        }
    }

    static boolean isTls(URI url) {
        return !"tcp".equals(url.getScheme());
    }

    /** Returns null unless the text is a server's URL. */
    static URI parseUrl(String text) {
        try {
            URI url = new URI(text);
            boolean hasPort = url.getPort() >= 1 && url.getPort() <= LAST_PORT;
            return hasPort && text.matches("(tls\\+)?tcp://[^/@]+") ? url : null;
        } catch (URISyntaxException e) {
            return null;
        }
    }

    /** Resolves the host afresh, since a server may come back at another address. */
    static InetSocketAddress address(URI url) throws IOException {
        InetAddress host = InetAddress.getByName(url.getHost());
        if (!isTls(url) && !host.isLoopbackAddress()) {
            throw new ProtocolException(URL + " names " + url + ", which would send secrets beyond loopback"
                + " unencrypted; use tls+tcp://");
        }
        return new InetSocketAddress(host, url.getPort());
    }

    private static String required(Configuration conf, String name) throws IOException {
        String value = conf.getTrimmed(name, "");
        if (value.isEmpty()) {
            throw new IOException(name + " is not set; add it to yarn-site.xml");
        }
        return value;
    }

    private static List<URI> urls(Configuration conf) throws IOException {
        Set<URI> urls = new LinkedHashSet<>();
        for (String text : required(conf, URL).replaceFirst("^[,\\s]+", "").split("[,\\s]+")) {
            URI url = parseUrl(text);
            if (url == null) {
                throw new IOException(URL + " has \"" + text + "\"; write tcp://127.0.0.1:PORT or tls+tcp://HOST:PORT,"
                    + " with commas between several");
            }
            if (!isTls(url)) {
                address(url);
            }
            urls.add(url);
        }
        return new ArrayList<>(urls);
    }

    private static boolean elects(Configuration conf) throws IOException {
        String value = conf.getTrimmed(ELECTION, "");
        if (value.isEmpty() || "false".equalsIgnoreCase(value)) {
            return false;
        } else if (!"true".equalsIgnoreCase(value)) {
            throw new IOException(ELECTION + " is " + value + "; write true or false");
        } else if (!HAUtil.isHAEnabled(conf)) {
            throw new IOException(ELECTION + " needs several ResourceManagers to choose from; set "
                + YarnConfiguration.RM_HA_ENABLED + " to true");
        } else if (HAUtil.isAutomaticFailoverEnabled(conf)) {
            throw new IOException(ELECTION + " takes the place of Hadoop's election through ZooKeeper; set "
                + YarnConfiguration.AUTO_FAILOVER_ENABLED + " to false");
        }
        return true;
    }

    private static long deadlineMs(Configuration conf) throws IOException {
        long value;
        try {
            value = conf.getTimeDuration(DEADLINE, DEFAULT_DEADLINE_MS, TimeUnit.MILLISECONDS);
        } catch (NumberFormatException e) {
            throw new IOException(DEADLINE + " is '" + conf.get(DEADLINE) + "'; give it in milliseconds", e);
        }
        if (value < LEAST_DEADLINE_MS) {
            throw new IOException(DEADLINE + " is " + value + "; make it at least " + LEAST_DEADLINE_MS);
        }
        return value;
    }

    private static String holderName(Configuration conf) {
        String id = HAUtil.isHAEnabled(conf) ? conf.getTrimmed(YarnConfiguration.RM_HA_ID, "") + " " : "";
        String pidAtHost = ManagementFactory.getRuntimeMXBean().getName();
        return String.format("ResourceManager %.60s%.170s", id, pidAtHost); // The server takes 255 bytes.
    }
}
