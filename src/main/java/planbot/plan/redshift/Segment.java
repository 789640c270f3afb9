package planbot.plan.redshift;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Steps that run as one pipeline. Redshift times segments, not steps.
 *
 * @param child which child query, from 1
 * @param timeSkew Redshift's score of uneven time, 0 to 100
 */
public record Segment(
    long child,
    long id,
    @Nullable Long ms,
    @Nullable Long spilledBytes,
    @Nullable Long timeSkew,
    List<Step> steps) {
  public Segment {
    steps = List.copyOf(steps);
  }

  public String label() {
    return "segment " + id + (child > 1 ? " of child query " + child : "");
  }
}
