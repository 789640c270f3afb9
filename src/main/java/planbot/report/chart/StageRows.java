package planbot.report.chart;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import planbot.plan.bigquery.BigQueryRun;
import planbot.plan.bigquery.CriticalPath;
import planbot.plan.bigquery.Stage;
import planbot.plan.bigquery.StageGraph;

/** Chooses the rows of a timeline: the stages that matter, with the rest folded into one. */
final class StageRows {
  /** More would not fit a phone's screen at a size that reads. */
  static final int MOST = 14;

  private StageRows() {}

  /**
   * In the plan's order. Blamed stages come first in the choice, then those that held the job
   * longest.
   */
  static List<Stage> choose(BigQueryRun run, Set<String> blamed) {
    if (run.stages().size() <= MOST) {
      return run.stages();
    }
    Map<Long, Long> held = new HashMap<>();
    CriticalPath.of(run, new StageGraph(run.stages()))
        .forEach(link -> held.put(link.stage().id(), link.ownMs()));
    Comparator<Stage> weight =
        Comparator.comparing((Stage stage) -> blamed.contains(stage.label()))
            .thenComparing(stage -> !stage.complete() && !stage.onlyReshuffles())
            .thenComparingLong(stage -> held.getOrDefault(stage.id(), 0L))
            .thenComparing(stage -> !stage.onlyReshuffles())
            .thenComparingLong(StageRows::averageMs);
    return run.stages().stream()
        .sorted(weight.reversed())
        .limit(MOST - 1L)
        .sorted(Comparator.comparingLong(Stage::id))
        .toList();
  }

  private static long averageMs(Stage stage) {
    Stage.Phase work = stage.work();
    return work == null ? 0 : work.avgMs();
  }
}
