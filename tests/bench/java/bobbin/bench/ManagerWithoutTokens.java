package bobbin.bench;

import bobbin.differential.BareManager;
import java.nio.file.Path;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.server.api.ContainerType;
import org.apache.hadoop.yarn.server.resourcemanager.RMSecretManagerService;
import org.apache.hadoop.yarn.server.resourcemanager.security.NMTokenSecretManagerInRM;
import org.apache.hadoop.yarn.server.resourcemanager.security.RMContainerTokenSecretManager;

/** bobbin signs no tokens for containers or nodes, so Hadoop is spared that work too. */
final class ManagerWithoutTokens extends BareManager {
    ManagerWithoutTokens(Path site) {
        super(site);
    }

    @Override
    protected RMSecretManagerService createRMSecretManagerService() {
        return new RMSecretManagerService(getConfig(), rmContext) {
            @Override
            protected RMContainerTokenSecretManager createContainerTokenSecretManager(Configuration conf) {
                return new RMContainerTokenSecretManager(conf) {
                    @Override
                    public Token createContainerToken(ContainerId id, int version, NodeId node, String user,
                        Resource size, Priority priority, long created, LogAggregationContext logs, String label,
                        ContainerType type, ExecutionType execution, long request, Set<String> tags) {
                        return null;
                    }
                };
            }

            @Override
            protected NMTokenSecretManagerInRM createNMTokenSecretManager(Configuration conf) {
                return new NMTokenSecretManagerInRM(conf) {
                    @Override
                    public NMToken createAndGetNMToken(String user, ApplicationAttemptId attempt, Container container) {
                        return null;
                    }
                };
            }
        };
    }
}
