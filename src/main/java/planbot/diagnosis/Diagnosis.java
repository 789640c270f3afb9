package planbot.diagnosis;

import java.util.List;
import org.jspecify.annotations.Nullable;
import planbot.plan.Run;

/**
 * One verdict on one run.
 *
 * @param findings worst first; no more than {@link #MOST_FINDINGS} are kept
 * @param checklist every check, in the checklist's order
 * @param notes what else the reader should know, such as "these figures are estimates"
 */
public record Diagnosis(
    Run run, Verdict verdict, List<Finding> findings, List<Check> checklist, List<Text> notes) {
  /** A reader on a phone acts on one finding and skims two more. */
  public static final int MOST_FINDINGS = 3;

  public Diagnosis {
    findings = List.copyOf(findings.subList(0, Math.min(findings.size(), MOST_FINDINGS)));
    checklist = List.copyOf(checklist);
    notes = List.copyOf(notes);
  }

  /**
   * What the top message says.
   *
   * @param title a few words; the report adds the run's time after a colon
   * @param lines at most three short sentences of evidence
   * @param next the one thing to do now; empty when there is nothing to do
   * @param resource what many queries may be waiting for at once: a reservation, a queue, a lock's
   *     holder
   * @param outOfResources whether the run failed for lack of memory, disk, shuffle space or time
   */
  public record Verdict(
      Cause cause,
      String title,
      List<Text> lines,
      Text next,
      @Nullable String resource,
      boolean outOfResources) {
    public Verdict {
      lines = List.copyOf(lines);
    }

    public Verdict(Cause cause, String title, List<Text> lines, Text next) {
      this(cause, title, lines, next, null, false);
    }

    public static Verdict of(Finding worst) {
      List<Text> evidence = worst.evidence();
      return new Verdict(
          worst.cause(),
          worst.title(),
          evidence.subList(0, Math.min(2, evidence.size())),
          worst.next());
    }

    public Verdict waitingFor(@Nullable String shared) {
      return new Verdict(cause, title, lines, next, shared, outOfResources);
    }
  }
}
