package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Decline;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.SelectSteps;
import planbot.sql.Source;
import planbot.sql.Spelling;
import planbot.sql.Type;
import planbot.sql.Value;
import planbot.sql.fact.Fallibility;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;

/**
 * A read that only aggregates some rows by keys, on all of which it is joined back to those rows.
 */
final class GroupTotals {
  final Source source;
  final Join join;

  /** The terms of ON that match a row with its own group. */
  final List<Node> keyTerms;

  private final Source rows;
  private final Scope grouped;
  private final Script script;
  private final List<String> partition = new ArrayList<>();

  /** Declines for any other read. */
  GroupTotals(Source rows, Source source) {
    this.rows = rows;
    this.source = source;
    script = rows.scope().script();
    grouped = Decline.ifNull(source.select(), "the aggregates are not one SELECT");
    boolean follows = source.node().start() > rows.node().start();
    join = Decline.ifNull(Reads.joinOf(follows ? source : rows), "a read is joined in parentheses");
    Decline.unless(
        follows
            ? join.using() != null || join.on() != null
            : join.isInner() && join.on() != null && source.equals(join.only(Side.LEFT)),
        "the aggregates come first, or the join has no ON");
    requirePlain();
    keyTerms = findKeyTerms();
    findKeys(follows ? Side.RIGHT : Side.LEFT);
    Decline.unless(
        join.isInner() || otherTerms().isEmpty(), "the left join has more than its keys");
    Decline.unless(
        otherTerms().stream()
            .allMatch(term -> term.subqueries().isEmpty() && !Fallibility.canFail(term, script)),
        "the join has a subquery, or a test that can fail");
  }

  @Nullable Node cte() {
    return requireNonNull(grouped.query()).cte();
  }

  private List<Node> findKeyTerms() {
    return join.onTerms().stream()
        .filter(
            term ->
                join.equality(term)
                    .filter(
                        equal ->
                            keyOf(equal.left(), equal.right()) != null
                                || keyOf(equal.right(), equal.left()) != null)
                    .isPresent())
        .toList();
  }

  List<Node> otherTerms() {
    return join.onTerms().stream().filter(term -> !keyTerms.contains(term)).toList();
  }

  boolean hasFilter(Node term) {
    return grouped.whereTerms().stream().anyMatch(own -> shape(own).equals(shape(term)));
  }

  List<Node> filtersBeside(List<Node> shared) {
    return grouped.whereTerms().stream()
        .filter(own -> shared.stream().noneMatch(term -> shape(own).equals(shape(term))))
        .toList();
  }

  /** A NULL key has a partition, but matched no group. */
  List<Sql> keyTests(String qualifier) {
    return partition.stream().map(key -> Sql.notNull(qualifier + key)).toList();
  }

  /**
   * The tests that a row's group was among the totals: some row passed WHERE, and it passed HAVING.
   */
  List<Sql> presence(List<Node> filters) {
    Decline.unless(
        filters.stream().noneMatch(term -> Fallibility.canFail(term, script)),
        "a read's filter can fail on rows that it never met");
    List<Sql> tests = new ArrayList<>();
    if (!filters.isEmpty()) {
      tests.add(Sql.of("{} > 0", over(Sql.of("COUNT({})", kept(Sql.part(1), filters)))));
    }
    Node having = grouped.having();
    if (having != null) {
      Decline.unless(!Fallibility.canFail(having, script), "its HAVING can fail");
      tests.add(windowed(having.value(), filters));
    }
    return tests;
  }

  Sql value(String name, List<Node> filters) {
    return windowed(expression(name), filters);
  }

  boolean canFail(String name) {
    return Fallibility.canFail(expression(name), script);
  }

  private Node expression(String name) {
    return Decline.ifNull(
        requireNonNull(Value.output(grouped, name)).expression(), "a read has a star");
  }

