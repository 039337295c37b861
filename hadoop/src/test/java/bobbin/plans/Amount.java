package bobbin.plans;

import com.fasterxml.jackson.annotation.JsonValue;
import org.apache.hadoop.yarn.api.records.Resource;

/** Memory and vcores. Like the other records here, it is written as the case files spell it. */
public record Amount(long memory, long vcores) {
    static final Amount NONE = new Amount(0, 0);

    public static Amount units(long count) {
        return new Amount(1024 * count, count);
    }

    static Amount of(Resource resource) {
        return new Amount(resource.getMemorySize(), resource.getVirtualCores());
    }

    Resource resource() {
        return Resource.newInstance(memory, (int) vcores);
    }

    Amount plus(Amount other) {
        return new Amount(memory + other.memory, vcores + other.vcores);
    }

    Amount minus(Amount other) {
        return plus(other.times(-1));
    }

    Amount times(long factor) {
        return new Amount(memory * factor, vcores * factor);
    }

    Amount least(Amount other) {
        return new Amount(Math.min(memory, other.memory), Math.min(vcores, other.vcores));
    }

    Amount orNone() {
        return new Amount(Math.max(memory, 0), Math.max(vcores, 0));
    }

    boolean fitsIn(Amount other) {
        return memory <= other.memory && vcores <= other.vcores;
    }

    @JsonValue
    long[] json() {
        return new long[] {memory, vcores};
    }
}
