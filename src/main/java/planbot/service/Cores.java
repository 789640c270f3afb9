package planbot.service;

import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * Keeps one core free of drawing and rewriting, so that acknowledgements and verdicts never wait
 * for them.
 */
public final class Cores {
  private static final Semaphore SPARE =
      new Semaphore(Math.max(1, Runtime.getRuntime().availableProcessors() - 1), true);

  private static final int LONGEST_LINE = 4;

  private Cores() {}

  /**
   * Runs work that only computes. It also bounds how many large statements and pictures are in
   * memory at once.
   */
  public static <T> T spare(Supplier<T> work) {
    SPARE.acquireUninterruptibly();
    try {
      return work.get();
    } finally {
      SPARE.release();
    }
  }
}