  private Sql windowed(Node value, List<Node> filters) {
    Map<Node, Sql> parts = new HashMap<>(Reads.unqualified(value, grouped));
    for (Call call : value.calls().stream().filter(Call::isAggregate).toList()) {
      Node argument = call.argument();
      Sql own = Sql.replacing(argument, Reads.unqualified(argument, grouped));
      parts.keySet().removeIf(call.node()::contains);
      parts.put(
          call.node(),
          over(
              Sql.replacing(
                  call.node(),
                  Map.of(
                      argument,
                      filters.isEmpty()
                          ? own
                          : kept(call.countsRows() ? Sql.part(1) : own, filters)))));
    }
    return Sql.replacing(value, parts);
  }

  private Sql kept(Sql value, List<Node> filters) {
    List<Sql> tests =
        filters.stream()
            .map(term -> Sql.replacing(term, Reads.unqualified(term, grouped)))
            .toList();
    return Sql.of("CASE WHEN {} THEN {} END", Sql.and(tests), value);
  }

  private Sql over(Sql aggregate) {
    return Sql.of("{} OVER (PARTITION BY {})", aggregate, Sql.list(partition));
  }

  private String shape(Node term) {
    return Reads.shapeAtTable(term, script);
  }

  private void requirePlain() {
    SelectSteps steps = grouped.steps();
    Decline.unless(
        rows.isNamed()
            && grouped.script().equals(script)
            && grouped.sources().size() == 1
            && grouped.sources().get(0).relation().equals(rows.relation())
            && !grouped.sources().get(0).hasOptions()
            && grouped.readers().size() == 1
            && source.renamedColumns() == null
            && rows.renamedColumns() == null
            && requireNonNull(grouped.query()).isBare()
            && !requireNonNull(grouped.query()).isShared()
            && grouped.groupBy() != null
            && grouped.distinct() == null
            && grouped.stars().isEmpty()
            && steps.windows().isEmpty()
            && grouped.node().subqueries().isEmpty()
            && !steps.hasSubtotals()
            && !steps.callsUserFunctions()
            && !script.isVolatile(grouped.node())
            && grouped.node().columns().stream()
                .allMatch(
                    column ->
                        grouped.aliased(column) == null
                            || isItsOwnAlias(column)
                            || column.parent().equals(grouped.groupBy()))
            && steps.aggregates().stream().allMatch(this::isAWindowToo),
        "the other read does more than group the same rows with plain aggregates");
  }

  private boolean isItsOwnAlias(Node column) {
    Node value = requireNonNull(grouped.aliased(column)).value();
    return value.isColumn() && value.name().equals(column.name());
  }

  private boolean isAWindowToo(Call call) {
    return call.isSimple()
        ? call.is("COUNT", "COUNTIF", "SUM", "AVG", "MIN", "MAX", "LOGICAL_OR", "LOGICAL_AND")
        : call.isExactDistinctCount() && script.dialect().countsDistinctOverWindows();
  }

  private void findKeys(Side own) {
    Set<Object> found = new HashSet<>();
    for (Join.Equality equal : join.equalities()) {
      ColumnLineage.Column key = keyOf(equal.on(own.other()), equal.on(own));
      Node written = equal.on(own.other()).node();
      if (key != null
          && (written == null || keyTerms.stream().anyMatch(term -> term.contains(written)))
          && found.add(key)) {
        // BigQuery partitions by no float, and a NaN would match itself.
        Decline.unless(Types.of(Value.of(key)) != Type.FLOAT, "a key is a float");
        partition.add(Spelling.of(key.name(), script));
      }
    }
    Decline.unless(
        found.equals(Value.identities(grouped.steps().groupKeys(), script))
            && join.merged().size() <= found.size(),
        "the rows are not joined on all the keys of their group");
  }

  /** The group's key, if one side is that and the other is the same column of the rows. */
  private ColumnLineage.@Nullable Column keyOf(Key ofRows, Key ofTotals) {
    ColumnLineage.Column own =
        rows.equals(ofRows.source()) ? Value.of(ofRows, script).column() : null;
    List<Value> inner =
        source.equals(ofTotals.source()) ? Value.of(ofTotals, script).inputs() : List.of();
    ColumnLineage.Column key = inner.size() == 1 ? inner.get(0).column() : null;
    return own != null && key != null && own.name().equals(key.name()) ? key : null;
  }
}
