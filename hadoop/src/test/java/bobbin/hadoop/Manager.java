package bobbin.hadoop;

import static org.junit.Assert.assertEquals;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.PrivilegedExceptionAction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonConfigurationKeysPublic;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.ha.protocolPB.HAServiceProtocolClientSideTranslatorPB;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewReservationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.ReservationListRequest;
import org.apache.hadoop.yarn.api.protocolrecords.ReservationSubmissionRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ReservationAllocationState;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.ReservationRequest;
import org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter;
import org.apache.hadoop.yarn.api.records.ReservationRequests;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocol;
import org.apache.hadoop.yarn.server.api.protocolrecords.AddToClusterNodeLabelsRequest;
import org.apache.hadoop.yarn.util.ConverterUtils;

/** A ResourceManager's process, as its users and its operator reach it. */
final class Manager {
    static final Resource CONTAINER = Resource.newInstance(1024, 1);

    private static final long HOUR_MS = 3_600_000;
    private static final HAServiceProtocol.StateChangeRequestInfo BY_USER =
        new HAServiceProtocol.StateChangeRequestInfo(HAServiceProtocol.RequestSource.REQUEST_BY_USER);

    final Child process;
    final ApplicationClientProtocol client;
    private final HAServiceProtocol admin;
    private final InetSocketAddress adminAddress;
    private final InetSocketAddress scheduler;

    Manager(Child process, Configuration site, String idSuffix) throws Exception {
        this.process = process;
        Configuration conf = new Configuration();
        conf.setInt(CommonConfigurationKeysPublic.IPC_CLIENT_CONNECT_MAX_RETRIES_KEY, 0);
        InetSocketAddress address = NetUtils.createSocketAddr(site.get(YarnConfiguration.RM_ADDRESS + idSuffix));
        client = (ApplicationClientProtocol) YarnRPC.create(conf).getProxy(ApplicationClientProtocol.class, address,
            conf);
        adminAddress = NetUtils.createSocketAddr(site.get(YarnConfiguration.RM_ADMIN_ADDRESS + idSuffix));
        admin = new HAServiceProtocolClientSideTranslatorPB(adminAddress, conf);
        scheduler = NetUtils.createSocketAddr(site.get(YarnConfiguration.RM_SCHEDULER_ADDRESS + idSuffix));
    }

    /** Only an active ResourceManager serves users. */
    Manager awaitActive() throws InterruptedException {
        Workspace.await("a ResourceManager to serve", () -> {
            process.requireAlive();
            return reports() != null;
        });
        return this;
    }

    void await(HAServiceState state) throws InterruptedException {
        Workspace.await("a ResourceManager to be " + state, () -> {
            process.requireAlive();
            return state() == state;
        });
    }

    /** Returns the active one, once the other is a standby. */
    static Manager awaitElected(Manager first, Manager second) throws Exception {
        Workspace.await("an election", () -> {
            first.process.requireAlive();
            second.process.requireAlive();
            return EnumSet.of(first.state(), second.state())
                .equals(EnumSet.of(HAServiceState.ACTIVE, HAServiceState.STANDBY));
        });
        return first.state() == HAServiceState.ACTIVE ? first : second;
    }

    HAServiceState state() throws IOException {
        return admin.getServiceStatus().getState();
    }

    void activate() throws Exception {
        await(HAServiceState.STANDBY);
        admin.transitionToActive(BY_USER);
    }

    void standBy() throws IOException {
        admin.transitionToStandby(BY_USER);
    }

    /** It has no id yet. */
    static ApplicationSubmissionContext context(String name, String queue, ContainerLaunchContext launch) {
        return ApplicationSubmissionContext.newInstance(null, name, queue, Priority.newInstance(0), launch, false, true,
            2, CONTAINER);
    }

    static ApplicationSubmissionContext unmanaged(String name, int paddingBytes) {
        ApplicationSubmissionContext context = context(name, "default", Fixtures.padded(0, paddingBytes));
        context.setUnmanagedAM(true);
        return context;
    }

    ApplicationSubmissionContext identify(ApplicationSubmissionContext context) throws Exception {
        context.setApplicationId(client.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId());
        return context;
    }

    ApplicationId submit(ApplicationSubmissionContext context) throws Exception {
        client.submitApplication(SubmitApplicationRequest.newInstance(identify(context)));
        return context.getApplicationId();
    }

    ApplicationId submit(String name, ContainerLaunchContext launch) throws Exception {
        return submit(context(name, "default", launch));
    }

    /** An app that needs no node. It stays ACCEPTED, with one attempt, since its master never comes. */
    ApplicationId submitUnmanaged(String name) throws Exception {
        return submitUnmanaged(name, 0);
    }

