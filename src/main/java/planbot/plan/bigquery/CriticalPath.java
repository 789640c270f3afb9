package planbot.plan.bigquery;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import planbot.plan.Run;

/**
 * The chain of stages that the job waited for. Each owns only the time after its last input ended,
 * so a stage that idles behind a straggler owns almost none, and no moment is owned twice.
 */
public final class CriticalPath {
  private CriticalPath() {}

  /**
   * A stage's own stretch of the wall clock.
   *
   * @param fromMs when it starts; null when the plan has no stage times and the length is estimated
   */
  public record Link(Stage stage, @Nullable Long fromMs, long ownMs) {}

  private record Span(Stage stage, long start, long end) {}

  /** In order of time. */
  public static List<Link> of(BigQueryRun run, StageGraph graph) {
    Map<Long, Span> spans = new LinkedHashMap<>();
    for (Stage stage : run.stages()) {
      Long end = Lifecycle.endOf(stage, run);
      Long start = startOf(stage, run, graph);
      if (start != null && end != null) {
        spans.put(stage.id(), new Span(stage, start, Math.max(start, end)));
      }
    }
    List<Link> path = spans.isEmpty() ? estimated(run, graph) : measured(spans, graph);
    Collections.reverse(path);
    return path;
  }

  /** In flight a stage may lack its start; it has had the clock since its inputs ended. */
  private static @Nullable Long startOf(Stage stage, BigQueryRun run, StageGraph graph) {
    if (stage.startMs() != null || stage.complete() || run.state() != Run.State.RUNNING) {
      return stage.startMs();
    }
    Long start = run.times().started();
    for (Stage input : graph.inputs(stage)) {
      Long end = input.endMs();
      if (end == null || !input.complete()) {
        return null;
      }
      start = start == null ? end : Long.valueOf(Math.max(start, end));
    }
    return start;
  }

  private static List<Link> measured(Map<Long, Span> spans, StageGraph graph) {
    List<Span> latestFirst = new ArrayList<>(spans.values());
    Collections.reverse(latestFirst);
    latestFirst.sort(Comparator.comparingLong(Span::end).reversed());
    Set<Long> visited = new HashSet<>();
    List<Link> path = new ArrayList<>();
    int scanned = 0;
    Span current = latestFirst.get(0);
    long until = current.end();
    while (current != null) {
      visited.add(current.stage().id());
      until = Math.min(until, current.end());
      Span blocker = null;
      for (Stage input : graph.inputs(current.stage())) {
        Span span = spans.get(input.id());
        if (span != null
            && !visited.contains(input.id())
            && (blocker == null || span.end() > blocker.end())) {
          blocker = span;
        }
      }
      long from =
          Math.min(
              until, Math.max(current.start(), blocker == null ? Long.MIN_VALUE : blocker.end()));
      path.add(new Link(current.stage(), from, until - from));
      until = from;
      if (blocker == null || blocker.end() < from) {
        // Not every dependency is listed (a subquery that prunes a scan is not), so whichever
        // stage ended last before this one began is what it waited for.
        while (scanned < latestFirst.size() && !precedes(latestFirst.get(scanned), from, visited)) {
          scanned++;
        }
        blocker = scanned < latestFirst.size() ? latestFirst.get(scanned) : null;
      }
      current = blocker;
    }
    return path;
  }

  private static boolean precedes(Span span, long moment, Set<Long> visited) {
    return span.end() <= moment && !visited.contains(span.stage().id());
  }

  /** Without stage times, the slowest worker's time stands in, scaled to fit the job's. */
  private static List<Link> estimated(BigQueryRun run, StageGraph graph) {
    Map<Long, Long> finish = new HashMap<>();
    Map<Long, Stage> blockers = new HashMap<>();
    Stage last = null;
    long longest = 0;
    for (Stage stage : run.stages()) {
      long ready = 0;
      for (Stage input : graph.inputs(stage)) {
        Long inputFinish = finish.get(input.id());
        if (inputFinish != null && inputFinish >= ready) {
          ready = inputFinish;
          blockers.put(stage.id(), input);
        }
      }
      long done = ready + slowestMs(stage);
      finish.put(stage.id(), done);
      if (done > longest) {
        longest = done;
        last = stage;
      }
    }
    Long elapsed = run.elapsedMs();
    double scale = elapsed == null || longest <= elapsed ? 1 : elapsed / (double) longest;
    List<Link> path = new ArrayList<>();
    for (Stage stage = last; stage != null; stage = blockers.remove(stage.id())) {
      path.add(new Link(stage, null, (long) (slowestMs(stage) * scale)));
    }
    return path;
  }

  private static long slowestMs(Stage stage) {
    Stage.Phase work = stage.work();
    Stage.Phase waiting = stage.waiting();
    long queued = waiting != null && stage.inputs().isEmpty() ? waiting.maxMs() : 0;
    return work == null ? 0 : work.maxMs() + queued;
  }
}
