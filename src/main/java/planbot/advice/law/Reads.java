package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.sql.Binding;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Cte;
import planbot.sql.Dml;
import planbot.sql.Edits;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Subquery;
import planbot.sql.TableDefinition;
import planbot.sql.WindowCall;
import planbot.sql.fact.Bound;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Certainty;
import planbot.sql.fact.NameHints;
import planbot.sql.fact.Rounding;
import planbot.sql.fact.UniqueKeys;
import planbot.sql.write.Sql;

/** What the laws ask about where rows come from. */
final class Reads {
  /** So many are a dimension's attributes, or tell nearly every row apart. */
  static final int MANY_KEYS = 8;

  private Reads() {}

  /** Whether a plan, or a failure for want of resources, shows that the statement is costly. */
  static boolean hasRun(Query query) {
    return !query.loads().isEmpty() || query.ranOutOf() != null;
  }

  /** False for constants and generated series, which cost nothing. */
  static boolean hasData(List<Source> sources) {
    return ColumnLineage.feeding(sources).stream().anyMatch(Source::isStored);
  }

  /** Whether its rows are few: written out in the statement, or one for each year or the like. */
  static boolean isListed(List<Source> sources) {
    return ColumnLineage.feeding(sources).stream()
        .allMatch(
            source ->
                source.isStored()
                    ? NameHints.isPeriods(source.label())
                    : source.subquery() != null
                        && source.scope().joins().stream()
                            .noneMatch(join -> !sources.contains(source)));
  }

  static Text name(Source source) {
    return Text.name(source.label());
  }

  static Text name(ColumnLineage.Column column) {
    return Text.name(column.source().label() + "." + column.name());
  }

  /** The CTE that a SELECT is in, for a sentence. */
  static Text name(Scope scope) {
    String cte = Cte.nameAround(scope.node());
    return cte != null
        ? Text.name(cte)
        : Text.of(
            scope.readers().isEmpty() && scope.outer() == null ? "the main query" : "a subquery");
  }

  /** Null where the catalog does not say how the table is stored. */
  static @Nullable Boolean prunesBy(ColumnLineage.Column stored) {
    TableDefinition table = stored.source().definition();
    return stored.name().matches("_table_suffix|_partition(time|date)")
        ? Boolean.TRUE
        : (table == null || !table.hasKnownLayout())
            ? null
            : table.storage().prunesBy(stored.name());
  }

  /**
   * Whether a bound on the column is likely to skip data: by the catalog, or else because it is a
   * time.
   */
  static boolean wouldPrune(ColumnLineage.Column stored, Bound bound) {
    return requireNonNullElse(prunesBy(stored), bound.isTime(stored.source().scope().script()));
  }

  /** Whether it has one row, or is a table that its script fills with one. */
  static boolean isOneRow(Source source) {
    return UniqueKeys.isOneRow(source)
        || Dml.filling(source).stream()
            .map(Subquery::selects)
            .anyMatch(
                selects ->
                    selects.size() == 1
                        && selects.get(0).steps().groups()
                        && selects.get(0).groupBy() == null);
  }

  /** A table with a row for each day is small, whatever is asked of it. */
  static boolean isSmall(Source stored) {
    TableDefinition table = stored.definition();
    Long rows = table == null ? null : table.rows();
    return rows != null ? rows < 1_000_000 : NameHints.isCalendar(stored.label());
  }

  /** Whether the catalog gives the size of a table that feeds them, and it is not small. */
  static boolean isKnownLarge(List<Source> sources) {
    return ColumnLineage.feeding(sources).stream()
        .filter(source -> !isSmall(source))
        .flatMap(source -> Stream.ofNullable(source.definition()))
        .anyMatch(table -> table.rows() != null);
  }

  /** Whether it gives the whole of a table that is not known to be small. */
  static boolean isLargeTable(Source source) {
    Source table = source.wholeTable();
    return table != null && !isSmall(table);
  }

  /** The column inside a comparison's operand, which is the column itself or its day. */
  static @Nullable Node columnIn(Node operand) {
    Node column = requireNonNullElse(Rounding.toDay(operand), operand).bare();
    return column.isColumn() ? column : null;
  }

  /** A SELECT's FROM and WHERE, where they are short enough to point at. */
  static List<Node> input(Source source) {
    Node where = source.scope().where();
    return where == null || source.scope().sources().size() > 1
        ? List.of(source.node())
        : List.of(source.node(), where);
  }

  /** A start that moves with the clock or a parameter. */
  static boolean isRecent(Comparison test, Script script) {
    Bound bound = Bound.of(test, true);
    return Bounds.limits(test, true)
        && Binding.isConstant(test.right(), script)
        && bound.isTime(script)
        && bound.moves();
  }

  /** The comparisons of a SELECT's WHERE that hold a value to a constant. */
  static Stream<Comparison> constantBounds(Scope scope) {
    Script script = scope.script();
    return scope.whereTerms().stream()
        .flatMap(Bounds::comparisons)
        .filter(
            test ->
                !test.left().columns().isEmpty()
                    && Binding.isConstant(test.right(), script)
                    && !script.isVolatile(test.right()));
  }