    ApplicationId submitUnmanaged(String name, int paddingBytes) throws Exception {
        return submit(unmanaged(name, paddingBytes));
    }

    /** Returns once the app and its attempt are stored. */
    ApplicationId submitAndAwaitAttempt(String name, Bobbin bobbin) throws Exception {
        ApplicationId id = submitUnmanaged(name);
        await(id, YarnApplicationState.ACCEPTED);
        Workspace.await("the attempt of " + id,
            () -> bobbin.ids("attempts").contains(report(id).getCurrentApplicationAttemptId().toString()));
        return id;
    }

    /** Acts as the app's master, which registers and reports success. */
    void finishUnmanaged(ApplicationId id) throws Exception {
        registerUnmanaged(id).finishApplicationMaster(
            FinishApplicationMasterRequest.newInstance(FinalApplicationStatus.SUCCEEDED, "", ""));
        await(id, YarnApplicationState.FINISHED);
    }

    /** Acts as the app's master, which registers and gets one container. */
    ContainerId allocateUnmanaged(ApplicationId id) throws Exception {
        ApplicationMasterProtocol master = registerUnmanaged(id);
        ResourceRequest ask = ResourceRequest.newInstance(Priority.newInstance(1), ResourceRequest.ANY, CONTAINER, 1);
        AllocateRequest request = AllocateRequest.newInstance(0, 0, List.of(ask), null, null);
        List<Container> granted = new ArrayList<>();
        Workspace.await("a container for " + id, () -> {
            AllocateResponse response = master.allocate(request);
            request.setResponseId(response.getResponseId());
            return granted.addAll(response.getAllocatedContainers());
        });
        return granted.get(0).getId();
    }

    /** Two containers for an hour, from within a few seconds of that delay. */
    ReservationId reserve(String plan, Duration delay) throws Exception {
        ReservationId id = client.getNewReservation(GetNewReservationRequest.newInstance()).getReservationId();
        ReservationRequests requests = ReservationRequests.newInstance(
            List.of(ReservationRequest.newInstance(CONTAINER, 2, 1, HOUR_MS)), ReservationRequestInterpreter.R_ALL);
        Workspace.await("the plan to have room", () -> {
            long arrival = System.currentTimeMillis() + delay.toMillis();
            ReservationDefinition definition =
                ReservationDefinition.newInstance(arrival, arrival + HOUR_MS + 3000, requests, "nightly");
            return client.submitReservation(ReservationSubmissionRequest.newInstance(definition, plan, id)) != null;
        });
        return id;
    }

    ReservationAllocationState onlyReservation() throws Exception {
        List<ReservationAllocationState> all = client
            .listReservations(ReservationListRequest.newInstance(Yarn.PLAN, "", -1, -1, true))
            .getReservationAllocationState();
        assertEquals(1, all.size());
        return all.get(0);
    }

    void addLabel(String label) throws Exception {
        Configuration conf = new Configuration();
        var operator = (ResourceManagerAdministrationProtocol) YarnRPC.create(conf)
            .getProxy(ResourceManagerAdministrationProtocol.class, adminAddress, conf);
        operator.addToClusterNodeLabels(
            AddToClusterNodeLabelsRequest.newInstance(List.of(NodeLabel.newInstance(label))));
    }

    void kill(ApplicationId id) throws Exception {
        client.forceKillApplication(KillApplicationRequest.newInstance(id));
        await(id, YarnApplicationState.KILLED);
    }

    ApplicationReport report(ApplicationId id) throws Exception {
        return client.getApplicationReport(GetApplicationReportRequest.newInstance(id)).getApplicationReport();
    }

    List<ApplicationReport> reports() throws Exception {
        return client.getApplications(GetApplicationsRequest.newInstance()).getApplicationList();
    }

    ApplicationReport await(ApplicationId id, YarnApplicationState state) throws Exception {
        Workspace.await(id + " to be " + state, () -> {
            process.requireAlive();
            return report(id).getYarnApplicationState() == state;
        });
        return report(id);
    }

    private ApplicationMasterProtocol registerUnmanaged(ApplicationId id) throws Exception {
        Workspace.await("the master's token of " + id, () -> report(id).getAMRMToken() != null);
        UserGroupInformation user = UserGroupInformation.createRemoteUser(id.toString());
        user.addToken(ConverterUtils.convertFromYarn(report(id).getAMRMToken(), scheduler));
        Configuration conf = new Configuration();
        ApplicationMasterProtocol master = (ApplicationMasterProtocol) user.doAs((PrivilegedExceptionAction<Object>)
            () -> YarnRPC.create(conf).getProxy(ApplicationMasterProtocol.class, scheduler, conf));
        master.registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("localhost", 0, ""));
        await(id, YarnApplicationState.RUNNING);
        return master;
    }
}
