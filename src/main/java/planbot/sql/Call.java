package planbot.sql;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import planbot.sql.parse.Keywords;

/** A call of a function. */
public record Call(Node node) {
  private static final Set<String> AGGREGATES =
      Keywords.words(
          """
          AGG ANY_VALUE APPROX_COUNT_DISTINCT APPROX_QUANTILES APPROX_TOP_COUNT APPROX_TOP_SUM ARRAY_AGG
          ARRAY_CONCAT_AGG AVG BIT_AND BIT_OR BIT_XOR BOOL_AND BOOL_OR CORR COUNT COUNTIF COVAR_POP
          COVAR_SAMP GROUPING HLL HLL_COMBINE HLL_CREATE_SKETCH HLL_COUNT.INIT HLL_COUNT.MERGE
          HLL_COUNT.MERGE_PARTIAL LISTAGG LOGICAL_AND LOGICAL_OR MAX MAX_BY MEDIAN MIN MIN_BY
          PERCENTILE_CONT PERCENTILE_DISC STDDEV STDDEV_POP STDDEV_SAMP STRING_AGG ST_CENTROID_AGG
          ST_COLLECT ST_EXTENT ST_UNION_AGG SUM VARIANCE VAR_POP VAR_SAMP
          """);
  private static final Set<String> IGNORE_DUPLICATES =
      Keywords.words(
          "MIN MAX ANY_VALUE APPROX_COUNT_DISTINCT BIT_AND BIT_OR BOOL_AND BOOL_OR LOGICAL_AND LOGICAL_OR GROUPING");

  private static final Set<String> VOLATILE =
      Keywords.words("RAND RANDOM GENERATE_UUID TIMEOFDAY KEYS.NEW_KEYSET AEAD.ENCRYPT");

  private static final Pattern JAVASCRIPT = Pattern.compile("(?i)\\bLANGUAGE\\s+js\\b");

  /** Null for any other expression. Parentheses around it do not count. */
  public static @Nullable Call of(Node expression) {
    return expression.bare().is(Syntax.CALL) ? new Call(expression.bare()) : null;
  }

  /** In upper case, without a leading SAFE. */
  public String name() {
    return node.word();
  }

  public boolean is(String... names) {
    return List.of(names).contains(name());
  }

  /** The function's name as the statement spells it. */
  public String spelling() {
    int open = node.text().indexOf('(');
    return (open < 0 ? node.text() : node.text().substring(0, open)).strip().replace("`", "");
  }

  /** Without DISTINCT, ORDER BY, OVER and the like. */
  public List<Node> arguments() {
    return node.children().stream()
        .filter(
            child ->
                !child.is(Syntax.MODIFIER)
                    && !child.is(Syntax.ORDER_BY)
                    && !child.is(Syntax.LIMIT)
                    && !child.is(Syntax.OVER))
        .toList();
  }

  public Node argument() {
    return arguments().get(0);
  }

  /** Whether it has one argument and nothing else. */
  public boolean isSimple() {
    return node.children().size() == 1;
  }

  /** COUNT(*) or COUNT(1). */
  public boolean countsRows() {
    return is("COUNT") && isSimple() && (argument().is(Syntax.KEYWORD) || argument().isNumber());
  }

  public boolean isAggregate() {
    return AGGREGATES.contains(name()) && !isWindow();
  }

  public boolean isWindow() {
    return node.has(Syntax.OVER);
  }

  public boolean isDistinct() {
    return has("DISTINCT");
  }

  /** DISTINCT, IGNORE, RESPECT or HAVING. */
  public boolean has(String modifier) {
    return node.children().stream().anyMatch(child -> child.is(Syntax.MODIFIER, modifier));
  }

  public boolean hasModifiers() {
    return node.has(Syntax.MODIFIER);
  }

  public boolean isExactDistinctCount() {
    return is("COUNT") && isAggregate() && isDistinct() && spelling().equalsIgnoreCase("COUNT");
  }

  /** Whether an aggregate gives the same however often each row is repeated. */
  public boolean ignoresDuplicates() {
    return isDistinct() || IGNORE_DUPLICATES.contains(name());
  }

  /** In BigQuery such a function can be an aggregate, and nothing in the call shows it. */
  public boolean isUserDefined(Script script) {
    return (name().contains(".") && !BuiltIns.onlyComputes(node, Dialect.BIGQUERY))
        || script.definitionOf(name().toLowerCase(Locale.ROOT)) != null;
  }

  /** Whether the script defines it in JavaScript, which the engine runs outside its own code. */
  public boolean isJavaScript(Script script) {
    Node definition = script.root().definitionOf(name().toLowerCase(Locale.ROOT));
    return definition != null && JAVASCRIPT.matcher(definition.text()).find();
  }

  /** The aggregate's own ORDER BY. */
  public @Nullable Node orderBy() {
    return node.child(Syntax.ORDER_BY);
  }

  public List<SortKey> sortKeys() {
    return SortKey.in(orderBy());
  }

  public @Nullable Node limit() {
    return node.child(Syntax.LIMIT);
  }

  /** Whether two evaluations within one statement can differ. */
  public boolean isVolatile(Script script) {
    Node definition = script.definitionOf(name().toLowerCase(Locale.ROOT));
    return VOLATILE.contains(name())
        || (definition != null
            && definition
                .text()
                .toUpperCase(Locale.ROOT)
                .matches("(?s).*(RAND|UUID|NOT DETERMINISTIC).*"));
  }

  public boolean isLimitedToOne() {
    Node limit = limit();
    return limit != null && limit.value().text().equals("1");
  }

  public boolean isSortedAs(Call other) {
    return !sortKeys().isEmpty() && SortKey.alike(sortKeys(), other.sortKeys());
  }

  /** The subscript around it, if that takes the first element of its array. */
  public @Nullable Node firstElement() {
    Node element = node.parent();
    return element.isOperator("[]")
            && element.value().equals(node)
            && element
                .child(1)
                .text()
                .replaceAll("\\s", "")
                .matches("(?i)(SAFE_)?(OFFSET\\(0\\)|ORDINAL\\(1\\))|0")
        ? element
        : null;
  }
}
