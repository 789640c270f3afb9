package planbot.plan.bigquery;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Samples of a job's progress, oldest first. Times count from the job's start. */
public final class Timeline {
  /** Stands for a figure that a sample lacks. A six-hour job has too many samples to box them. */
  public static final long ABSENT = -1;

  private final List<Sample> samples;
  private final double[] starvedUpTo;
  private final boolean reportsRunnable;

  /** One sample. {@code runnable} units could start at once, given slots. */
  public record Sample(long elapsedMs, long pending, long active, long runnable) {
    /** The share of the work ready to run that had no slot. */
    double starvedShare() {
      return runnable <= 0 ? 0 : runnable / (double) (runnable + Math.max(0, active));
    }
  }

  public Timeline(List<Sample> unordered) {
    samples = new ArrayList<>(unordered);
    samples.sort(Comparator.comparingLong(Sample::elapsedMs));
    starvedUpTo = new double[samples.size()];
    boolean anyRunnable = false;
    double starved = 0;
    long previous = 0;
    for (int i = 0; i < starvedUpTo.length; i++) {
      Sample sample = samples.get(i);
      anyRunnable |= sample.runnable() != ABSENT;
      starved += (sample.elapsedMs() - previous) * sample.starvedShare();
      starvedUpTo[i] = starved;
      previous = sample.elapsedMs();
    }
    reportsRunnable = anyRunnable;
  }

  public int size() {
    return samples.size();
  }

  /** Older jobs have a timeline without {@code estimatedRunnableUnits}. */
  public boolean reportsRunnable() {
    return reportsRunnable;
  }

  public long lastElapsedMs() {
    return samples.isEmpty() ? 0 : samples.get(samples.size() - 1).elapsedMs();
  }

  /** The time in an interval that a slot for every runnable unit would have saved. */
  public long starvedMs(long fromElapsed, long toElapsed) {
    return Math.round(starvedBefore(toElapsed) - starvedBefore(fromElapsed));
  }

  /**
   * How long the latest samples have shown no more than {@code few} units left, none short of a
   * slot.
   */
  public long tailMs(long few) {
    long since = lastElapsedMs();
    for (int i = samples.size() - 1; i >= 0; i--) {
      Sample sample = samples.get(i);
      if (sample.pending() <= 0 || sample.pending() > few || sample.runnable() > 0) {
        break;
      }
      since = sample.elapsedMs();
    }
    return lastElapsedMs() - since;
  }

  private double starvedBefore(long elapsed) {
    int low = 0;
    int high = samples.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (samples.get(middle).elapsedMs() < elapsed) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (low == samples.size()) {
      return low == 0 ? 0 : starvedUpTo[low - 1];
    }
    Sample next = samples.get(low);
    return starvedUpTo[low] - (next.elapsedMs() - Math.max(0, elapsed)) * next.starvedShare();
  }
}
