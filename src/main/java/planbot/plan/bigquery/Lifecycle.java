package planbot.plan.bigquery;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import planbot.plan.Run;

/** A job's whole time, cut into intervals that touch and do not overlap. */
public record Lifecycle(List<Interval> intervals) {
  /** What a job is doing. Slots work only while it is {@code ACTIVE}. */
  public enum Part {
    PENDING,
    UNSTAGED,
    ACTIVE,
    GAP,
    ENDING
  }

  /** Epoch milliseconds. */
  public record Interval(Part part, long from, long to) {}

  /**
   * Null when no stage has times, for then nobody can say where the time went. Stage times are
   * clamped to the job's, which the JOBS view may have rounded to seconds.
   */
  public static @Nullable Lifecycle of(BigQueryRun run) {
    List<Interval> spans = stageSpans(run);
    if (spans.isEmpty()) {
      return null;
    }
    BigQueryRun.Times times = run.times();
    long started = requireNonNullElse(times.started(), spans.get(0).from());
    long created = Math.min(started, requireNonNullElse(times.created(), started));
    long lastStageEnd = spans.stream().mapToLong(Interval::to).max().orElseThrow();
    long ended = Math.max(started, requireNonNullElse(times.ended(), lastStageEnd));

    List<Interval> intervals = new ArrayList<>();
    extend(intervals, Part.PENDING, created, started);
    long reached = started;
    Part idle = Part.UNSTAGED;
    for (Interval span : spans) {
      long from = Math.min(ended, Math.max(reached, span.from()));
      long to = Math.min(ended, Math.max(from, span.to()));
      extend(intervals, idle, reached, from);
      extend(intervals, Part.ACTIVE, from, to);
      reached = to;
      idle = Part.GAP;
    }
    extend(intervals, Part.ENDING, reached, ended);
    return new Lifecycle(List.copyOf(intervals));
  }

  public long ms(Part part) {
    return intervals.stream().filter(i -> i.part() == part).mapToLong(i -> i.to() - i.from()).sum();
  }

  public long totalMs() {
    return intervals.isEmpty()
        ? 0
        : intervals.get(intervals.size() - 1).to() - intervals.get(0).from();
  }

  public long islands() {
    return intervals.stream().filter(i -> i.part() == Part.ACTIVE).count();
  }

  private static List<Interval> stageSpans(BigQueryRun run) {
    List<Interval> spans = new ArrayList<>();
    for (Stage stage : run.stages()) {
      Long from = stage.startMs();
      Long to = endOf(stage, run);
      if (from != null && to != null) {
        spans.add(new Interval(Part.ACTIVE, from, to));
      }
    }
    spans.sort(Comparator.comparingLong(Interval::from));
    return spans;
  }

  /** An unfinished stage lasts as long as the job; its own {@code endMs} is missing or stale. */
  public static @Nullable Long endOf(Stage stage, BigQueryRun run) {
    boolean cutShort =
        !stage.complete() && (stage.endMs() == null || run.state() != Run.State.DONE);
    return cutShort && run.times().ended() != null ? run.times().ended() : stage.endMs();
  }

  private static void extend(List<Interval> intervals, Part part, long from, long to) {
    if (to <= from) {
      return;
    }
    int last = intervals.size() - 1;
    if (last >= 0 && intervals.get(last).part() == part) {
      intervals.set(last, new Interval(part, intervals.get(last).from(), to));
    } else {
      intervals.add(new Interval(part, from, to));
    }
  }
}
