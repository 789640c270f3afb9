package planbot.plan.redshift;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A session at the root of a chain of lock waits: others wait for it, and it waits for nobody.
 *
 * @param openMs how long its transaction has been open
 * @param tables the tables on which it holds a lock that someone waits for, where they can be named
 * @param query its latest query in that transaction
 * @param idle whether it is running nothing; null when its queries cannot be seen
 * @param waiters everyone behind it, directly or not
 */
public record Blocker(
    long pid,
    String user,
    @Nullable Long openMs,
    String lockMode,
    List<String> tables,
    @Nullable Long query,
    @Nullable Boolean idle,
    List<Waiter> waiters) {
  public Blocker {
    tables = List.copyOf(tables);
    waiters = List.copyOf(waiters);
  }

  /** A session that waits for a lock. */
  public record Waiter(long pid, String user, @Nullable Long query) {}

  /** The statement that frees its locks. The bot never runs it. */
  public String terminateSql() {
    return "SELECT pg_terminate_backend(" + pid + ");";
  }

  /** "pid 20417 (dbt_prod)". */
  public String label() {
    return "pid " + pid + " (" + user + ")";
  }
}