  /** Whether any table that feeds them is not known to be small. */
  static boolean mayBeLarge(List<Source> sources) {
    return ColumnLineage.feeding(sources).stream()
        .anyMatch(each -> each.isStored() && !isSmall(each));
  }

  /** Whether a SELECT's input may be large still: no step has grouped it by anything but an id. */
  static boolean staysLarge(Scope scope) {
    Deque<Source> pending = new ArrayDeque<>(scope.sources());
    for (Set<Source> seen = new HashSet<>(); !pending.isEmpty() && seen.size() < 200; ) {
      Source source = pending.poll();
      Subquery query = source.subquery();
      if (source.isStored() && !isSmall(source)) {
        return true;
      } else if (query != null && !query.isLimited() && seen.add(source)) {
        query.selects().stream()
            .filter(Reads::keepsManyRows)
            .forEach(select -> pending.addAll(select.sources()));
      }
    }
    return !pending.isEmpty();
  }

  static boolean keepsManyRows(Scope select) {
    if (!select.steps().groups()) {
      return true;
    }
    List<Node> keys = select.groupBy() == null ? List.of() : select.steps().groupKeys();
    return keys.size() >= MANY_KEYS
        || keys.stream()
            .anyMatch(
                key ->
                    key.isColumn()
                        ? NameHints.isKey(key.name())
                        : key.parent().alias() != null
                            && NameHints.isKey(requireNonNull(key.parent().alias()).name()));
  }

  /** A plain aggregate over its whole partition. */
  static boolean copiesATotal(WindowCall window) {
    return window.function().is("COUNT", "COUNTIF", "SUM", "AVG", "MIN", "MAX")
        && window.seesWholePartition();
  }

  static Sql withoutWindow(WindowCall window) {
    Node call = window.call();
    int end = call.text().lastIndexOf(')', window.over().start() - call.start()) + 1;
    return new Sql.Copy(call, call.start(), call.start() + end, List.of());
  }

  /** The join of which a source is the whole right side. */
  static @Nullable Join joinOf(Source source) {
    return source.scope().joins().stream()
        .filter(join -> source.equals(join.only(Side.RIGHT)))
        .findFirst()
        .orElse(null);
  }

  /** By what is known of its keys, or else because it is joined on its own id. */
  static boolean isLikelyUnique(Join join, Side side) {
    return UniqueKeys.ofSide(join, side) != Certainty.UNKNOWN
        || join.equalities().stream()
            .map(equal -> equal.on(side))
            .filter(Key::isColumn)
            .flatMap(key -> key.columns().stream())
            .anyMatch(column -> NameHints.isOwnId(column.source().label(), column.name()));
  }

  /**
   * The least or greatest of a stored table's columns, which reads little beside the query that it
   * bounds.
   */
  static boolean isWatermark(Scope select) {
    return select.sources().size() == 1
        && select.sources().get(0).wholeTable() != null
        && select.steps().groups()
        && takesOnlyExtremes(select);
  }

  /** Whether it has no GROUP BY, and no aggregate but MIN and MAX. */
  static boolean takesOnlyExtremes(Scope select) {
    return select.groupBy() == null
        && select.steps().aggregates().stream().allMatch(call -> call.is("MIN", "MAX"));
  }

  /** Whether its rows come through a join, an aggregate or a window. */
  static boolean isWorkedOut(Source source) {
    return ColumnLineage.feeding(List.of(source)).stream()
        .filter(feeder -> !feeder.equals(source))
        .map(Source::scope)
        .anyMatch(scope -> scope.sources().size() > 1 || !scope.steps().isRowByRow());
  }

  /** An expression's columns, spelled for a SELECT of their table alone. */
  static Map<Node, Sql> unqualified(Node expression, Scope scope) {
    Map<Node, Sql> names = new HashMap<>();
    expression
        .columns()
        .forEach(column -> names.put(column, Sql.part(unqualifiedName(column, scope))));
    return names;
  }

  static String unqualifiedName(Node column, Scope scope) {
    List<String> path = column.path();
    int from = Math.min(scope.qualifierLength(column), path.size() - 1);
    return String.join(".", path.subList(from, path.size()));
  }

  /**
   * One reading may break ties as each of several could have, but draws one random value for all.
   */
  static void requireNoRandomValue(Node input, Script script) {
    Decline.unless(
        script.withInputs(List.of(input)).stream().noneMatch(script::isVolatile),
        "its input has a random value, which each read draws anew");
  }

  /** Equal for terms that say the same of one table, under whatever alias. */
  static String shapeAtTable(Node term, Script script) {
    Scope home = script.scopeOf(term);
    Edits plain = new Edits(home.script().text());
    term.columns().forEach(column -> plain.replace(column, unqualifiedName(column, home)));
    return Node.shapeOf(plain.apply(term.bare()), script.dialect());
  }

  /** Two reads of one table go by their aliases. */
  static List<Text> names(List<Source> sources) {
    boolean alike = sources.stream().map(Source::label).distinct().count() < sources.size();
    return sources.stream()
        .map(
            source ->
                alike
                    ? Text.name(requireNonNullElse(source.qualifier(), source.label()))
                    : name(source))
        .toList();
  }
}
