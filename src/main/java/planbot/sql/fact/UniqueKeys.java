package planbot.sql.fact;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.SetOperation;
import planbot.sql.Source;
import planbot.sql.SourceFilters;
import planbot.sql.Subquery;
import planbot.sql.Syntax;
import planbot.sql.TableDefinition;
import planbot.sql.Value;
import planbot.sql.WindowCall;

/**
 * Whether some values tell rows apart. A declared key is only assumed, since nothing enforces it.
 */
public final class UniqueKeys {
  /** Steps that one question may look at. Past them the answer is unknown, which is always safe. */
  private static final int BUDGET = 200;

  private int steps;

  private UniqueKeys() {}

  /** Whether a source's rows, as its own filters leave them, differ in these columns. */
  public static Certainty of(Source source, Set<String> columns) {
    return new UniqueKeys().ofSource(source, columns);
  }

  /** Whether a SELECT's joined and filtered rows differ in these expressions. */
  public static Certainty ofInput(Scope scope, List<Node> keys) {
    return new UniqueKeys().ofRows(scope, Value.identities(keys, scope.script()));
  }

  /** Whether a SELECT would return no row twice, even without a DISTINCT of its own. */
  public static Certainty ofResult(Scope select) {
    Outputs outputs = Outputs.of(select);
    List<Value> values =
        select.stars().isEmpty()
            ? select.items().stream().map(item -> Value.of(item.value(), select.script())).toList()
            : Stream.concat(outputs.names().stream(), keyNames(select))
                .distinct()
                .flatMap(name -> Stream.ofNullable(Value.output(select, name)))
                .toList();
    return new UniqueKeys().beforeDistinct(select, values);
  }

  /**
   * A star passes on columns that no list names, and those that rankings go by may be among them.
   */
  private static Stream<String> keyNames(Scope select) {
    return Stream.concat(
            Stream.of(select),
            select.sources().stream().flatMap(source -> Stream.ofNullable(source.select())))
        .flatMap(step -> step.steps().windows().stream())
        .flatMap(window -> window.partitionKeys().stream())
        .filter(Node::isColumn)
        .map(Node::name);
  }

  /** Whether each row of the other side meets at most one row of this one. */
  public static Certainty ofSide(Join join, Side side) {
    return new UniqueKeys().ofJoinSide(join, side);
  }

  public static boolean isOneRow(Source source) {
    return of(source, Set.of()) == Certainty.KNOWN;
  }

  /** Whether a query surely gives no more than one row. */
  public static boolean isOneRow(Subquery query) {
    Scope select = query.select();
    return select != null
        && (keepsOneRow(select)
            || new UniqueKeys().beforeDistinct(select, List.of()) == Certainty.KNOWN);
  }

  private static boolean keepsOneRow(Scope select) {
    Node limit = select.clause(Syntax.LIMIT);
    return limit != null && limit.text().matches("(?is)LIMIT\\s+1\\b.*");
  }

  /** Whether a term lets through only the rows that this ROW_NUMBER, or its column, numbers 1. */
  public static boolean keepsFirst(Node term, Predicate<Node> isRank) {
    return Comparison.of(term).stream()
        .flatMap(test -> test.bothWays().stream())
        .anyMatch(
            test ->
                isRank.test(test.left().bare())
                    && Set.of("=1", "<=1", "<2").contains(test.operator() + test.right().text()));
  }

  private Certainty ofJoinSide(Join join, Side side) {
    Source source = join.only(side);
    if (source == null || source.isLateral()) {
      return Certainty.UNKNOWN;
    }
    return ofSource(
        source,
        join.equalities().stream()
            .map(equal -> equal.on(side))
            .filter(key -> key.columns().size() == 1)
            .flatMap(key -> Stream.ofNullable(Value.of(key, source.scope().script()).column()))
            .map(ColumnLineage.Column::name)
            .collect(Collectors.toSet()));
  }

  /** Each join in a chain of CTEs asks what the one before it did. */
  private Certainty ofSource(Source source, Set<String> given) {
    Map<List<Object>, Certainty> known =
        source.scope().script().memory(Memory.class, Memory::new).answers;
    List<Object> question = List.of(source, given);
    Certainty answer = known.get(question);
    if (answer == null) {
      answer = workOut(source, given);
      known.put(question, answer);
    }
    return answer;
  }

