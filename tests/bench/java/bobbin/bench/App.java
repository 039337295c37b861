package bobbin.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.ipc.CallerContext;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.RMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.ApplicationStateData;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.records.RMDelegationTokenIdentifierData;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;

/** A made-up application. Its number decides everything about it. */
final class App {
    static final long CLUSTER_START = 1_700_000_000_000L;
    private static final long DAY_MS = 86_400_000;
    private static final int USERS = 300;
    private static final ThreadLocal<RMStateStore> PRUNER = ThreadLocal.withInitial(NullRMStateStore::new);

    final ApplicationId id;
    final Framework framework;
    final String user;
    final String queue;
    final Resource resource;
    final CallerContext caller;
    final long submitTime;
    final long startTime;
    final long launchTime;
    final long finishTime;
    final boolean fails;
    private final String name;
    private final Set<String> tags;

    App(int number) {
        Dice dice = new Dice("app", number);
        Dice owner = new Dice("user", dice.skewed(USERS, 2));
        id = id(number);
        framework = dice.pick(List.of(Framework.values()));
        user = owner.word() + "_" + owner.word();
        queue = "root." + owner.word() + "." + dice.pick(List.of("batch", "adhoc", "critical"));
        resource = Resource.newInstance(1024L << dice.below(4), dice.between(1, 3));
        submitTime = CLUSTER_START + number * 2000L + dice.below(2000);
        startTime = submitTime + dice.below(50);
        launchTime = startTime + dice.between(200, 5000);
        finishTime = launchTime + 10_000 + dice.skewed(7_200_000, 4);
        fails = dice.below(20) == 0;
        boolean hive = framework == Framework.TEZ;
        String job = hive ? "hive_" + submitTime + "_" + dice.uuid() : dice.word() + "-" + dice.below(10_000_000);
        name = hive ? "HIVE-" + dice.uuid() : String.join("_", dice.word(), dice.word(), dice.word(), "" + submitTime);
        tags = Set.of(job);
        caller = new CallerContext.Builder(hive ? "HIVE_QUERY_ID:" + job : "CLI").build();
    }

    static ApplicationId id(int number) {
        return ApplicationId.newInstance(CLUSTER_START, number);
    }

    ApplicationSubmissionContext submission(ContainerLaunchContext launch) {
        ApplicationSubmissionContext context = ApplicationSubmissionContext.newInstance(id, name, queue,
            Priority.newInstance(0), launch, false, true, 2, resource, framework.name());
        context.setApplicationTags(tags);
        context.setAMContainerResourceRequests(
            List.of(ResourceRequest.newInstance(Priority.newInstance(0), ResourceRequest.ANY, resource, 1, true, "")));
        return context;
    }

    Map<ApplicationAccessType, String> acls() {
        return Map.of(ApplicationAccessType.VIEW_APP, user + " analysts", ApplicationAccessType.MODIFY_APP, user);
    }

    ApplicationStateData launched(ApplicationSubmissionContext context) {
        ApplicationStateData state = ApplicationStateData.newInstance(submitTime, startTime, context, user, caller);
        state.setLaunchTime(launchTime);
        return state;
    }

    ApplicationStateData finished(ApplicationSubmissionContext context, Attempt attempt) {
        return ApplicationStateData.newInstance(submitTime, startTime, user, context,
            fails ? RMAppState.FAILED : RMAppState.FINISHED, attempt.diagnostics, launchTime, finishTime, caller);
    }

    RMDelegationTokenIdentifier tokenIdentifier(Dice dice, int sequence) {
        RMDelegationTokenIdentifier token =
            new RMDelegationTokenIdentifier(new Text(user + "@EXAMPLE.COM"), new Text("yarn"), new Text());
        token.setIssueDate(submitTime - dice.below(5000));
        token.setMaxDate(token.getIssueDate() + 7 * DAY_MS);
        token.setSequenceNumber(sequence);
        token.setMasterKeyId(1 + (int) ((submitTime - CLUSTER_START) / DAY_MS));
        return token;
    }

    /** What a store holds for this app: its record, its attempt's, and those of its delegation tokens. */
    List<Entry> entries(boolean live, int tokens) {
        Attempt attempt = new Attempt(this);
        ApplicationStateData state = live ? launched(submission(new Launch(this).asSubmitted())) : cutDown(attempt);
        List<Entry> entries = new ArrayList<>();
        entries.add(new Entry(Entry.APPS, id.toString(), state.getProto().toByteArray()));
        entries.add(new Entry(Entry.APPS + "/" + id, attempt.id.toString(),
            (live ? attempt.started() : attempt.finished()).getProto().toByteArray()));
        Dice dice = new Dice("tokens", id.getId());
        for (int i = 0; i < tokens; i++) {
            entries.add(tokenEntry(tokenIdentifier(dice, id.getId() * tokens + i)));
        }
        return entries;
    }

    /** Hadoop's own code does the cutting. It keeps only the ACLs of a launch context, so the rest is never made. */
    private ApplicationStateData cutDown(Attempt attempt) {
        ContainerLaunchContext launch = ContainerLaunchContext.newInstance(null, null, null, null, null, acls());
        ApplicationStateData state = finished(submission(launch), attempt);
        PRUNER.get().updateApplicationStateSynchronously(state, false, null);
        return state;
    }

    private static Entry tokenEntry(RMDelegationTokenIdentifier token) {
        try {
            return new Entry(null, "RMDelegationToken_" + token.getSequenceNumber(),
                new RMDelegationTokenIdentifierData(token, token.getIssueDate() + DAY_MS).toByteArray());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
