package planbot.sql.write;

import java.util.List;
import org.jspecify.annotations.Nullable;
import planbot.sql.Dialect;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Type;

/** How a dialect spells what rewrites need. */
public interface Forms {
  static Forms of(Dialect dialect) {
    return dialect == Dialect.BIGQUERY ? new BigQueryForms() : new RedshiftForms();
  }

  Sql asText(Object value);

  Sql asFloat(Object value);

  /** A whole number, with the type that a count or a rank has. */
  Sql asBigint(Object value);

  /** One value where a test holds, and else the other. */
  Sql choose(Object test, Object value, Object otherwise);

  /** The first day of a date's or a timestamp's month. */
  Sql monthOf(Object time);

  /** The value, or NULL for a NaN or an infinity. */
  Sql finite(Object number);

  /** A count that was summed up, with the type that COUNT has. */
  Sql asCount(Object sum);

  /** A sum of sums, with the type that a sum of the values themselves has. */
  Sql asSum(Sql sum, Type values);

  /** A number that the values decide, from 0 to below a power of two. It is never NULL. */
  Sql spread(List<?> values, int count);

  /** A key that differs for different values. */
  Sql keyOf(List<?> values);

  /** A relation with one column of this name, which runs from 0 to below {@code count}. */
  Sql numbers(int count, String column, String alias);

  /** The column of {@link #numbers}, spelled so that no other table can claim it. */
  String numberIn(String column, String alias);

  /**
   * Whether a key is one of some values, as a query's result showed them. They are written as
   * strings, which a channel never sees.
   */
  Sql among(Object key, Type type, List<String> values);

  /**
   * Joins each row to those numbers, for a count that is a power of two.
   *
   * @param test if there is one, a row that fails it gets 0 alone
   */
  Sql joinSalts(
      int count, @Nullable Sql test, String column, String alias, Scope scope, SqlWriter writer);

  /** A value that a planner cannot compute before it has {@code partner}. */
  Sql tiedTo(Object partner, Object value);

  /** In place of COUNT(DISTINCT …). */
  Sql approximateCount(Node argument);

  /** How far off that count can be, by the vendor's docs. */
  String approximationError();

  /** Makes a string constant, or the constant that a shift starts from, a point in time. */
  Sql asTime(Object constant, Type type);

  /** A time of this type, so many days earlier. */
  Sql daysBefore(Object constant, int days, Type type);

  /** The clock, so many days ago. */
  Sql daysAgo(int days, Type type);

  /** As far as AS, for a view that the warehouse keeps fresh. */
  String createMaterializedView(String name);

  /** The query that lists the columns by which a table is partitioned. */
  String partitionColumnsOf(String table);

  /** The function that turns text into the type that holds JSON. */
  String jsonParser();
}