  private static final class Memory {
    private final Map<List<Object>, Certainty> answers = new HashMap<>();
  }

  private Certainty workOut(Source source, Set<String> given) {
    Script script = source.scope().script();
    Set<String> columns = new HashSet<>(given);
    for (Node term : SourceFilters.movable(source)) {
      for (Comparison test : Comparison.of(term).map(Comparison::bothWays).orElse(List.of())) {
        ColumnLineage.Column column = Binding.columnOf(test.left(), script);
        boolean fixed = test.operator().equals("=") && Binding.isConstant(test.right(), script);
        if (column != null
            && (fixed || (isRowNumber(column) && keepsFirst(term, unused -> true)))) {
          columns.add(column.name());
        }
      }
    }
    TableDefinition table = source.definition();
    Certainty declared =
        table != null && table.isUniqueOn(columns) ? Certainty.ASSUMED : Certainty.UNKNOWN;
    Subquery query = source.subquery();
    if (query == null || steps++ > BUDGET) {
      return declared;
    }
    Outputs outputs = Outputs.of(source);
    boolean whole = outputs.complete() && columns.containsAll(outputs.names());
    SetOperation branches = query.setOperation();
    Scope select = query.select();
    if (select == null) {
      return whole
              && branches != null
              && branches.operators().stream().allMatch(SetOperation.Operator::isDistinctUnion)
          ? Certainty.KNOWN
          : declared;
    }
    if ((whole && select.distinct() != null) || keepsOneRow(select)) {
      return Certainty.KNOWN;
    }
    List<Value> values =
        columns.stream()
            .flatMap(name -> Value.of(new ColumnLineage.Column(source, name)).inputs().stream())
            .toList();
    return declared.or(beforeDistinct(select, values));
  }

  private static boolean isRowNumber(ColumnLineage.Column column) {
    List<Value> inputs = Value.of(column).inputs();
    Call call = inputs.size() == 1 ? inputs.get(0).call() : null;
    return call != null && call.is("ROW_NUMBER");
  }

  private Certainty beforeDistinct(Scope select, List<Value> values) {
    Script script = select.script();
    Set<Object> known = values.stream().map(Value::identity).collect(Collectors.toSet());
    Node qualify = select.qualify();
    for (WindowCall window : select.steps().windows()) {
      Object rank = Value.of(window.call(), script).identity();
      boolean fixed =
          qualify != null
              && qualify.value().conjuncts().stream()
                  .anyMatch(
                      term ->
                          keepsFirst(term, node -> Value.of(node, script).identity().equals(rank)));
      if (window.function().is("ROW_NUMBER")
          && (fixed || known.contains(rank))
          && known.containsAll(Value.identities(window.partitionKeys(), script))) {
        return Certainty.KNOWN;
      }
    }
    if (!select.steps().groups()) {
      return ofRows(select, known);
    }
    List<Node> keys = select.groupBy() == null ? List.of() : select.steps().groupKeys();
    return !select.steps().hasSubtotals()
            && keys.stream()
                .allMatch(
                    key ->
                        Binding.isConstant(key, script)
                            || known.contains(Value.of(key, script).identity()))
        ? Certainty.KNOWN
        : Certainty.UNKNOWN;
  }

  /** The first source must be unique, and each later one either be so too or match at most once. */
  private Certainty ofRows(Scope scope, Set<Object> known) {
    Certainty all = Certainty.KNOWN;
    for (Source source : scope.sources()) {
      Join join =
          scope.joins().stream()
              .filter(each -> source.equals(each.only(Side.RIGHT)))
              .findFirst()
              .orElse(null);
      if (all == Certainty.UNKNOWN || (join != null && join.preserves(Side.RIGHT))) {
        return Certainty.UNKNOWN;
      }
      Set<String> columns = new HashSet<>();
      for (Object identity : known) {
        if (identity instanceof ColumnLineage.Column column && column.source().equals(source)) {
          columns.add(column.name());
        }
      }
      Certainty matchesOnce = join == null ? Certainty.UNKNOWN : ofJoinSide(join, Side.RIGHT);
      all =
          all.and(
              matchesOnce == Certainty.KNOWN
                  ? matchesOnce
                  : matchesOnce.or(ofSource(source, columns)));
    }
    return scope.joins().stream().anyMatch(join -> join.only(Side.RIGHT) == null)
        ? Certainty.UNKNOWN
        : all;
  }
}
