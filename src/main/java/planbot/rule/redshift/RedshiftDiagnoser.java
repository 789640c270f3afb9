package planbot.rule.redshift;

import java.util.ArrayList;
import java.util.List;
import planbot.diagnosis.Check;
import planbot.diagnosis.Diagnosis;
import planbot.diagnosis.Finding;
import planbot.diagnosis.Rule;
import planbot.diagnosis.Text;
import planbot.plan.redshift.Execution;
import planbot.plan.redshift.RedshiftRun;

/** Runs Redshift's checklist over one run and gives one verdict. */
public final class RedshiftDiagnoser {
  private static final List<RedshiftRule> CHECKLIST =
      List.of(
          new QueuedRule(),
          new BlockedRule(),
          new CompileRule(),
          new StatisticsRule(),
          new BroadcastRule(),
          new RedistributionRule(),
          new SerialJoinRule(),
          new NestedLoopRule(),
          new ZoneMapRule(),
          new SpillRule(),
          new LargeSortRule(),
          new SkewRule());

  /** In the checklist's order. */
  public static final List<Rule<Evidence>> RULES = List.copyOf(CHECKLIST);

  private static final int MOST_RELAYED = 5;

  private RedshiftDiagnoser() {}

  public static Diagnosis diagnose(RedshiftRun run) {
    Evidence evidence = new Evidence(run);
    List<Suspect> suspects = new ArrayList<>();
    List<Check> checks = new ArrayList<>();
    for (RedshiftRule rule : CHECKLIST) {
      List<Suspect> own = rule.suspects(evidence);
      suspects.addAll(own);
      checks.add(new Check(rule.about(), rule.outcome(evidence, own)));
    }
    List<Finding> findings = Ranking.worst(suspects, evidence);
    return new Diagnosis(
        run, Verdicts.of(evidence, findings, checks), findings, checks, notes(run));
  }

  private static List<Text> notes(RedshiftRun run) {
    List<Text> notes = new ArrayList<>();
    Execution execution = run.execution();
    if (execution == null) {
      return List.of(Text.of("These are the planner's estimates, not measurements."));
    }
    if (execution.segments().rows().isEmpty() && !run.plan().nodes().isEmpty()) {
      notes.add(Text.of("No step has been measured, so sizes are the planner's estimates."));
    }
    execution.alerts().stream()
        .limit(MOST_RELAYED)
        .forEach(alert -> notes.add(Text.of("Redshift's alert: {}", Text.message(alert))));
    execution.recommendations().rows().stream()
        .limit(MOST_RELAYED)
        .forEach(ddl -> notes.add(Text.of("Redshift recommends: {}", Text.sql(ddl))));
    if (execution.recommendations().gap() != null) {
      notes.add(Text.of("{}", execution.recommendations().gap()));
    }
    if (run.statement() != null && !run.statement().complete()) {
      notes.add(Text.of("The statement could not be restored exactly, so it is not rewritten."));
    }
    return notes;
  }
}
