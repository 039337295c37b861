package bobbin.plans;

/** What a plan starts with. */
public record Terms(Amount capacity, long step, Calculator calculator, Amount minAlloc, Amount maxAlloc,
        long maxPeriod, Policy policy) {
}
