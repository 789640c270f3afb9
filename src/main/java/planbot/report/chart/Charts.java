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

  /** Draws a word, which loads the fonts and shows whether this machine can. */
  public static void warmUp() {
    new Canvas(1).text("planbot", 0, 0, Canvas.WIDTH, new Canvas.Pen(20, false, Canvas.INK));
  }

  public static byte[] png(Diagnosis diagnosis) {
    return diagnosis.run() instanceof BigQueryRun job
        ? TimelineChart.png(job, diagnosis)
        : PlanTreeChart.png((RedshiftRun) diagnosis.run(), diagnosis);
  }
}
