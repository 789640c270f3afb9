package planbot.warehouse;

import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import planbot.plan.Run;

/**
 * Lists a warehouse's top-level queries. A listed run has its times, usage, origin and error, but
 * no plan. Each call throws {@link WarehouseException} when it cannot be made.
 */
public interface Activity {
  /**
   * The queries that are queued or running now.
   *
   * @param slow quicker queries may be left out, where the warehouse can list by end time
   * @return false when part of the warehouse did not answer
   */
  boolean unfinished(Duration slow, Consumer<Run> each);

  /**
   * At least the queries that both began and ended in a window. BigQuery lists by creation time
   * alone, so a longer one must be tracked from {@link #unfinished}.
   *
   * @param slow quicker queries that succeeded may be left out
   * @return false when part of the warehouse did not answer
   */
  boolean within(Instant from, Instant to, Duration slow, Consumer<Run> each);
}
