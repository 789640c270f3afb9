package planbot.rewrite;

import org.jspecify.annotations.Nullable;

/** Why a rewrite or probe is not offered. The reason is in our own words and holds no SQL. */
final class Decline extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String reason;

  Decline(String reason) {
    super(reason, null, false, false);
    this.reason = reason;
  }

  static void unless(boolean holds, String reason) {
    if (!holds) {
      throw new Decline(reason);
    }
  }

  static <T> T ifNull(@Nullable T value, String reason) {
    if (value == null) {
      throw new Decline(reason);
    }
    return value;
  }

  String reason() {
    return reason;
  }
}
