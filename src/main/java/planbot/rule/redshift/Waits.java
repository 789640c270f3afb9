package planbot.rule.redshift;

import static java.util.Objects.requireNonNullElse;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Outcome;
import planbot.diagnosis.Text;
import planbot.diagnosis.Units;
import planbot.plan.redshift.Execution;

/** What the three checks on time outside execution share. */
final class Waits {
  static final String FLOOR = " is 5 s and a third of `elapsed_time`";

  /** With less, most of the run is left to explain, and the wait is a distraction. */
  private static final double SHARE = 1 / 3.0;

  private Waits() {}

  static boolean matters(Execution execution, long ms) {
    return ms >= Evidence.FLOOR_MS && ms >= SHARE * elapsed(execution, ms);
  }

  /** "Queued, not slow" is claimed only when the wait is most of the run. */
  static String title(Execution execution, long ms, String word, String otherwise) {
    return ms >= 0.8 * elapsed(execution, ms) ? word + ", not slow" : otherwise;
  }

  /** "4m of its 5m". */
  static String share(Execution execution, long ms) {
    return Units.duration(ms) + " of its " + Units.duration(elapsed(execution, ms));
  }

  static Outcome outcome(
      Evidence evidence, Function<Execution.Times, @Nullable Long> figure, String column) {
    Execution execution = evidence.run().execution();
    if (execution == null) {
      return evidence.unmeasured();
    }
    Long ms = figure.apply(execution.times());
    return ms == null
        ? Outcome.unknown("Redshift gave no {} for this query.", Text.name(column))
        : Outcome.clear("{}.", ms == 0 ? "None" : share(execution, ms));
  }

  private static long elapsed(Execution execution, long atLeast) {
    return Math.max(atLeast, requireNonNullElse(execution.times().elapsed(), 0L));
  }
}
