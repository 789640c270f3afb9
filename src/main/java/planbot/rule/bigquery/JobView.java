package planbot.rule.bigquery;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Outcome;
import planbot.diagnosis.Text;
import planbot.plan.Run;
import planbot.plan.bigquery.BigQueryRun;
import planbot.plan.bigquery.CriticalPath;
import planbot.plan.bigquery.CriticalPath.Link;
import planbot.plan.bigquery.Insights;
import planbot.plan.bigquery.Operations;
import planbot.plan.bigquery.Stage;
import planbot.plan.bigquery.StageGraph;

/** A job as the rules see it: its critical path, and which of its figures can be believed. */
public final class JobView {
  /** Under ten seconds, nobody is paged and BigQuery's own jitter can explain the loss. */
  static final long FLOOR_MS = 10_000;

  /** A fix that wins back less than this share of the run would not be noticed. */
  static final double FLOOR_SHARE = 0.15;

  /**
   * Half of an on-demand project's 2,000. A stage that holds this many is big rather than starved.
   */
  static final long MANY_SLOTS = 1_000;

  private final BigQueryRun run;
  private final StageGraph graph;
  private final List<Link> path;
  private final long wallMs;
  private final boolean countersLost;

  JobView(BigQueryRun run) {
    this.run = run;
    graph = new StageGraph(run.stages());
    countersLost = run.countersLost();
    path = countersLost ? List.of() : CriticalPath.of(run, graph);
    Long elapsed = run.elapsedMs();
    wallMs = elapsed == null ? path.stream().mapToLong(Link::ownMs).sum() : elapsed;
  }

  BigQueryRun run() {
    return run;
  }

  StageGraph graph() {
    return graph;
  }

  List<Link> path() {
    return path;
  }

  long wallMs() {
    return wallMs;
  }

  boolean matters(long lostMs) {
    return matters(lostMs, FLOOR_MS, FLOOR_SHARE);
  }

  boolean matters(long lostMs, long floorMs, double floorShare) {
    return lostMs >= floorMs && lostMs >= wallMs * floorShare;
  }

  /**
   * The critical stages whose phase times hold: an unfinished stage overstates compute and shows no
   * wait.
   */
  List<Link> finishedLinks() {
    return path.stream().filter(link -> link.stage().complete()).toList();
  }

  Operations operations(Stage stage) {
    return new Operations(stage, graph);
  }

  Insights.OfStage insights(Stage stage) {
    return run.insights().of(stage);
  }

  /** How much of a stretch of the clock the timeline shows as short of slots. */
  long starvedMs(long fromMs, long toMs) {
    Long started = run.times().started();
    return started == null ? 0 : run.timeline().starvedMs(fromMs - started, toMs - started);
  }

  /** How much of a stage's own time went to waiting for slots. */
  long slotWaitMs(Link link) {
    Long from = link.fromMs();
    boolean sampled =
        from != null && run.times().started() != null && run.timeline().reportsRunnable();
    long starved = from == null ? 0 : starvedMs(from, from + link.ownMs());
    boolean waitsAreForSlots = !sampled || starved > 0 || insights(link.stage()).slotContention();
    return Math.min(link.ownMs(), Math.max(starved, waitsAreForSlots ? reportedWaitMs(link) : 0));
  }

  /** A stage's own time, less the waiting that its own amount of work does not explain. */
  long busyMs(Link link) {
    return heldManySlots(link.stage()) ? link.ownMs() : link.ownMs() - slotWaitMs(link);
  }

  /**
   * A phase's part of the busy time. Only a stage that runs in many waves can lose more than its
   * slowest worker took.
   */
  long phaseMs(Link link, Stage.Phase phase) {
    long share = Math.round(busyMs(link) * link.stage().share(phase));
    return heldManySlots(link.stage()) ? share : Math.min(share, phase.maxMs());
  }

  boolean heldManySlots(Stage stage) {
    Long slots = averageSlots(stage);
    return slots != null && slots >= MANY_SLOTS && !insights(stage).slotContention();
  }

  @Nullable Long averageSlots(Stage stage) {
    Long slotMs = stage.slotMs();
    Long start = stage.startMs();
    Long end = stage.endMs();
    return slotMs == null || start == null || end == null || end <= start
        ? null
        : slotMs / (end - start);
  }

  /**
   * The outcome of a check that found nothing: clear only if the job is over and every stage that
   * could hide the fault reports the metric.
   */
  Outcome clearIfMeasured(String metric, Predicate<Stage> reports, Text clear) {
    if (run.stages().isEmpty()) {
      return Outcome.unknown("no plan");
    }
    if (countersLost) {
      return Outcome.unknown("the failed job's counters were reset");
    }
    if (run.stages().stream().noneMatch(reports)) {
      return Outcome.unknown("the plan has no {}", metric);
    }
    for (Link link : path) {
      if (link.ownMs() >= FLOOR_MS && !reports.test(link.stage())) {
        return Outcome.unknown("{} has no {}", link.stage().label(), metric);
      }
    }
    if (run.state() == Run.State.RUNNING) {
      return Outcome.unknown("nothing so far; the job is still running");
    }
    boolean cutShort =
        run.state() == Run.State.FAILED
            && run.stages().stream().anyMatch(stage -> !stage.complete());
    return cutShort
        ? Outcome.unknown("nothing in the stages that finished")
        : Outcome.clear("{}", clear);
  }

  /**
   * Reported wait also counts time behind earlier stages, back to their start, so that is taken
   * off.
   */
  private long reportedWaitMs(Link link) {
    Stage stage = link.stage();
    Stage.Phase waiting = stage.waiting();
    Stage.Phase work = stage.work();
    if (!stage.complete() || waiting == null || work == null || waiting.avgMs() <= work.avgMs()) {
      return 0;
    }
    long earliest = Long.MAX_VALUE;
    long latest = 0;
    for (Stage input : graph.inputs(stage)) {
      Long start = input.startMs();
      Long end = input.endMs();
      if (start == null || end == null) {
        return 0;
      }
      earliest = Math.min(earliest, start);
      latest = Math.max(latest, end);
    }
    long behindInputs = Math.max(0, latest - earliest);
    return Math.max(0, Math.min(waiting.maxMs() - behindInputs, link.ownMs() - work.avgMs()));
  }
}
