package planbot.plan.bigquery;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Google's own {@code performanceInsights}. They are evidence for a rule, never a verdict.
 *
 * @param usualMs the average time of earlier runs
 */
public record Insights(@Nullable Long usualMs, Map<Long, OfStage> byStage) {
  /**
   * What Google says of one stage.
   *
   * @param inputGrowthPercent records read, against an earlier run
   */
  public record OfStage(
      boolean slotContention,
      boolean shuffleQuota,
      boolean partitionSkew,
      List<Fanout> fanouts,
      @Nullable Double inputGrowthPercent) {
    public static final OfStage NOTHING = new OfStage(false, false, false, List.of(), null);
  }

  /** A join's own row counts, which an aggregate in the same stage would hide. */
  public record Fanout(long leftRows, long rightRows, long outputRows, int stepIndex) {}

  public OfStage of(Stage stage) {
    return byStage.getOrDefault(stage.id(), OfStage.NOTHING);
  }
}
