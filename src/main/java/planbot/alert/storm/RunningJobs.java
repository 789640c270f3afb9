package planbot.alert.storm;

import static java.util.Objects.requireNonNull;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import planbot.plan.bigquery.BigQueryRun;
import planbot.report.DiagnosisReport;
import planbot.service.Connection;

/** Blames the running job with the most slots on average, if it stands out. It costs no query. */
public record RunningJobs(Clock clock) implements Culprits {
  /** With less of the pool than this, stopping the job would not end the storm. */
  static final double DOMINANT_SHARE = 0.4;

  /** The smallest reservation there is. */
  private static final long FEWEST_SLOTS = 50;

  @Override
  public Optional<Culprit> slotHolder(
      Connection connection, String pool, Instant from, Instant to) {
    if (to.isBefore(clock.instant().minus(Arrival.CURRENT))) {
      return Optional.empty();
    }
    List<BigQueryRun> sharing = new ArrayList<>();
    connection
        .warehouse()
        .activity()
        .unfinished(
            Duration.ZERO,
            run -> {
              if (run instanceof BigQueryRun job && Arrival.poolOf(job).equals(pool)) {
                sharing.add(job);
              }
            });
    long inUse = sharing.stream().mapToLong(RunningJobs::averageSlots).sum();
    return sharing.stream()
        .max(Comparator.comparingLong(RunningJobs::averageSlots))
        .filter(
            job ->
                averageSlots(job) >= Math.max(FEWEST_SLOTS, inUse * DOMINANT_SHARE)
                    && requireNonNull(job.submitted()).isBefore(to))
        .map(
            job ->
                new Culprit(
                    String.format(
                        Locale.ROOT,
                        "Most slots: %s, started %s, averaging %,d of the %,d that this project's running jobs used at %s.",
                        Member.nameOf(job),
                        DiagnosisReport.when(requireNonNull(job.submitted())),
                        averageSlots(job),
                        inUse,
                        DiagnosisReport.when(clock.instant())),
                    requireNonNull(job.ref())));
  }

  private static long averageSlots(BigQueryRun job) {
    Long used = job.usage().slotMs();
    Long started = job.times().started();
    Long until = job.times().ended();
    return used == null || started == null || until == null || until <= started
        ? 0
        : Math.round(used / (double) (until - started));
  }
}
