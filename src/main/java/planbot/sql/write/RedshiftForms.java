package planbot.sql.write;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.sql.Dialect;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Type;

/** Redshift's spellings. */
record RedshiftForms() implements Forms {
  private static final List<String> PLACES =
      List.of("ones", "twos", "fours", "eights", "sixteens", "thirty_twos");

  @Override
  public Sql asText(Object value) {
    return Sql.of("CAST({} AS VARCHAR)", value);
  }

  @Override
  public Sql asFloat(Object value) {
    return Sql.of("CAST({} AS FLOAT8)", value);
  }

  @Override
  public Sql asBigint(Object value) {
    return Sql.of("CAST({} AS BIGINT)", value);
  }

  @Override
  public Sql choose(Object test, Object value, Object otherwise) {
    return Sql.of("CASE WHEN {} THEN {} ELSE {} END", test, value, otherwise);
  }

  @Override
  public Sql monthOf(Object time) {
    return Sql.of("DATE_TRUNC('month', {})", time);
  }

  @Override
  public Sql finite(Object number) {
    return Sql.part(number);
  }

  @Override
  public Sql asCount(Object sum) {
    return asBigint(Sql.of("COALESCE({}, 0)", sum));
  }

  /** FNV's low bits mix poorly, so each hash is first reduced by a prime. */
  @Override
  public Sql spread(List<?> values, int count) {
    List<Sql> hashes =
        values.stream()
            .map(value -> Sql.of("COALESCE(FNV_HASH({}) % 997::BIGINT, 0)", value))
            .toList();
    return Sql.of("ABS({}) % {}", Sql.join(" + ", hashes), count);
  }

  /** FNV_HASH takes every scalar type, where a cast to text refuses a BOOLEAN. */
  @Override
  public Sql keyOf(List<?> values) {
    return Sql.of(
        "MD5({})",
        Sql.join(
            " || '|' || ",
            values.stream()
                .map(value -> Sql.of("COALESCE(CAST(FNV_HASH({}) AS VARCHAR), '')", value))
                .toList()));
  }

  /** generate_series runs only on the leader node, so it cannot be joined to a table. */
  @Override
  public Sql numbers(int count, String column, String alias) {
    List<Sql> rows = new ArrayList<>(List.of(Sql.of("SELECT 0 AS {}", column)));
    IntStream.range(1, count).forEach(n -> rows.add(Sql.of("SELECT {}", n)));
    return Sql.of("{} AS {}", Sql.nested(Sql.join("\nUNION ALL\n", rows)), alias);
  }

  /** Binary digits spell the numbers in a few lines. A test makes it a hash join on its outcome. */
  @Override
  public Sql joinSalts(
      int count, @Nullable Sql test, String column, String alias, Scope scope, SqlWriter writer) {
    String digits = writer.fresh("binary_digits");
    List<Sql> tables = new ArrayList<>();
    List<Sql> terms = new ArrayList<>();
    for (String place : PLACES.subList(0, Integer.numberOfTrailingZeros(count))) {
      tables.add(
          writer.addStep(scope, digits, Sql.of("SELECT 0 AS digit\nUNION ALL\nSELECT 1"), place));
      terms.add(Sql.part((terms.isEmpty() ? "" : (1 << terms.size()) + " * ") + place + ".digit"));
    }
    Sql number = Sql.of("{} AS {}", Sql.join(" + ", terms), column);
    Sql from = Sql.join("\nCROSS JOIN ", tables);
    if (test == null) {
      return Sql.of(
          "CROSS JOIN {}", writer.addStep(scope, alias, Sql.select(List.of(number), from), null));
    }
    String flag = writer.fresh("is_hot");
    Sql salts =
        Sql.of(
            "SELECT{}\nUNION ALL\n{}",
            Sql.items(List.of(Sql.of("0 AS {}", flag), Sql.of("0 AS {}", column))),
            Sql.select(List.of(Sql.of("1 AS {}", flag), number), from));
    return Sql.of(
        "INNER JOIN {}{}",
        writer.addStep(scope, alias, salts, null),
        Sql.on(List.of(Sql.of("{}.{} = CASE WHEN {} THEN 1 ELSE 0 END", alias, flag, test))));
  }

  @Override
  public Sql tiedTo(Object partner, Object value) {
    return Sql.of("CASE WHEN {} IS NOT NULL THEN {} END", Sql.operand(partner), value);
  }

  @Override
  public Sql approximateCount(Node argument) {
    return Sql.of("APPROXIMATE COUNT(DISTINCT {})", argument);
  }

  @Override
  public String approximationError() {
    return "2%";
  }

  @Override
  public Sql asTime(Object constant, Type type) {
    return Sql.of(type == Type.DATE ? "CAST({} AS DATE)" : "CAST({} AS TIMESTAMP)", constant);
  }

  @Override
  public Sql daysAgo(int days, Type type) {
    return Sql.of("CURRENT_DATE - {}", days);
  }

  @Override
  public String numberIn(String column, String alias) {
    return alias + "." + column;
  }

  /**
   * Redshift reads a string as the key's type, and fails on one that is not. An integer may be
   * joined to a decimal, and '7.00' is no integer.
   */
  @Override
  public Sql among(Object key, Type type, List<String> values) {
    boolean isText =
        !type.isKnown()
            && values.stream()
                .noneMatch(
                    value ->
                        Type.isNumeral(value)
                            || Type.DATE.couldPrint(value)
                            || value.matches("t|f|true|false"));
    Stream<String> written =
        values.stream()
            .map(
                value ->
                    type.isNumber()
                        ? new BigDecimal(value).stripTrailingZeros().toPlainString()
                        : value);
    return Sql.of(
        "{} IN ({})",
        isText ? asText(key) : Sql.operand(key),
        Sql.list(written.map(value -> Names.string(value, Dialect.REDSHIFT)).toList()));
  }

  @Override
  public String createMaterializedView(String name) {
    return "CREATE MATERIALIZED VIEW "
        + Names.table(name.toLowerCase(Locale.ROOT), Dialect.REDSHIFT)
        + " AUTO REFRESH YES";
  }

  @Override
  public String partitionColumnsOf(String table) {
    return "SELECT columnname, external_type\nFROM svv_external_columns\nWHERE schemaname = "
        + Names.string(Names.last(table.substring(0, table.lastIndexOf('.'))), Dialect.REDSHIFT)
        + " AND tablename = "
        + Names.string(Names.last(table), Dialect.REDSHIFT)
        + "\n  AND part_key > 0\nORDER BY part_key";
  }

  @Override
  public String jsonParser() {
    return "JSON_PARSE";
  }

  /** A later division must stay one of integers. */
  @Override
  public Sql asSum(Sql sum, Type values) {
    return values == Type.INTEGER ? asBigint(sum) : sum;
  }

  @Override
  public Sql daysBefore(Object constant, int days, Type type) {
    return Sql.of("{} - INTERVAL {}", constant, "'" + days + " days'");
  }
}
