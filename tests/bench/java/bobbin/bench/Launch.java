package bobbin.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceType;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;
import org.apache.hadoop.yarn.api.records.URL;

/** Makes up the launch context of an app's master: the files, environment, command and tokens that are its bulk. */
final class Launch {
    private static final int MOST_LIBRARIES = 225;
    private static final int LIBRARIES_IN_CLUSTER = 2000;
    private static final int PASSWORD_BYTES = 20;
    private static final List<String> TOKEN_KINDS = List.of("HDFS_DELEGATION_TOKEN", "kms-dt", "RM_DELEGATION_TOKEN",
        "TIMELINE_DELEGATION_TOKEN", "HIVE_DELEGATION_TOKEN", "HBASE_AUTH_TOKEN");
    private static final String HADOOP_CLASSPATH = List.of("common", "hdfs", "yarn", "mapreduce").stream()
        .map(part -> "$HADOOP_HOME/share/hadoop/" + part + "/*:$HADOOP_HOME/share/hadoop/" + part + "/lib/*")
        .collect(Collectors.joining(":", "$PWD:$PWD/*:$HADOOP_CONF_DIR:", ""));

    private final App app;
    private final Dice dice;
    private final String staging;
    private final List<String> libraries;
    private final Credentials credentials = new Credentials();

    Launch(App app) {
        this.app = app;
        dice = new Dice("launch", app.id.getId());
        staging = String.format(app.framework.staging, app.user, app.id);
        libraries = IntStream.range(0, dice.skewed(MOST_LIBRARIES, 8))
            .mapToObj(i -> library(dice.below(LIBRARIES_IN_CLUSTER))).distinct().toList();
        TOKEN_KINDS.subList(0, dice.between(2, TOKEN_KINDS.size() + 1)).forEach(this::addToken);
    }

    ContainerLaunchContext asSubmitted() {
        return ContainerLaunchContext.newInstance(files(), environment(), command(), null, tokens(), app.acls());
    }

    /** The ResourceManager adds a token of its own when it launches the master. */
    ByteBuffer tokensOnceLaunched() {
        addToken("YARN_AM_RM_TOKEN");
        return tokens();
    }

    private Map<String, LocalResource> files() {
        Map<String, LocalResource> files = new LinkedHashMap<>();
        app.framework.files.forEach(name -> files.put(name, file(staging + name)));
        libraries.forEach(name -> files.put(name, file(staging + "libjars/" + name)));
        return files;
    }

    private LocalResource file(String path) {
        LocalResourceType type = path.matches(".*\\.(zip|gz)") ? LocalResourceType.ARCHIVE : LocalResourceType.FILE;
        return LocalResource.newInstance(URL.newInstance("hdfs", "warehouse.example.com", 8020, path), type,
            LocalResourceVisibility.APPLICATION, 500 + dice.skewed(200_000_000, 6), app.submitTime - dice.below(9000));
    }

    private Map<String, String> environment() {
        Map<String, String> environment = new LinkedHashMap<>();
        environment.put("SHELL", "/bin/bash");
        environment.put("CLASSPATH",
            HADOOP_CLASSPATH + libraries.stream().map(name -> ":$PWD/" + name).collect(Collectors.joining()));
        for (String variable : app.framework.variables) {
            environment.put(variable, "{{PWD}}/" + dice.word() + ":/opt/" + dice.word() + "/lib:" + staging);
        }
        return environment;
    }

    private List<String> command() {
        return List.of("{{JAVA_HOME}}/bin/java", "-server", "-Xmx" + app.resource.getMemorySize() * 4 / 5 + "m",
            "-Djava.io.tmpdir={{PWD}}/tmp", "-Dlog4j.configuration=container-log4j.properties",
            "-Dyarn.app.container.log.dir=<LOG_DIR>", "-Dhadoop.root.logger=INFO,CLA", app.framework.mainClass,
            "--input /data/" + dice.word() + "/" + dice.word() + "/" + dice.uuid(),
            "1><LOG_DIR>/stdout", "2><LOG_DIR>/stderr");
    }

    private void addToken(String kind) {
        Text service = new Text("10.20." + dice.below(4) + "." + dice.below(8) + ":" + (8020 + kind.length()));
        byte[] identifier = app.tokenIdentifier(dice, dice.below(Integer.MAX_VALUE)).getBytes();
        credentials.addToken(service, new Token<>(identifier, dice.bytes(PASSWORD_BYTES), new Text(kind), service));
    }

    private ByteBuffer tokens() {
        try (DataOutputBuffer out = new DataOutputBuffer()) {
            credentials.writeTokenStorageToStream(out);
            return ByteBuffer.wrap(out.getData(), 0, out.getLength());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String library(int number) {
        Dice dice = new Dice("library", number);
        return dice.word() + "-" + dice.word() + "-" + dice.below(9) + "." + dice.below(30) + "." + dice.below(9)
            + ".jar";
    }
}
