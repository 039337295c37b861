package bobbin.plans;

import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationAllocation;

/** What some reservations hold at each millisecond, in plain arrays. One that recurs counts at all times. */
final class Load {
    private final long origin;
    private final Amount[] oneOff = new Amount[MendedPlan.HORIZON];
    private final Amount[] recurring = new Amount[MendedPlan.MAX_PERIOD];

    Load(long origin, Stream<ReservationAllocation> reservations) {
        this.origin = origin;
        Arrays.fill(oneOff, Amount.NONE);
        Arrays.fill(recurring, Amount.NONE);
        reservations.forEach(reservation ->
            Block.in(reservation.getAllocationRequests()).forEach(block -> add(block, reservation.getPeriodicity())));
    }

    Amount at(long time) {
        Amount load = recurring[(int) (time % recurring.length)];
        return time < origin || time >= origin + oneOff.length ? load : load.plus(oneOff[(int) (time - origin)]);
    }

    private void add(Block block, long period) {
        if (period == 0) {
            raise(oneOff, -origin, block);
            return;
        }
        for (long shift = 0; shift < recurring.length; shift += period) {
            raise(recurring, shift, block);
        }
    }

    private static void raise(Amount[] levels, long shift, Block block) {
        for (int i = (int) (block.start() + shift); i < block.end() + shift; i++) {
            levels[i] = levels[i].plus(block.amount());
        }
    }
}
