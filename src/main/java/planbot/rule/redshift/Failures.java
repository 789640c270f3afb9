package planbot.rule.redshift;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Diagnosis.Verdict;
import planbot.diagnosis.Finding;
import planbot.diagnosis.Text;
import planbot.plan.redshift.Execution;

/** The verdict on a query that failed or was cancelled. */
final class Failures {
  /**
   * A way to fail, known by its message.
   *
   * @param resources whether the query asked for more than it may have, so that a finding can help
   */
  private record Kind(String words, String title, boolean resources, String next) {}

  private static final Kind BY_RULE =
      new Kind(
          "monitoring rule|wlm abort",
          "Aborted by a monitoring rule",
          true,
          "Make the query cheaper, or run it in a queue with higher limits.");

  private static final List<Kind> KINDS =
      List.of(
          BY_RULE,
          new Kind(
              "out of memory|insufficient memory|not enough memory|memory limit",
              "Out of memory",
              true,
              "Carry fewer rows and columns into its joins and sorts."),
          new Kind(
              "disk full|no space left|out of disk",
              "Out of disk",
              true,
              "Look for a join that multiplies rows, and check the cluster's free space."),
          new Kind(
              "statement[ _]timeout|wlm time-?out|max(imum)?[ _](query[ _])?execution[ _]time",
              "Timed out",
              true,
              "Make the query cheaper, or raise the time limit."),
          new Kind(
              "serializable isolation violation|deadlock detected",
              "Conflict with another transaction",
              false,
              "Retry the transaction; if it recurs, lock its tables in one order at the start."),
          new Kind(
              "on user's request|due to user request|cancell?ed by user",
              "Cancelled",
              false,
              "If nobody cancelled it, check the client's time limit and statement_timeout."));

  private Failures() {}

  static Verdict verdict(Execution execution, List<Finding> findings) {
    Kind kind = kind(execution);
    List<Text> lines = new ArrayList<>();
    if (execution.abortedBy() != null) {
      lines.add(Text.of("The rule {} ended it.", Text.name(execution.abortedBy())));
    } else if (execution.error() != null) {
      lines.add(Text.message(execution.error()));
    }
    Text next = Text.of(kind.next());
    boolean cutShort = kind.resources() || kind.title().equals("Cancelled");
    if (cutShort && !findings.isEmpty()) {
      lines.add(findings.get(0).evidence().get(0));
      next = findings.get(0).next();
    }
    return new Verdict(Cause.FAILED, kind.title(), lines, next, null, kind.resources());
  }

  private static Kind kind(Execution execution) {
    if (execution.abortedBy() != null) {
      return BY_RULE;
    }
    String message = requireNonNullElse(execution.error(), "").toLowerCase(Locale.ROOT);
    for (Kind kind : KINDS) {
      if (Pattern.compile(kind.words()).matcher(message).find()) {
        return kind;
      }
    }
    return execution.status() == Execution.Status.CANCELED
        ? KINDS.get(KINDS.size() - 1)
        : new Kind(
            "",
            "Failed",
            false,
            message.isEmpty()
                ? "Redshift kept no reason: look in the client's log."
                : "Fix the error, then run it again.");
  }
}
