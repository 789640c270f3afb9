package planbot.rule.bigquery;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Finding;
import planbot.diagnosis.Outcome;
import planbot.diagnosis.Rule;
import planbot.diagnosis.Text;
import planbot.diagnosis.Units;
import planbot.plan.Site;
import planbot.plan.bigquery.CriticalPath.Link;
import planbot.plan.bigquery.Operations;
import planbot.plan.bigquery.Stage;

/** One stage's computing was much of the run, on one worker or evenly on many. */
final class HeavyComputeRule implements Rule<JobView> {
  /** Some stage is always the longest, so this needs a higher bar than a fault does. */
  private static final double DOMINANT_SHARE = 0.35;

  /** Many workers busy for less than this is just a query doing its job. */
  private static final long BALANCED_FLOOR_MS = 30_000;

  @Override
  public About about() {
    return new About(
        Cause.HEAVY_COMPUTE,
        "Heavy compute",
        "One stage's compute time is at least 35% of the run: 10 s or more on a single worker, or 30 s or more spread over many.");
  }

  @Override
  public Outcome check(JobView job) {
    List<Finding> findings = new ArrayList<>();
    for (Link link : job.finishedLinks()) {
      Stage stage = link.stage();
      Stage.Phase compute = stage.compute();
      if (compute == null || stage.onlyReshuffles()) {
        continue;
      }
      long lost = computingMs(job, link, compute);
      if (job.matters(
          lost, isSingle(stage) ? JobView.FLOOR_MS : BALANCED_FLOOR_MS, DOMINANT_SHARE)) {
        findings.add(finding(job, stage, lost));
      }
    }
    if (findings.isEmpty()) {
      return job.clearIfMeasured(
          "compute times",
          stage -> stage.compute() != null,
          Text.of("no stage's ordinary work dominates"));
    }
    return Outcome.found(
        Text.of("{} computes for much of the run", findings.get(0).where()), findings);
  }

  private static long computingMs(JobView job, Link link, Stage.Phase compute) {
    Stage stage = link.stage();
    if (isSingle(stage)) {
      return Math.min(link.ownMs(), compute.maxMs());
    }
    // What a straggler adds is skew, not ordinary work.
    double straggling =
        compute.ratio() > SkewRule.RATIO
            ? Math.min(link.ownMs(), compute.maxMs()) * (1 - 1 / compute.ratio())
            : 0;
    return Math.round(Math.max(0, job.phaseMs(link, compute) - straggling));
  }

  private static boolean isSingle(Stage stage) {
    Long workers = stage.workers();
    return workers != null && workers == 1;
  }

  private static Finding finding(JobView job, Stage stage, long lost) {
    Operations operations = job.operations(stage);
    boolean single = isSingle(stage);
    Optional<Site> serial = single ? operations.window().or(operations::sort) : Optional.empty();
    Optional<Site> loop =
        operations.joins().stream().filter(join -> join.kind() == Site.Kind.LOOP_JOIN).findFirst();
    Site site =
        serial
            .or(() -> loop)
            .or(operations::costlyFunction)
            .or(operations::keyed)
            .or(operations::sort)
            .or(operations::grouping)
            .or(operations::scan)
            .orElse(null);
    Long rows = stage.rowsRead();
    String input = rows == null ? "its input" : Units.count(rows) + " rows";
    Text cost =
        Text.of(
            single
                ? "One worker computes over {}: about {} of the run."
                : "Its workers share {} evenly, and compute for about {} of the run.",
            input,
            Units.duration(lost));
    Text next =
        Text.of(
            switch (site == null ? Site.Kind.SCAN : site.kind()) {
              case SORT -> "drop the ORDER BY, or add a LIMIT.";
              case WINDOW ->
                  single
                      ? "give the window a PARTITION BY with many values, or filter before it."
                      : "filter, and drop columns, before the window.";
              case FUNCTION -> "filter before the function runs, or store its result.";
              case LOOP_JOIN -> "give the join an equality, so that it stops comparing every pair.";
              case JOIN -> "filter or aggregate each side before the join.";
              case AGGREGATE, SCAN -> "filter earlier, or store this step's result.";
            });
    return new Finding(
        Cause.HEAVY_COMPUTE,
        single ? "One worker does it all" : "Heavy compute",
        stage.label(),
        lost,
        List.of(Phrases.does(stage, site), cost),
        next,
        Phrases.sentences(
            "Filter before this step, so that it sees fewer rows.",
            "Compute it once, into a table or materialized view."),
        site,
        List.of());
  }
}
