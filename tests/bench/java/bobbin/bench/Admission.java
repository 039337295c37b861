package bobbin.bench;

import bobbin.differential.Fields;
import bobbin.differential.Site;
import bobbin.plans.Agent;
import bobbin.plans.Amount;
import bobbin.plans.Calculator;
import bobbin.plans.HadoopPlan;
import bobbin.plans.Policy;
import bobbin.plans.Terms;
import cluster.Calls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.impl.pb.ReservationDefinitionPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos.ReservationAllocationStateProto;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation.RLEOperator;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationSystemUtil;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.ReservationAgent;

/** The rows for reservations. Both sides hold the same plan, which bobbin has filled by admitting requests. */
final class Admission {
    /** tests/bench/admit.c has the same. */
    private static final long NOW = 1_800_000_000_000L;
    private static final Amount CAPACITY = Amount.units(3500);

    private static final Path ADMIT = Settings.BUILD.resolve("bench/admit");
    private static final int REQUESTS = 200;
    private static final long DAY = 86_400_000;

    private final Path directory;
    private final int size;
    private final List<Calls.ReservationReport> held;

    /** The first request is not timed with the others, but with the recovery. */
    private record Round(double secondsToRecover, double seconds, int admitted) {
    }

    private Admission(Bench bench, int size) throws IOException {
        this.size = size;
        directory = bench.newDirectory("plan");
        new Site(new TreeMap<>()).with("yarn.resourcemanager.reservation-system.enable=true", "root.queues=plan",
            "root.plan.capacity=100", "root.plan.reservable=true").write(directory);
        write("held", List.of());
        onBobbin(new Requests("held", NOW, size).next(size + size / 10 + 10));
        held = Calls.Answer.parseFrom(Files.readAllBytes(directory.resolve("admitted"))).getReservationsList()
            .subList(0, size);
        write("held", held);
    }

    static Figures againstHadoop(Bench bench) throws Exception {
        Admission plan = new Admission(bench, Settings.scaled(10_000));
        Side<Round> ours = Side.of(() -> plan.rounds(plan::onBobbin));
        Side<Round> theirs = Side.of(() -> {
            HadoopPlan hadoop = plan.fillHadoop();
            return plan.rounds(requests -> onHadoop(hadoop, requests));
        });
        Duel<Round> duel = Duel.run(ours, theirs);
        int byUs = duel.ours().stream().mapToInt(Round::admitted).sum();
        int byThem = duel.theirs().stream().mapToInt(Round::admitted).sum();
        Bench.log("  admitted: ours %d, theirs %d, of %d", byUs, byThem, duel.ours().size() * (REQUESTS + 1));
        Bench.expect("both admit about as many", true, !Settings.WITH_PEERS || Math.abs(byUs - byThem) < byUs / 10);
        return duel.medians(round -> round.seconds / REQUESTS);
    }

    static Figures recovery(Bench bench) throws Exception {
        return Duel.medians(secondsAReservation(bench, Settings.scaled(100_000)),
            secondsAReservation(bench, Settings.scaled(10_000)));
    }

    private static Side<Double> secondsAReservation(Bench bench, int size) {
        return Side.of(() -> {
            Admission plan = new Admission(bench, size);
            Requests requests = new Requests("timed", NOW, size);
            return () -> plan.onBobbin(requests.next(1)).secondsToRecover / size;
        });
    }

    private interface Planner {
        Round submit(List<Requests.Request> requests) throws Exception;
    }

    private Callable<Round> rounds(Planner planner) {
        Requests requests = new Requests("timed", NOW, size);
        return () -> planner.submit(requests.next(REQUESTS + 1));
    }

    private Round onBobbin(List<Requests.Request> requests) throws IOException {
        List<Calls.ReservationReport> list = new ArrayList<>();
        for (Requests.Request request : requests) {
            Calls.ReservationReport.Builder report = Calls.ReservationReport.newBuilder();
            report.getRecordBuilder().mergeFrom(ReservationAllocationStateProto.newBuilder().setUser(request.user())
                .setReservationDefinition(((ReservationDefinitionPBImpl) request.definition().contract()).getProto())
                .build().toByteString());
            list.add(report.build());
        }
        write("requests", list);
        String[] figures = Child.run(ADMIT, directory).split(" ");
        return new Round(Double.parseDouble(figures[0]), Double.parseDouble(figures[1]), Integer.parseInt(figures[2]));
    }

    /** What it admits is deleted afterwards, so each round meets the same plan, as bobbin's do. */
    private static Round onHadoop(HadoopPlan plan, List<Requests.Request> requests) throws Exception {
        ReservationAgent agent = new Agent("aligned", true, 10).create();
        List<ReservationId> admitted = new ArrayList<>();
        double seconds = 0;
        for (int i = 0; i < requests.size(); i++) {
            ReservationId id = ReservationId.newInstance(NOW + 1, i);
            String user = requests.get(i).user();
            ReservationDefinition contract = requests.get(i).definition().contract();
            double taken = Bench.seconds(() -> submit(agent, plan, id, user, contract));
            seconds += i > 0 ? taken : 0;
            if (plan.getReservationById(id) != null) {
                admitted.add(id);
            }
        }
        admitted.forEach(plan::deleteReservation);
        return new Round(Double.NaN, seconds, admitted.size());
    }

    private static boolean submit(ReservationAgent agent, Plan plan, ReservationId id, String user,
            ReservationDefinition contract) {
        try {
            return agent.createReservation(id, user, plan, contract);
        } catch (PlanningException refusal) {
            return false;
        }
    }

    /**
     * Hadoop copies the plan's whole curve for each interval that it adds. So it recovers each record onto an empty
     * curve, and the curves are then summed by halves with its own merge, which gives the one it would have built.
     */
    private HadoopPlan fillHadoop() throws IOException, PlanningException {
        HadoopPlan plan = new HadoopPlan(new Terms(CAPACITY, 1000, Calculator.MEMORY, Amount.units(1),
            new Amount(8192, 4), DAY, Policy.overTime(DAY, 100, 100)));
        List<RLESparseResourceAllocation> curves = new ArrayList<>();
        for (Calls.ReservationReport report : held) {
            ReservationId id = ReservationId.newInstance(NOW, report.getRecord().getReservationId().getId());
            curves.add(new RLESparseResourceAllocation(plan.getResourceCalculator()));
            Fields.write(plan, "rleSparseVector", curves.get(curves.size() - 1));
            plan.addReservation(ReservationSystemUtil.toInMemoryAllocation(plan.getQueueName(), id,
                ReservationAllocationStateProto.parseFrom(report.getRecord().toByteString()),
                plan.getMinimumAllocation(), plan.getResourceCalculator()), true);
        }
        RLESparseResourceAllocation load = sum(plan, curves);
        Fields.write(plan, "rleSparseVector", load);
        Bench.log("  the plan's curve has %d points", load.getCumulative().size());
        return plan;
    }

    private static RLESparseResourceAllocation sum(Plan plan, List<RLESparseResourceAllocation> curves)
            throws PlanningException {
        int half = curves.size() / 2;
        return half == 0 ? curves.get(0) : RLESparseResourceAllocation.merge(plan.getResourceCalculator(),
            plan.getTotalCapacity(), sum(plan, curves.subList(0, half)), sum(plan, curves.subList(half, curves.size())),
            RLEOperator.add, Long.MIN_VALUE, Long.MAX_VALUE);
    }

    private void write(String name, List<Calls.ReservationReport> list) throws IOException {
        Files.write(directory.resolve(name), Calls.Answer.newBuilder().addAllReservations(list).build().toByteArray());
    }
}
