package planbot.rule.bigquery;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Finding;
import planbot.diagnosis.Outcome;
import planbot.diagnosis.Rule;
import planbot.diagnosis.Text;
import planbot.diagnosis.Units;
import planbot.plan.Run;
import planbot.plan.bigquery.BigQueryRun;
import planbot.plan.bigquery.Lifecycle;
import planbot.plan.bigquery.Lifecycle.Part;

/** Time passed with no stage at work. The plan shows when, and can only hint at why. */
final class OverheadRule implements Rule<JobView> {
  /** A second or two of overhead is most of any quick query. */
  private static final double DOMINANT_SHARE = 0.4;

  private static final List<Part> IDLE = List.of(Part.UNSTAGED, Part.GAP, Part.ENDING);

  @Override
  public About about() {
    return new About(
        Cause.OVERHEAD,
        "Time outside stages",
        "Unstaged, gap and ending time together is at least 10 s and 40% of the run, and is not a wait for slots.");
  }

  @Override
  public Outcome check(JobView job) {
    BigQueryRun run = job.run();
    Lifecycle lifecycle = Lifecycle.of(run);
    if (lifecycle == null || run.times().started() == null || run.times().ended() == null) {
      return Outcome.unknown(
          run.stages().isEmpty()
              ? "no plan"
              : "the job's or the stages' start and end times are missing");
    }
    // An unfinished job's plan lags by up to 30 s, which would look like ending time.
    List<Part> parts = run.state() == Run.State.DONE ? IDLE : List.of(Part.UNSTAGED);
    long lost =
        lifecycle.intervals().stream()
            .filter(interval -> parts.contains(interval.part()))
            .mapToLong(
                interval ->
                    interval.to() - interval.from() - job.starvedMs(interval.from(), interval.to()))
            .sum();
    Text detail = Text.of("{} with no stage at work", Units.duration(lost));
    if (!job.matters(lost, JobView.FLOOR_MS, DOMINANT_SHARE)) {
      return job.clearIfMeasured(
          "start and end times", stage -> stage.startMs() != null || !stage.complete(), detail);
    }
    Part most = Collections.max(parts, Comparator.comparingLong(lifecycle::ms));
    return Outcome.found(
        detail, List.of(finding(run, most, Units.duration(lifecycle.ms(most)), lost)));
  }

  private static Finding finding(BigQueryRun run, Part most, String length, long lost) {
    Long finalAttempt = run.times().finalAttemptMs();
    long executing = requireNonNull(run.times().ended()) - requireNonNull(run.times().started());
    if (most == Part.UNSTAGED && finalAttempt != null && finalAttempt * 2 < executing) {
      return finding(
          "BigQuery retried it",
          most,
          lost,
          Text.of(
              "Its last attempt took only {}; the rest likely went to earlier attempts inside BigQuery.",
              Units.duration(finalAttempt)),
          "nothing to change yet. If it keeps happening, send the job id to Google's support.");
    }
    return switch (most) {
      case UNSTAGED ->
          finding(
              "Slow to get going",
              most,
              lost,
              Text.of(
                  "{} passed before the first stage, likely in planning: many tables, wildcards or deep views.",
                  length),
              "narrow any wildcard table, and store deep views as tables.");
      case GAP ->
          finding(
              "Idle between stages",
              most,
              lost,
              Text.of("{} passed between stages with none at work, likely in scheduling.", length),
              "check the reservation's load at that time, and split a very long query.");
      default ->
          finding(
              "Slow to finish",
              most,
              lost,
              Text.of(
                  "{} passed after the last stage, likely in writing or committing the result.",
                  length),
              "write fewer rows or partitions at a time.");
    };
  }

  private static Finding finding(String title, Part where, long lost, Text evidence, String next) {
    return new Finding(
        Cause.OVERHEAD,
        title,
        where.name().toLowerCase(Locale.ROOT),
        lost,
        List.of(evidence),
        Text.of(next),
        List.of(),
        null,
        List.of());
  }
}
