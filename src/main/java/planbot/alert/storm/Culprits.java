package planbot.alert.storm;

import java.time.Instant;
import java.util.Optional;
import planbot.plan.QueryRef;
import planbot.service.Connection;

/** Finds who is using the slots that a storm's jobs are waiting for. */
public interface Culprits {
  /**
   * A job that holds much of a pool.
   *
   * @param sentence shown in the channel as it stands and stored, so it holds names and figures
   *     only
   */
  record Culprit(String sentence, QueryRef ref) {}

  /**
   * Called in the background once the storm is posted, and at most once a minute for each.
   *
   * @param pool a reservation's id, or {@code project:location} for on-demand jobs
   * @param from when the first waiting job was submitted
   * @param to the last moment at which one is known to have run
   * @throws WarehouseException when it cannot be found out
   */
  Optional<Culprit> slotHolder(Connection connection, String pool, Instant from, Instant to);
}
