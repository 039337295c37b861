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
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.HAUtil;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** What yarn-site.xml says about the server. Checked on reading, so that a standby shows a mistake early. */
final class Settings {
    static final String URL = "yarn.resourcemanager.bobbin.url";
    static final String CREDENTIALS = "yarn.resourcemanager.bobbin.credentials";
    static final String DEADLINE = "yarn.resourcemanager.bobbin.deadline-ms";

    private static final long DEFAULT_DEADLINE_MS = 120_000;
    private static final long LEAST_DEADLINE_MS = 1000;
    private static final int LAST_PORT = 65_535;

    final URI url;
    final String secret;
    /** Null for plain TCP. */
    final SSLContext tls;
    final long deadlineMs;
    final String holderName;

    Settings(Configuration conf) throws IOException, GeneralSecurityException {
        url = parseUrl(required(conf, URL));
        boolean plain = "tcp".equals(url.getScheme());
        if (plain) {
            requireLoopback(InetAddress.getByName(url.getHost()));
        }
        CredentialsFile credentials = new CredentialsFile(Paths.get(required(conf, CREDENTIALS)));
        secret = credentials.secret();
        tls = plain ? null : credentials.tlsContext();
        deadlineMs = deadlineMs(conf);
        holderName = holderName(conf);
    }

    /** Resolves the host afresh, since a server may come back at another address. */
    InetSocketAddress address() throws IOException {
        InetAddress host = InetAddress.getByName(url.getHost());
        if (tls == null) {
            requireLoopback(host);
        }
        return new InetSocketAddress(host, url.getPort());
    }

    private void requireLoopback(InetAddress host) throws ProtocolException {
        if (!host.isLoopbackAddress()) {
            throw new ProtocolException(URL + " is " + url + ", which would send secrets beyond loopback unencrypted;"
                + " use tls+tcp://");
        }
    }

    private static String required(Configuration conf, String name) throws IOException {
        String value = conf.getTrimmed(name, "");
        if (value.isEmpty()) {
            throw new IOException(name + " is not set; add it to yarn-site.xml");
        }
        return value;
    }

    private static URI parseUrl(String text) throws IOException {
        String advice = URL + " is " + text + "; write tcp://127.0.0.1:PORT or tls+tcp://HOST:PORT";
        try {
            URI url = new URI(text);
            if (!text.matches("(tls\\+)?tcp://[^/@]+") || url.getPort() < 1 || url.getPort() > LAST_PORT) {
                throw new IOException(advice);
            }
            return url;
        } catch (URISyntaxException e) {
            throw new IOException(advice, e);
        }
    }

    private static long deadlineMs(Configuration conf) throws IOException {
        long value = conf.getTimeDuration(DEADLINE, DEFAULT_DEADLINE_MS, TimeUnit.MILLISECONDS);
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
