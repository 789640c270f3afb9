package planbot.plan.bigquery;

import static java.util.Objects.requireNonNullElse;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.plan.QueryRef;
import planbot.plan.Run;

/** Picks the job that explains a script, or a file of several jobs. */
public final class Scripts {
  private Scripts() {}

  /**
   * The child that failed a failed script, that a running one is on, or else that took longest.
   * Empty when no child explains the script's state, so that the script speaks for itself.
   */
  public static Optional<BigQueryRun> culprit(BigQueryRun script, List<BigQueryRun> children) {
    Stream<BigQueryRun> alike = children.stream().filter(child -> child.state() == script.state());
    // An earlier failure may have been caught by an EXCEPTION block; the last one ended the script.
    return script.state() == Run.State.FAILED
        ? alike.max(
            Comparator.comparingLong(child -> requireNonNullElse(child.times().created(), 0L)))
        : alike.max(byTime());
  }

  /**
   * Of jobs saved together, the one that failed or took longest, by way of its script if that is
   * there too.
   */
  public static BigQueryRun worst(List<BigQueryRun> jobs) {
    Set<String> scriptIds = new HashSet<>();
    jobs.stream()
        .filter(BigQueryRun::isScript)
        .map(Scripts::id)
        .filter(Objects::nonNull)
        .forEach(scriptIds::add);
    BigQueryRun worst =
        jobs.stream()
            .filter(job -> job.isScript() || !scriptIds.contains(job.parentJobId()))
            .max(
                Comparator.comparing((BigQueryRun job) -> job.state() == Run.State.FAILED)
                    .thenComparing(byTime()))
            .orElseThrow();
    String id = id(worst);
    List<BigQueryRun> children =
        jobs.stream().filter(job -> id != null && id.equals(job.parentJobId())).toList();
    return culprit(worst, children)
        .map(child -> standingFor(worst, child, children.size(), false))
        .orElse(worst);
  }

  public static BigQueryRun standingFor(
      BigQueryRun script, BigQueryRun child, int statements, boolean more) {
    return child.inheriting(
        script, new BigQueryRun.Script(script.ref(), statements, more, script.elapsedMs()));
  }

  private static @Nullable String id(BigQueryRun job) {
    QueryRef.Job ref = job.ref();
    return ref == null ? null : ref.id();
  }

  private static Comparator<BigQueryRun> byTime() {
    return Comparator.comparingLong((BigQueryRun job) -> requireNonNullElse(job.elapsedMs(), 0L))
        .thenComparingLong(job -> requireNonNullElse(job.usage().slotMs(), 0L));
  }
}
