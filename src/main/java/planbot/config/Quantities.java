package planbot.config;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time and sizes, as people write them in the configuration and in commands. */
public final class Quantities {
  private static final Pattern TIME_PART =
      Pattern.compile(
          "\\G\\s*(\\d{1,9}(?:\\.\\d{1,3})?)\\s*(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z])");
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,18}(?:\\.\\d{1,3})?)\\s*(?:([kmgtp])(i?))?b");
  private static final Map<Character, Long> UNIT_MS =
      Map.of('s', 1_000L, 'm', 60_000L, 'h', 3_600_000L, 'd', 86_400_000L, 'w', 604_800_000L);

  private Quantities() {}

  /** "90s", "5m", "1h 30m", "2 days". A bare number has no unit, so it is not guessed at. */
  public static Optional<Duration> duration(String text) {
    String lower = text.strip().toLowerCase(Locale.ROOT);
    Matcher part = TIME_PART.matcher(lower);
    double millis = 0;
    int end = 0;
    while (part.find()) {
      millis +=
          Double.parseDouble(part.group(1))
              * (part.group(2).equals("ms")
                  ? 1
                  : UNIT_MS.getOrDefault(part.group(2).charAt(0), 1L));
      end = part.end();
    }
    return end > 0 && end == lower.length()
        ? Optional.of(Duration.ofMillis(Math.round(millis)))
        : Optional.empty();
  }

  /** "500GB" in powers of 1,000, or "1TiB" in powers of 1,024. */
  public static Optional<Long> bytes(String text) {
    Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      return Optional.empty();
    }
    int power = size.group(2) == null ? 0 : "kmgtp".indexOf(size.group(2)) + 1;
    return Optional.of(
        Math.round(
            Double.parseDouble(size.group(1))
                * Math.pow("i".equals(size.group(3)) ? 1_024 : 1_000, power)));
  }
}
