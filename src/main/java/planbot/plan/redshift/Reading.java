package planbot.plan.redshift;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one source gave.
 *
 * @param gap why it could not be read, with the grant where one would help; null when it was read
 */
public record Reading<T>(List<T> rows, @Nullable String gap) {
  public Reading {
    rows = List.copyOf(rows);
  }

  public static <T> Reading<T> of(List<T> rows) {
    return new Reading<>(rows, null);
  }

  public static <T> Reading<T> missing(String why) {
    return new Reading<>(List.of(), why);
  }
}
