package bobbin.hadoop;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** An ApplicationMaster that runs until the file named by its argument exists. */
public final class WaitingMaster {
    static final String FAREWELL = "told to finish";

    private WaitingMaster() {
    }

    public static void main(String[] arguments) throws Exception {
        try (AMRMClient<AMRMClient.ContainerRequest> client = AMRMClient.createAMRMClient()) {
            client.init(new YarnConfiguration());
            client.start();
            client.registerApplicationMaster("localhost", 0, "");
            while (!Files.exists(Path.of(arguments[0]))) {
                client.allocate(0);
                Thread.sleep(200);
            }
            client.unregisterApplicationMaster(FinalApplicationStatus.SUCCEEDED, FAREWELL, "");
        }
    }
}
