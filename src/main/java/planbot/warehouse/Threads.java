package planbot.warehouse;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/** Background threads for calls that are made side by side. */
public final class Threads {
  private Threads() {}

  /**
   * Grows as needed; callers bound their own concurrency. Its threads never keep the program alive.
   */
  public static ExecutorService pool(String name) {
    AtomicInteger count = new AtomicInteger();
    return Executors.newCachedThreadPool(
        work -> {
          Thread thread = new Thread(work, name + "-" + count.incrementAndGet());
          thread.setDaemon(true);
          return thread;
        });
  }

  /** Supplies a future, perhaps after waiting for one. */
  public interface Pending<T> {
    Future<T> get() throws InterruptedException;
  }

  /** Waits for a result, and throws what the work threw. */
  public static <T> T await(Pending<T> pending) {
    try {
      return pending.get().get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause
          ? cause
          : new IllegalStateException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new WarehouseException(
          WarehouseException.Kind.UNAVAILABLE, "planbot is restarting. Try again in a minute.");
    }
  }
}
