package planbot.diagnosis;

import java.util.List;
import java.util.Locale;

/**
 * What one check made of a run.
 *
 * @param detail the figure that decided it, or why it is unknown
 */
public record Outcome(Kind kind, Text detail, List<Finding> findings) {
  public Outcome {
    findings = List.copyOf(findings);
  }

  /** A missing metric is {@code UNKNOWN}, never {@code CLEAR}. */
  public enum Kind {
    FOUND,
    CLEAR,
    UNKNOWN;

    public String id() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public static Outcome found(Text detail, List<Finding> findings) {
    return new Outcome(Kind.FOUND, detail, findings);
  }

  public static Outcome clear(String template, Object... values) {
    return new Outcome(Kind.CLEAR, Text.of(template, values), List.of());
  }

  public static Outcome unknown(String template, Object... values) {
    return new Outcome(Kind.UNKNOWN, Text.of(template, values), List.of());
  }
}
