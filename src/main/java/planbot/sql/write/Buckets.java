package planbot.sql.write;

import planbot.sql.Type;

/**
 * Spells the buckets of a range join, which only need to keep near values together. A time's is its
 * day or month, and any other value's goes by a width that the data gives.
 */
public record Buckets(Forms forms, Type type, boolean monthly) {
  /** As many as there are days in a month. */
  private static final int IN_A_SPAN = 32;

  public Sql of(Sql point, String width) {
    if (type.isDated()) {
      return monthly ? forms.monthOf(point) : Sql.of("CAST({} AS DATE)", point);
    }
    // LPAD cuts a time of unknown type down to its day, and lines up the digits of a number.
    return type.isNumber()
        ? Sql.of("FLOOR({} / {})", forms.asFloat(point), width)
        : Sql.of("LEFT(LPAD({}, 10, '0'), {})", forms.asText(point), width);
  }

  /** For a time or a number, what a bucket shares with its neighbours. */
  public Sql spanOf(Object bucket) {
    return type.isDated() ? forms.monthOf(bucket) : Sql.of("FLOOR({} / {})", bucket, IN_A_SPAN);
  }

  /** An aggregate that makes about so many buckets. It is never zero, NULL or NaN. */
  public Sql width(Sql point, int count) {
    if (!type.isNumber()) {
      Sql last = forms.asText(Sql.of("MAX({})", point));
      Sql digits = Sql.of("GREATEST(10 - LENGTH({}), 0) + 3", last);
      return forms.choose(Sql.of("STRPOS({}, '-') = 5", last), monthly ? 7 : 10, digits);
    }
    Sql value = type == Type.FLOAT ? forms.finite(point) : forms.asFloat(point);
    return Sql.of("COALESCE(NULLIF(MAX({}) - MIN({}), 0), 1) / {}", value, value, count);
  }

  /** What one is called in a sentence. */
  public String unit() {
    return !type.isDated() ? "bucket" : monthly ? "month" : "day";
  }
}
