package planbot.warehouse;

import planbot.plan.Engine;
import planbot.plan.QueryRef;
import planbot.plan.Run;

/** One configured connection. Read-only, and safe to use from many threads. */
public interface Warehouse extends AutoCloseable {
  Engine engine();

  /** Whether the reference could be to a query here, judged without asking the warehouse. */
  boolean covers(QueryRef ref);

  /**
   * Fetches a run, whose own reference is complete and unambiguous.
   *
   * @throws WarehouseException when it cannot
   */
  Run fetch(QueryRef ref);

  @Override
  void close();
}
