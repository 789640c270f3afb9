package planbot.report.chart;

import planbot.diagnosis.Diagnosis;
import planbot.plan.bigquery.BigQueryRun;
import planbot.plan.redshift.RedshiftRun;

/** The picture of a diagnosis. */
public final class Charts {
  private Charts() {}

  /** Whether there is a plan to draw. */
  public static boolean canDraw(Diagnosis diagnosis) {
    return diagnosis.run() instanceof BigQueryRun job
        ? !job.stages().isEmpty()
        : !((RedshiftRun) diagnosis.run()).plan().nodes().isEmpty();
  }

  public static byte[] png(Diagnosis diagnosis) {
    return diagnosis.run() instanceof BigQueryRun job
        ? TimelineChart.png(job, diagnosis)
        : PlanTreeChart.png((RedshiftRun) diagnosis.run(), diagnosis);
  }
}
