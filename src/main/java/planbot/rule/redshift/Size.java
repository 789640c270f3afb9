package planbot.rule.redshift;

import planbot.diagnosis.Units;

/**
 * How much comes out of a node.
 *
 * @param bytes 0 when the row width is not known
 */
record Size(long rows, double bytes, boolean measured) {
  /** Redshift raises its own broadcast and distribution alerts at a million rows. */
  private static final long LARGE_ROWS = 1_000_000;

  /** Wide rows cost as much sooner: this is a million rows of 100 bytes. */
  private static final double LARGE_BYTES = 100e6;

  /** The narrowest rows hold one key. */
  private static final int LEAST_WIDTH = 8;

  boolean isLarge() {
    return rows >= LARGE_ROWS || bytes >= LARGE_BYTES;
  }

  double weight() {
    return Math.max(bytes, (double) rows * LEAST_WIDTH);
  }

  Size plus(Size other) {
    return new Size(
        (long) ((double) rows + other.rows), bytes + other.bytes, measured && other.measured);
  }

  /** "15M rows (300 MB)", with "an estimated" where it is one. */
  String words() {
    return (measured ? "" : "an estimated ")
        + Units.count((double) rows)
        + (rows == 1 ? " row" : " rows")
        + (bytes > 0 ? " (" + Units.bytes(bytes) + ")" : "");
  }
}
