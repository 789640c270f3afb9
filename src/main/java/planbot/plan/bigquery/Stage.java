package planbot.plan.bigquery;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One stage of a plan. Any figure can be absent.
 *
 * @param name as BigQuery gives it: "S0D: Join+"
 * @param workers its parallel units of work
 */
public record Stage(
    long id,
    String name,
    boolean complete,
    List<Long> inputs,
    @Nullable Long startMs,
    @Nullable Long endMs,
    @Nullable Phase waiting,
    @Nullable Phase read,
    @Nullable Phase compute,
    @Nullable Phase write,
    @Nullable Long workers,
    @Nullable Long workersDone,
    @Nullable Long rowsRead,
    @Nullable Long rowsWritten,
    @Nullable Long shuffleBytes,
    @Nullable Long spilledBytes,
    @Nullable Long slotMs,
    List<Step> steps) {

  /** The time that the average and the slowest worker spent in one phase. */
  public record Phase(long avgMs, long maxMs) {
    public double ratio() {
      return maxMs / (double) Math.max(1, avgMs);
    }
  }

  /** An operation in BigQuery's pseudocode. Substeps can hold literals. */
  public record Step(String kind, List<String> substeps) {}

  /** "S0D". */
  public String label() {
    int colon = name.indexOf(':');
    return colon < 0 ? name : name.substring(0, colon);
  }

  /** "Join+". */
  public String role() {
    return name.substring(name.indexOf(':') + 1).strip();
  }

  /** Whether BigQuery added it while running, only to move rows between workers. */
  public boolean onlyReshuffles() {
    return name.endsWith("Repartition") || name.endsWith("Coalesce");
  }

  public List<Step> steps(String kind) {
    return steps.stream().filter(step -> step.kind().equals(kind)).toList();
  }

  /** Read, compute and write time together; null without compute time. */
  public @Nullable Phase work() {
    if (compute == null) {
      return null;
    }
    return new Phase(
        compute.avgMs() + (read == null ? 0 : read.avgMs()) + (write == null ? 0 : write.avgMs()),
        compute.maxMs() + (read == null ? 0 : read.maxMs()) + (write == null ? 0 : write.maxMs()));
  }

  /** Compute or read, whichever kept the slowest worker further behind the average. */
  public @Nullable Phase mostUneven() {
    if (compute == null || read == null) {
      return compute;
    }
    return read.maxMs() - read.avgMs() > compute.maxMs() - compute.avgMs()
            && read.ratio() > compute.ratio()
        ? read
        : compute;
  }

  /** A phase's share of the average worker's work. */
  public double share(Phase phase) {
    Phase work = work();
    return work == null || work.avgMs() == 0 ? 0 : phase.avgMs() / (double) work.avgMs();
  }
}
