package planbot.sql.write;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import planbot.sql.Dialect;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Type;

/** GoogleSQL's spellings. */
record BigQueryForms() implements Forms {
  @Override
  public Sql asText(Object value) {
    return Sql.of("CAST({} AS STRING)", value);
  }

  @Override
  public Sql asFloat(Object value) {
    return Sql.of("CAST({} AS FLOAT64)", value);
  }

  @Override
  public Sql asBigint(Object value) {
    return Sql.part(value);
  }

  @Override
  public Sql choose(Object test, Object value, Object otherwise) {
    return Sql.of("IF({}, {}, {})", test, value, otherwise);
  }

  @Override
  public Sql monthOf(Object time) {
    return Sql.of("DATE_TRUNC(CAST({} AS DATE), MONTH)", time);
  }

  @Override
  public Sql finite(Object number) {
    return Sql.of("IF(IS_NAN({}) OR IS_INF({}), NULL, {})", number, number, number);
  }

  @Override
  public Sql asCount(Object sum) {
    return Sql.of("COALESCE({}, 0)", sum);
  }

  /** The low bits are never negative, where MOD keeps the sign. */
  @Override
  public Sql spread(List<?> values, int count) {
    return Sql.of(
        "FARM_FINGERPRINT(TO_JSON_STRING({})) & {}",
        values.size() == 1 ? values.get(0) : Sql.of("STRUCT({})", Sql.list(values)),
        count - 1);
  }

  @Override
  public Sql keyOf(List<?> values) {
    return Sql.of("TO_HEX(MD5(TO_JSON_STRING(STRUCT({}))))", Sql.list(values));
  }

  @Override
  public Sql numbers(int count, String column, String alias) {
    return Sql.of("UNNEST(GENERATE_ARRAY(0, {})) AS {}", count - 1, column);
  }

  @Override
  public Sql joinSalts(
      int count, @Nullable Sql test, String column, String alias, Scope scope, SqlWriter writer) {
    return Sql.of(
        "CROSS JOIN UNNEST(GENERATE_ARRAY(0, {})) AS {}",
        test == null ? count - 1 : Sql.of("IF({}, {}, 0)", test, count - 1),
        column);
  }

  /** BigQuery hashes on every equality of a join at once. */
  @Override
  public Sql tiedTo(Object partner, Object value) {
    return Sql.part(value);
  }

  @Override
  public Sql approximateCount(Node argument) {
    return Sql.of("APPROX_COUNT_DISTINCT({})", argument);
  }

  @Override
  public String approximationError() {
    return "1%";
  }

  /** A string adapts to a function's argument, so only a known type is spelled out. */
  @Override
  public Sql asTime(Object constant, Type type) {
    return type.isDated() ? Sql.of("CAST({} AS " + type + ")", constant) : Sql.part(constant);
  }

  @Override
  public Sql daysAgo(int days, Type type) {
    return Sql.of(type + "_SUB(CURRENT_" + type + "(), INTERVAL {} DAY)", days);
  }

  @Override
  public String numberIn(String column, String alias) {
    return column;
  }

  /**
   * A result does not say whether a value is a number, bytes or text, so the test suits any that it
   * could be.
   */
  @Override
  public Sql among(Object key, Type type, List<String> values) {
    Sql tested = Sql.operand(key);
    Function<String, Sql> written = value -> Sql.part(Names.string(value, Dialect.BIGQUERY));
    if (type == Type.TEXT || type.isDated()) {
      return Sql.of("{} IN ({})", tested, Sql.list(values.stream().map(written).toList()));
    }
    // Up to 15 digits, every numeric type prints a whole number alike.
    if (values.stream().allMatch(value -> value.matches("-?\\d{1,15}|true|false"))) {
      tested = asText(key);
    } else if (values.stream().allMatch(Type::isNumeral)) {
      tested = Sql.of("SAFE_CAST({} AS FLOAT64)", key);
      written = written.andThen(this::asFloat);
    } else if (type == Type.BYTES
        || values.stream().allMatch(value -> value.matches("[A-Za-z0-9+/]{6,}==?"))) {
      tested = Sql.of("TO_JSON_STRING({})", key);
      written = written.compose(value -> '"' + value + '"');
    } else if (!values.stream().allMatch(Type.DATE::couldPrint)) {
      tested = asText(key);
    }
    return Sql.of("{} IN ({})", tested, Sql.list(values.stream().map(written).toList()));
  }

  @Override
  public String createMaterializedView(String name) {
    return "CREATE MATERIALIZED VIEW " + Names.table(name, Dialect.BIGQUERY);
  }

  @Override
  public String partitionColumnsOf(String table) {
    return "SELECT column_name, data_type, is_partitioning_column, clustering_ordinal_position\nFROM "
        + Names.table(table.substring(0, table.lastIndexOf('.')), Dialect.BIGQUERY)
        + ".INFORMATION_SCHEMA.COLUMNS\nWHERE table_name = "
        + Names.string(Names.last(table), Dialect.BIGQUERY)
        + "\n  AND (is_partitioning_column = 'YES' OR clustering_ordinal_position IS NOT NULL)";
  }

  @Override
  public String jsonParser() {
    return "PARSE_JSON";
  }

  @Override
  public Sql asSum(Sql sum, Type values) {
    return sum;
  }

  @Override
  public Sql daysBefore(Object constant, int days, Type type) {
    return Sql.of(type + "_SUB({}, INTERVAL {} DAY)", constant, days);
  }
}
