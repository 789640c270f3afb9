package planbot.store;

import java.util.Arrays;
import java.util.StringJoiner;

/**
 * Describes a failure for the log. An exception's message can quote SQL or a token, so only ours
 * are kept.
 */
public final class Faults {
  private static final int FRAMES = 8;
  private static final int CAUSES = 4;

  private Faults() {}

  public static String describe(Throwable failure) {
    StringJoiner chain = new StringJoiner(" caused by ");
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < CAUSES; depth++, cause = cause.getCause()) {
      String name = cause.getClass().getName();
      // SQLite's messages name the fault, such as a full disk, and never a bound value.
      boolean safe = name.startsWith("planbot.") || name.startsWith("org.sqlite.");
      chain.add(
          safe
              ? name + ": " + cause.getMessage()
              : name + " at " + Arrays.stream(cause.getStackTrace()).limit(FRAMES).toList());
    }
    return chain.toString();
  }
}
