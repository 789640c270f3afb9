package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.SortKey;
import planbot.sql.Source;
import planbot.sql.Subquery;
import planbot.sql.Value;
import planbot.sql.WindowCall;
import planbot.sql.fact.Certainty;
import planbot.sql.fact.NameHints;
import planbot.sql.fact.UniqueKeys;

/**
 * A row number over all rows that only serves as an id. Partitioning it would make the id repeat.
 */
final class GlobalWindow implements Law {
  static final Remedy REMEDY =
      Remedy.named("key-from-row", "Build the id from the row")
          .about(
              "A ranking with no `PARTITION BY` that is never compared by size becomes a hash of what tells its rows apart: its sort keys if they are unique, or the group keys, or else every column that it selects from.")
          .serves(Strategy.SPREAD)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, scope -> scope.steps().windows().stream().flatMap(GlobalWindow::at));
  }

  private static Stream<Waste> at(WindowCall window) {
    Scope scope = window.scope();
    Node item = window.call().parent();
    if (!window.ranks()
        || !window.partitionKeys().isEmpty()
        || !item.isItem()
        || item.alias() == null
        || scope.isLimited()
        || scope.qualify() != null
        || !Reads.mayBeLarge(scope.sources())
        || !isId(window, Outputs.nameOf(item, scope.script().dialect()))) {
      return Stream.empty();
    }
    Text name = Text.name(Outputs.nameOf(item, scope.script().dialect()));
    return Waste.of(REMEDY, scope, Cause.SERIAL, "One worker numbers every row")
        .at(window.call())
        .because(
            "{} has no PARTITION BY, so one worker holds every row, only to give each an id.",
            Text.name(window.function().name() + "()"))
        .saves(0.9, Site.Kind.WINDOW, Site.Kind.SORT)
        .inWords(
            "Build {} from a hash of the columns that identify a row. Its values change.", name)
        .fix(
            writer -> {
              List<Node> keys = uniqueKeys(window);
              writer.replace(
                  window.call(), writer.forms().keyOf(keys.isEmpty() ? selected(scope) : keys));
              return RewriteDraft.same(
                      "Every worker can then give its own rows their ids, and they are the same on each reading.")
                  .changing(
                      "{} becomes text, and rows that agree on the hashed columns share one. Rows that are joined or grouped by it are then taken together.",
                      name)
                  .saying("Build {} from a hash of the row", name);
            })
        .weighing(0.65);
  }

  /**
   * A place in an order is filtered on or counted with. An id is only passed on, joined and grouped
   * by.
   */
  private static boolean isId(WindowCall window, String name) {
    Subquery own = requireNonNull(Subquery.around(window.call(), window.scope().script()));
    List<Node> uses =
        own.downstream().stream()
            .flatMap(query -> query.selects().stream())
            .flatMap(select -> select.node().columns().stream())
            .filter(column -> column.name().equals(name))
            .toList();
    boolean onlyPassed =
        uses.stream()
            .map(Node::parent)
            .allMatch(
                use ->
                    use.isOperator("=")
                        ? use.children().stream().allMatch(Node::isColumn)
                        : use.isItem()
                            || (!use.isOperator(use.word())
                                && Call.of(use) == null
                                && !use.isCast()));
    return onlyPassed && (window.sortKeys().isEmpty() || NameHints.isKey(name));
  }

  /** Empty where none are known. Sort keys alone often tie, and would give many rows one id. */
  private static List<Node> uniqueKeys(WindowCall window) {
    Scope scope = window.scope();
    if (scope.steps().groups()) {
      List<Node> keys = scope.groupBy() == null ? List.of() : scope.steps().groupKeys();
      Decline.unless(
          !keys.isEmpty()
              && !scope.steps().hasSubtotals()
              && keys.stream().allMatch(Node::isColumn),
          "the rows are groups with a computed key");
      return keys;
    }
    List<Node> sorted = window.sortKeys().stream().map(SortKey::value).toList();
    boolean hasOwnId =
        scope.sources().size() == 1
            && sorted.stream()
                .filter(Node::isColumn)
                .anyMatch(key -> NameHints.isOwnId(scope.sources().get(0).label(), key.name()));
    return hasOwnId || UniqueKeys.ofInput(scope, sorted) != Certainty.UNKNOWN ? sorted : List.of();
  }

  private static List<?> selected(Scope scope) {
    Script script = scope.script();
    if (!scope.stars().isEmpty()) {
      return wholeRow(scope);
    }
    Decline.unless(
        scope.items().stream().allMatch(item -> item.subqueries().isEmpty()),
        "a selected value comes from a subquery");
    Map<Object, Node> values = new LinkedHashMap<>();
    scope.items().stream()
        .flatMap(item -> item.columns().stream())
        .filter(column -> scope.aliased(column) == null && !Binding.isConstant(column, script))
        .forEach(column -> values.putIfAbsent(Value.of(column, script).identity(), column));
    Decline.unless(
        !values.isEmpty() && values.size() <= Reads.MANY_KEYS,
        "only its author knows which columns identify a row");
    return List.copyOf(values.values());
  }

  private static List<Object> wholeRow(Scope scope) {
    List<Object> parts = new ArrayList<>();
    for (Source source : scope.sources()) {
      Outputs outputs = Outputs.of(source);
      if (scope.script().dialect().hasRowValues()) {
        parts.add(Decline.ifNull(source.qualifier(), "a table has no alias"));
      } else {
        Decline.unless(outputs.complete(), "the table's columns are not known");
        outputs.names().forEach(name -> parts.add(source.spell(name)));
      }
    }
    return parts;
  }
}
