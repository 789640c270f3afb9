package planbot.diagnosis;

import java.util.List;
import org.jspecify.annotations.Nullable;
import planbot.plan.Site;

/**
 * One cause of lost time, in one place.
 *
 * @param title the cause in a few words, for the lock screen: "Hot join key"
 * @param where the stage or plan step: "S0D"
 * @param lostMs wall-clock time lost; null where only estimates exist
 * @param evidence one sentence each, the most telling first; the top message shows two
 * @param next the one thing to do now
 * @param fixes in words, best first
 * @param site what to look for in the user's SQL; null when the SQL is not the problem
 * @param commands statements to run as they stand, such as {@code ANALYZE}
 */
public record Finding(
    Cause cause,
    String title,
    String where,
    @Nullable Long lostMs,
    List<Text> evidence,
    Text next,
    List<Text> fixes,
    @Nullable Site site,
    List<Command> commands) {
  public Finding {
    evidence = List.copyOf(evidence);
    fixes = List.copyOf(fixes);
    commands = List.copyOf(commands);
  }

  /**
   * A statement built from names and figures alone. It holds no customer data, so it is never
   * masked.
   */
  public record Command(Text purpose, String sql) {}
}
