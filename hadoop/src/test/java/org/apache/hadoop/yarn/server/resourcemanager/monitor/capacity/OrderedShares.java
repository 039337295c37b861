package org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity;

import bobbin.differential.Fields;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.agent.ByteBuddyAgent;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.dynamic.loading.ClassReloadingStrategy;
import net.bytebuddy.matcher.ElementMatchers;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.util.resource.Resources;

/** Hadoop's calculation of ideal shares, with tied siblings served by name, and if asked with one defect mended. */
final class OrderedShares extends PreemptableResourceCalculator {
    static final Comparator<TempQueuePerPartition> BY_NAME = Comparator.comparing(queue -> queue.queueName);

    /* Tied siblings come out of a heap that is filled in hash order, through a private method. */
    static {
        Class<?> type = AbstractPreemptableResourceCalculator.class;
        new ByteBuddy().redefine(type)
            .visit(Advice.to(TiesByName.class).on(ElementMatchers.named("getMostUnderservedQueues"))).make()
            .load(type.getClassLoader(), ClassReloadingStrategy.of(ByteBuddyAgent.install()));
    }

    private final boolean mendsRemainder;

    private static final class TiesByName {
        @Advice.OnMethodExit
        static void sort(@Advice.Return Collection<TempQueuePerPartition> tied) {
            ((List<TempQueuePerPartition>) tied).sort(BY_NAME);
        }
    }

    OrderedShares(PreemptableResourceCalculator original, boolean mendsRemainder) {
        super(original.context, original.isReservedPreemptionCandidatesSelector,
            Fields.read(original, "allowQueuesBalanceAfterAllQueuesSatisfied"));
        this.mendsRemainder = mendsRemainder;
    }

    /** Hadoop stops taking offers off the caller's `left` after the first. */
    @Override
    protected void computeFixpointAllocation(Resource total, Collection<TempQueuePerPartition> siblings, Resource left,
        boolean evenly) {
        super.computeFixpointAllocation(total, siblings, mendsRemainder ? Resources.clone(left) : left, evenly);
        if (mendsRemainder) {
            siblings.forEach(queue -> Resources.subtractFrom(left, queue.idealAssigned));
        }
    }
}
