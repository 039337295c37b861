package bobbin.hadoop;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.IntNode;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What a REST request gave, as a value for each place in its JSON, such as `|apps|app|[application_1_0001]|user`. */
record RestAnswer(SortedMap<String, JsonNode> values) {
    private static final ObjectMapper JSON = new ObjectMapper();
    /** Hadoop's lists have no fixed order, so an item goes by these of its fields. */
    private static final List<String> NAMES = List.of("id", "queuePath", "partitionName", "username", "reservation-id",
        "resourceName", "name");

    static RestAnswer get(String server, String path) throws IOException {
        var connection =
            (HttpURLConnection) URI.create(server + "/ws/v1/cluster/" + path).toURL().openConnection(Proxy.NO_PROXY);
        connection.setRequestProperty("Accept", "application/json");
        RestAnswer answer = new RestAnswer(new TreeMap<>());
        int status = connection.getResponseCode();
        answer.add("|status", IntNode.valueOf(status));
        try (InputStream body = status == HttpURLConnection.HTTP_OK ? connection.getInputStream()
            : connection.getErrorStream()) {
            // A map comes as the one key "entry" again and again, and a parser would keep only the last.
            answer.add("", JSON.readTree(new String(body.readAllBytes(), StandardCharsets.UTF_8)
                .replaceAll("\"entry\":(\\{\"key\":(\"[^\"]*\"))", "$2:$1")));
        }
        return answer;
    }

    private void add(String place, JsonNode value) {
        if (value.isEmpty()) {
            values.put(place, value);
        }
        value.fields().forEachRemaining(field -> add(place + "|" + field.getKey(), field.getValue()));
        for (int i = 0; value.isArray() && i < value.size(); i++) {
            add(place + "|[" + nameOf(value.get(i), i) + "]", value.get(i));
        }
    }

    private static String nameOf(JsonNode item, int index) {
        if (item.has("startTime") && item.has("resource")) {
            return item.get("startTime").asText();
        }
        String priority = item.has("capability") ? item.path("priority").asText() : "";
        return NAMES.stream().noneMatch(item::has) ? Integer.toString(index)
            : NAMES.stream().map(name -> item.path(name).asText()).collect(Collectors.joining()) + priority;
    }
}
