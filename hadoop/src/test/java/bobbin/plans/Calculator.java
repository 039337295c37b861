package bobbin.plans;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;

/** How amounts are compared. */
public enum Calculator {
    @JsonProperty("memory")
    MEMORY(new DefaultResourceCalculator()),
    @JsonProperty("dominant")
    DOMINANT(new DominantResourceCalculator());

    final ResourceCalculator hadoop;

    Calculator(ResourceCalculator hadoop) {
        this.hadoop = hadoop;
    }
}
