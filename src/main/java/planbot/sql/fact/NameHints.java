package planbot.sql.fact;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a column's name suggests. It is only ever assumed: it may pick the better of two forms that
 * both hold, or propose a rewrite whose condition is then stated and checked.
 */
public final class NameHints {
  private static final Pattern KEY = Pattern.compile("(.*_)?(id|key|sk|uuid)");
  private static final Pattern TIME =
      Pattern.compile(
          "(.*_)?(date|day|dt|time|timestamp|ts|at|month|datetime|partitiontime)|(date|datetime|timestamp|fecha)_.*|data|fecha|datum");

  private static final Pattern TIME_OF_CHANGE =
      Pattern.compile(
          "updat|modif|chang|edit(ed)?(_|$)|(^|_)(last|load|sync|ingest|extract|etl|batch)");
  private static final Pattern HISTORY =
      Pattern.compile(
          "(?i)(^|[._])(events?|logs|transactions|trades|transfers|traces|pings|hits|clicks|page_?views|impressions|sessions|history|daily|activity)(_v\\d+|_?\\*)?\\W*$");

  private static final Pattern NUMBERS =
      Pattern.compile("(?i)(generated_)?(numbers?|nums?|integers|seq(uence)?|n)");

  private static final Pattern PERIODS =
      Pattern.compile("(?i)(^|_)(years|quarters|terms|seasons)$");

  private static final Pattern CALENDAR =
      Pattern.compile(
          "(?i)calendar|(date|day|time|month)_?spine|(^|_)date_dim(ension)?$|^((dim|util|all)_)?(dates?|days?)$");

  private static final Pattern ENTITY = Pattern.compile("([a-z0-9_]+)_(id|key|uuid)");
  private static final Pattern DIMENSION = Pattern.compile("(?i)(^|_)dim(_|$)");

  private static final Pattern CURRENT =
      Pattern.compile(
          "(is_(current|latest|most_recent)|current_(flag|row|record)).*|_fivetran_active");

  /** The surest first. */
  private static final List<Pattern> VERSIONS =
      Stream.of(
              "(dbt_)?valid_from|effective_(from|date|at|start\\w*)",
              "_?(last_)?(updated|modified)(_at|_on|_date|_ts)?",
              "_\\w*(loaded|synced|extracted|emitted)(_at)?")
          .map(Pattern::compile)
          .toList();

  private NameHints() {}

  public static boolean isKey(String column) {
    return KEY.matcher(column).matches();
  }

  public static boolean isTime(String column) {
    return TIME.matcher(column).matches();
  }

  /** Such a column moves whenever its row is written again. */
  public static boolean isTimeOfChange(String column) {
    return TIME_OF_CHANGE.matcher(column).find();
  }

  /** A table that gains rows as things happen. */
  public static boolean isHistory(String table) {
    return HISTORY.matcher(table).find();
  }

  /** A table or a column that only counts. */
  public static boolean isNumbers(String name) {
    return NUMBERS.matcher(name).matches();
  }

  /** A table with a row for each year, or for a few parts of one. */
  public static boolean isPeriods(String table) {
    return PERIODS.matcher(table).find();
  }

  /**
   * Whether a table is named for what a key identifies, as orders is for order_id, or for totals by
   * it.
   */
  public static boolean hasOneRowPer(String table, String key) {
    Matcher entity = ENTITY.matcher(key);
    return entity.matches()
        && table
            .toLowerCase(Locale.ROOT)
            .matches(
                "(.*_)?"
                    + entity.group(1)
                    + "(e?s)?(_(raw|v\\d+|agg\\w*|totals|summary|in_\\w+))*");
  }

  public static boolean isOwnId(String table, String column) {
    return column.equals("id") || hasOneRowPer(table, column);
  }

  /** A flag that picks each thing's present version out of its history. */
  public static boolean marksCurrent(String column) {
    return CURRENT.matcher(column).matches();
  }

  /** A table of things, and not of what happens to them. */
  public static boolean isDimension(String table) {
    return DIMENSION.matcher(table).find();
  }

  /** A table with a row for each day. */
  public static boolean isCalendar(String table) {
    return CALENDAR.matcher(table).find();
  }

  /** The column that tells a row's versions apart. */
  public static @Nullable String versionAmong(List<String> columns) {
    return VERSIONS.stream()
        .flatMap(names -> columns.stream().filter(names.asMatchPredicate()))
        .findFirst()
        .orElse(null);
  }
}
