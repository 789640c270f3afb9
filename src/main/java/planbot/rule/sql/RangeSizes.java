package planbot.rule.sql;

import org.jspecify.annotations.Nullable;
import planbot.sql.Source;
import planbot.sql.fact.NameHints;

/**
 * How finely a range join is best cut up, by the rows that a plan gives its sides. Finer buckets
 * leave each point fewer ranges to meet, and give each range more buckets to meet.
 *
 * @param overlaps whether the points are ranges too
 * @param keyed whether the join has an equality beside the range
 */
public record RangeSizes(
    Source points,
    @Nullable Long pointRows,
    @Nullable Long rangeRows,
    boolean overlaps,
    boolean keyed) {
  /** Ranges meet every bucket, so there must be far fewer buckets than points. */
  private static final long FEWEST_POINTS_FOR_DAYS = 20_000;

  /** Beside an equality, a range meets only its own key's points. No plan counts the keys. */
  private static final long FEW_KEYS = 50;

  /** A range is bucketed by both its ends, which makes many more buckets. */
  private static final long FEWEST_RANGES_FOR_DAYS = 100_000_000;

  /** A range meets about a thousand buckets, and reading a point costs ten such meetings. */
  private static final long POINTS_FOR_A_RANGE = 100;

  private static final int MOST_BUCKETS = 1024;

  /** Whether meeting every bucket would cost the ranges more than reading the points again. */
  public boolean needsSpans() {
    return !overlaps
        && !isCalendar()
        && pointRows != null
        && rangeRows != null
        && pointRows >= FEWEST_POINTS_FOR_DAYS
        && rangeRows > pointRows / POINTS_FOR_A_RANGE
        // With nearly as many ranges as points, meeting the spans costs what months alone do.
        && (!keyed || rangeRows < pointRows / 4);
  }

  public boolean isMonthly() {
    long fewest =
        (keyed ? FEW_KEYS : 1) * (overlaps ? FEWEST_RANGES_FOR_DAYS : FEWEST_POINTS_FOR_DAYS);
    return isCalendar()
        || (pointRows == null ? overlaps || keyed || !points.isPlain() : pointRows < fewest);
  }

  /** For numbers: a power of two near twice the square root of the points. */
  public int buckets() {
    int count =
        pointRows == null
            ? 256
            : Integer.highestOneBit((int) Math.min(MOST_BUCKETS, 3 * Math.sqrt(pointRows)));
    return needsSpans() ? MOST_BUCKETS : Math.max(16, overlaps ? count / 4 : count);
  }

  /** It has one row a day, so buckets of a day would save nothing. */
  private boolean isCalendar() {
    return NameHints.isCalendar(points.label());
  }
}
