package planbot.service;

import planbot.diagnosis.Diagnosis;
import planbot.plan.Run;
import planbot.plan.bigquery.BigQueryRun;
import planbot.plan.redshift.RedshiftRun;
import planbot.rule.bigquery.BigQueryDiagnoser;
import planbot.rule.redshift.RedshiftDiagnoser;

/** Sends a run to its engine's checklist. */
public final class Diagnosers {
  private Diagnosers() {}

  public static Diagnosis diagnose(Run run) {
    return run instanceof BigQueryRun job
        ? BigQueryDiagnoser.diagnose(job)
        : RedshiftDiagnoser.diagnose((RedshiftRun) run);
  }
}
