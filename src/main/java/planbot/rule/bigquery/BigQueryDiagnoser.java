package planbot.rule.bigquery;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Check;
import planbot.diagnosis.Diagnosis;
import planbot.diagnosis.Diagnosis.Verdict;
import planbot.diagnosis.Finding;
import planbot.diagnosis.Rule;
import planbot.diagnosis.Text;
import planbot.diagnosis.Units;
import planbot.plan.QueryRef;
import planbot.plan.bigquery.BigQueryRun;
import planbot.plan.bigquery.Stage;

/** Runs BigQuery's checklist and ranks what it finds by time lost. */
public final class BigQueryDiagnoser {
  /** In the checklist's order. */
  public static final List<Rule<JobView>> RULES =
      List.of(
          new CapacityRule(),
          new PruningRule(),
          new SkewRule(),
          new SpillRule(),
          new ExplodingJoinRule(),
          new RepartitionRule(),
          new HeavyComputeRule(),
          new OverheadRule());

  /**
   * The title of a capacity finding in a job that held many slots, and so is no victim of others.
   */
  public static final String LARGE_JOB = "More work than slots";

  /** Input that grew less than this is ordinary drift. */
  private static final double NOTABLE_GROWTH_PERCENT = 50;

  private BigQueryDiagnoser() {}

  public static Diagnosis diagnose(BigQueryRun run) {
    JobView job = new JobView(run);
    List<Check> checks = Check.all(RULES, job);
    List<Finding> findings = new ArrayList<>();
    checks.forEach(check -> findings.addAll(check.outcome().findings()));
    // Of course a join that explodes computes for long; saying so twice would hide a third finding.
    Set<String> exploded =
        findings.stream()
            .filter(finding -> finding.cause() == Cause.EXPLODING_JOIN)
            .map(Finding::where)
            .collect(Collectors.toSet());
    findings.removeIf(
        finding -> finding.cause() == Cause.HEAVY_COMPUTE && exploded.contains(finding.where()));
    // A finding with no time is the failure itself, which outranks any slowness.
    findings.sort(
        Comparator.comparingLong(
                (Finding finding) -> requireNonNullElse(finding.lostMs(), Long.MAX_VALUE))
            .reversed());

    Verdict verdict = Verdicts.of(job, findings, checks);
    if (!findings.isEmpty()
        && findings.get(0).cause() == Cause.CAPACITY
        && verdict.cause() != Cause.FAILED) {
      verdict = verdict.waitingFor(slotPool(run));
    }
    return new Diagnosis(run, verdict, findings, checks, notes(run));
  }

  private static @Nullable String slotPool(BigQueryRun run) {
    QueryRef.Job ref = run.ref();
    return run.usage().reservation() != null || ref == null
        ? run.usage().reservation()
        : ref.project();
  }

  private static List<Text> notes(BigQueryRun run) {
    List<Text> notes = new ArrayList<>();
    BigQueryRun.Script script = run.script();
    if (script != null && (script.statements() > 1 || script.more())) {
      Long total = script.elapsedMs();
      notes.add(
          Text.of(
              "This is the {} of {}{} statements in a script{}.",
              switch (run.state()) {
                case FAILED -> "one that failed";
                case RUNNING -> "one now running";
                case DONE -> "slowest";
              },
              script.more() ? "the latest " : "",
              script.statements(),
              total == null ? "" : " of " + Units.duration(total)));
    }
    for (Stage stage : run.stages()) {
      Double growth = run.insights().of(stage).inputGrowthPercent();
      if (growth != null && growth >= NOTABLE_GROWTH_PERCENT) {
        notes.add(
            Text.of(
                "BigQuery says that {} read {}% more rows than in an earlier run.",
                stage.label(), Math.round(growth)));
        break;
      }
    }
    return notes;
  }
}
