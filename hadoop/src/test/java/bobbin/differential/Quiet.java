package bobbin.differential;

import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.util.RackResolver;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;
import org.junit.rules.ExternalResource;

/** Turns Hadoop's log off, and keeps its static state from passing between these tests and others. */
public final class Quiet extends ExternalResource {
    @Override
    protected void before() {
        LogManager.getLoggerRepository().setThreshold(Level.OFF);
        forgetRacks();
    }

    @Override
    protected void after() {
        Configuration defaults = new Configuration();
        ResourceUtils.resetResourceTypes(defaults);
        UserGroupInformation.setConfiguration(defaults);
        Groups.getUserToGroupsMappingServiceWithLoadedConfiguration(defaults);
        forgetRacks();
        LogManager.getLoggerRepository().setThreshold(Level.ALL);
    }

    private static void forgetRacks() {
        try {
            FieldUtils.writeDeclaredStaticField(RackResolver.class, "initCalled", false, true);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }
}
