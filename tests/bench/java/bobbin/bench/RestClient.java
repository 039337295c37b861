package bobbin.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import org.apache.http.HttpHeaders;
import org.apache.http.HttpHost;
import org.apache.http.HttpStatus;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.client.protocol.HttpClientContext;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;

/** Times one list again and again. While the clock runs it only reads, on one thread, into memory that it has. */
final class RestClient implements Closeable {
    /** The last part of the path, the name of the array in the answer, and the state of each id that belongs there. */
    record Listing(String path, String item, Map<String, String> states) {
    }

    private static final int TIMEOUT_MS = 120_000;
    private static final int ITEM_BYTES_MAX = 8192;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final CloseableHttpClient http = HttpClients.custom().disableContentCompression()
        .setDefaultRequestConfig(RequestConfig.custom().setSocketTimeout(TIMEOUT_MS).build()).build();
    private final Bench bench;
    private final HttpHost server;
    private final Listing listing;
    private final byte[] body;
    private int length;
    private long requestsOnConnection;

    RestClient(Bench bench, InetSocketAddress address, Listing listing) throws IOException {
        this.bench = bench;
        this.listing = listing;
        server = new HttpHost(Daemon.HOST, address.getPort());
        body = new byte[ITEM_BYTES_MAX * listing.states.size()];
        get(listing.path);
        Bench.log("  a body of %,d bytes", length);
    }

    double seconds() throws Exception {
        bench.settle();
        get("info"); // The server may have closed a connection that lay idle.
        long before = requestsOnConnection;
        double seconds = Bench.seconds(() -> get(listing.path));
        Bench.expect("requests on the connection", before + 1, requestsOnConnection);
        expectAllListed();
        return seconds;
    }

    @Override
    public void close() throws IOException {
        http.close();
    }

    private void get(String path) throws IOException {
        HttpGet request = new HttpGet("/ws/v1/cluster/" + path);
        request.setHeader(HttpHeaders.ACCEPT, "application/json");
        HttpClientContext context = HttpClientContext.create();
        try (CloseableHttpResponse response = http.execute(server, request, context)) {
            Bench.expect("status of " + path, HttpStatus.SC_OK, response.getStatusLine().getStatusCode());
            requestsOnConnection = context.getConnection().getMetrics().getRequestCount();
            length = response.getEntity().getContent().readNBytes(body, 0, body.length);
        }
    }

    private void expectAllListed() throws IOException {
        Map<String, String> missing = new HashMap<>(listing.states);
        for (JsonNode item : JSON.readTree(body, 0, length).path(listing.path).path(listing.item)) {
            String id = item.path("id").asText();
            Bench.expect(id, String.valueOf(missing.remove(id)), item.path("state").asText());
        }
        Bench.expect(listing.path + " left out", 0, missing.size());
    }
}
