package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.advice.words.ForSteps;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.diagnosis.Symptom;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Subquery;
import planbot.sql.Type;
import planbot.sql.fact.Fallibility;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * An aggregate that is looked up in another table for each row.
 *
 * <pre>
 * SELECT (SELECT COUNT(*) FROM b WHERE b.k = a.k) FROM a   →   a LEFT JOIN (b GROUP BY k), and COALESCE(n, 0)
 * </pre>
 */
final class CorrelatedSubquery implements Law {
  static final Remedy REMEDY =
      Remedy.named("uncorrelate", "Turn the subquery into a join")
          .about(
              "A scalar subquery that aggregates the rows equal to the outer row's becomes a left join to those aggregates. Subqueries over the same rows share one step. A count of no rows stays 0. Over the earlier rows of the same table, a count, least or greatest becomes a window.")
          .serves(Strategy.DO_ONCE)
          .against(Cause.NESTED_LOOP)
          .at(Site.Kind.SUBQUERY)
          .when(problem -> !problem.shows(Symptom.NOT_IN) && !ForSteps.isTiedByOr(problem))
          .gains(Benefit.LIKELY)
          .orInWords(problem -> Text.of("Turn the subquery into a join, so that it runs once."))
          .edits(
              (target, writer) ->
                  write(
                      target.scope(),
                      List.of(
                          Decline.ifNull(
                              Subquery.of(target.node(), target.script()), "it is a test with IN")),
                      writer));

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, CorrelatedSubquery::in);
  }

  private static Stream<Waste> in(Scope scope) {
    List<Subquery> lookups =
        Stream.concat(
                scope.steps().subqueries().stream(),
                scope.whereTerms().stream().flatMap(term -> term.subqueries().stream()))
            .map(node -> requireNonNull(Subquery.of(node, scope.script())))
            .filter(
                inner ->
                    inner.isScalar()
                        && inner.selects().get(0).sources().stream().anyMatch(Source::isPlain)
                        && Reads.hasData(inner.selects().get(0).sources())
                        && scope.isReadBy(inner.node()))
            .toList();
    if (lookups.isEmpty()) {
      return Stream.empty();
    }
    List<Source> tables =
        lookups.stream().map(inner -> inner.selects().get(0).sources().get(0)).toList();
    Text names = Text.list(tables.stream().map(Reads::name).distinct().toList(), 2);
    boolean aggregates =
        lookups.stream().anyMatch(inner -> inner.selects().get(0).steps().groups());
    return Waste.of(REMEDY, scope, Cause.REPEATED_WORK, "Subquery for each row")
        .at(lookups.stream().map(Subquery::node).toList())
        .because(
            "{} looks each row up in {} with {}.",
            Reads.name(scope),
            names,
            lookups.size() == 1
                ? "a correlated subquery"
                : lookups.size() + " correlated subqueries")
        .of(tables)
        .saves(0.6)
        .inWords(
            aggregates
                ? "Compute that once, with a window or by a join to the aggregates of {}. Mind that a count of no rows is 0."
                : "Left join {} in place of that, with one row for each key. A key with several would repeat rows.",
            names)
        .fix(writer -> write(scope, lookups, writer))
        .weighing(Math.min(0.8, 0.5 + 0.08 * lookups.size()));
  }

  /**
   * One subquery: its aggregate, its keys with the outer values that they match, any order among
   * those, and its other filters.
   */
  private record Lookup(
      Subquery query,
      Scope select,
      Call aggregate,
      List<Comparison> keys,
      @Nullable Comparison order,
      List<Node> filters) {
    List<Object> rows() {
      return List.of(select.from().text(), select.whereTerms().stream().map(Node::text).toList());
    }
  }

  private static Lookup lookup(Scope outer, Subquery query) {
    Scope select = query.selects().get(0);
    Call call =
        query.isBare()
                && query.isScalar()
                && select.groupBy() == null
                && select.having() == null
                && select.stars().isEmpty()
            ? Call.of(select.items().get(0).value())
            : null;
    Decline.unless(
        call != null
            && call.isAggregate()
            && call.is("COUNT", "COUNTIF", "SUM", "AVG", "MIN", "MAX")
            && !outer.isReadBy(call.node())
            && !outer.isReadBy(select.from()),
        "the subquery is not one plain aggregate");
    Decline.unless(
        !Fallibility.canFail(requireNonNull(call).node(), outer.script())
            && !outer.script().isVolatile(query.node()),
        "its aggregate can fail on rows that nothing looks up");
    List<Comparison> keys = new ArrayList<>();
    List<Node> filters = new ArrayList<>();
    for (Node term : select.whereTerms()) {
      if (outer.isReadBy(term)) {
        keys.add(
            Comparison.of(term).stream()
                .flatMap(test -> test.bothWays().stream())
                .filter(
                    test ->
                        (test.operator().equals("=") || test.isInequality())
                            && !outer.isReadBy(test.left())
                            && !test.left().columns().isEmpty()
                            && term.subqueries().isEmpty())
                .filter(test -> test.right().columns().stream().allMatch(outer::isReadBy))
                .findFirst()
                .orElseThrow(
                    () -> new Decline("it is tied to the outer row by more than comparisons")));
      } else {
        filters.add(term);
      }
    }
    List<Comparison> orders = keys.stream().filter(Comparison::isInequality).toList();
    Decline.unless(
        orders.isEmpty()
            || (orders.size() == 1
                && requireNonNull(call).is("COUNT", "MIN", "MAX")
                && !requireNonNull(call).isDistinct()
                && filters.isEmpty()
                && isOfItsOwnRow(keys, select)),
        "it is tied to the outer row by an order that no window has");
    Decline.unless(
        !keys.isEmpty()
            && Stream.concat(filters.stream(), keys.stream().map(Comparison::left))
                .noneMatch(part -> Fallibility.canFail(part, outer.script())),
        "its filter can fail on rows that nothing looks up");
    return new Lookup(query, select, call, keys, orders.isEmpty() ? null : orders.get(0), filters);
  }

  /** Then the outer row is one of the table's, and so has a place in the table's order. */
  private static boolean isOfItsOwnRow(List<Comparison> keys, Scope select) {
    Script script = select.script();
    Set<Source> outers = new HashSet<>();
    for (Comparison key : keys) {
      ColumnLineage.Column own = Binding.columnOf(key.left(), script);
      ColumnLineage.Column other = Binding.columnOf(key.right(), script);
      if (own == null
          || other == null
          || !own.name().equals(other.name())
          || !own.source().relation().equals(other.source().relation())
          || own.source().hasOptions()
          || other.source().hasOptions()
          || Types.of(key.left(), script) == Type.FLOAT) {
        return false;
      }
      outers.add(other.source());
    }
    SelectEditor.requireRepeatable(List.of(select.from()), script);
    return outers.size() == 1
        && select.sources().size() == 1
        && keys.stream().map(key -> key.left().bare().name()).distinct().count() == keys.size();
  }

  /** The aggregate of each place in the order, or over those and all before it. */
  private static Sql total(Lookup lookup, SqlWriter writer) {
    Comparison order = lookup.order;
    if (order == null) {
      return Sql.part(lookup.aggregate.node());
    }
    boolean counts = lookup.aggregate.is("COUNT");
    Sql window =
        Sql.lines(
            Sql.window(
                lookup.keys.stream()
                    .filter(key -> !key.equals(order))
                    .map(Comparison::left)
                    .toList(),
                List.of()),
            Sql.of(
                order.operator().startsWith("<") ? "ORDER BY {}" : "ORDER BY {} DESC",
                order.left()),
            Sql.of(
                "ROWS BETWEEN UNBOUNDED PRECEDING AND "
                    + (order.operator().endsWith("=") ? "CURRENT ROW" : "1 PRECEDING")));
    Sql running =
        Sql.of(
            (counts ? "SUM" : lookup.aggregate.name()) + "({}) OVER {}",
            lookup.aggregate.node(),
            Sql.nested(window));
    return counts ? writer.forms().asCount(running) : running;
  }

  private static RewriteDraft write(Scope scope, List<Subquery> queries, SqlWriter writer) {
    SelectEditor editor = new SelectEditor(scope, writer);
    Decline.unless(
        !scope.steps().groups()
            && scope.joins().stream().noneMatch(join -> join.type().equals("COMMA")),
        "the outer query aggregates, or lists its tables with commas");
    Map<List<Object>, List<Lookup>> byRows = new LinkedHashMap<>();
    queries.stream()
        .map(query -> lookup(scope, query))
        .forEach(
            lookup ->
                byRows.computeIfAbsent(lookup.rows(), unused -> new ArrayList<>()).add(lookup));
    List<String> added = new ArrayList<>();
    for (List<Lookup> same : byRows.values()) {
      Lookup first = same.get(0);
      String name = writer.fresh(first.select.sources().get(0), "totals");
      List<Sql> items = new ArrayList<>();
      List<Sql> on = new ArrayList<>();
      for (Comparison key : first.keys) {
        added.add(editor.freshColumn(key.left().columns().get(0).name() + "_key"));
        items.add(Sql.of("{} AS {}", key.left(), added.get(added.size() - 1)));
        on.add(Sql.of("{}.{} = {}", name, added.get(added.size() - 1), key.right()));
      }
      for (Lookup lookup : same) {
        Node subquery = lookup.query.node().parent();
        Decline.unless(
            !subquery.parent().isItem() || subquery.parent().alias() != null,
            "the subquery's column has no name");
        List<Node> read = lookup.aggregate.node().columns();
        added.add(
            editor.freshColumn(
                lookup.aggregate.name() + "_" + (read.isEmpty() ? "rows" : read.get(0).name())));
        items.add(Sql.of("{} AS {}", total(lookup, writer), added.get(added.size() - 1)));
        writer.replace(
            subquery,
            lookup.aggregate.is("COUNT", "COUNTIF") ? "COALESCE({}.{}, 0)" : "{}.{}",
            name,
            added.get(added.size() - 1));
      }
      Sql totals =
          Sql.of(
              "{}{}",
              Sql.select(
                  items,
                  first.select.from().value(),
                  first.order == null ? first.filters : List.of(Sql.notNull(first.order.left()))),
              Sql.groupBy(on.size()));
      writer.addJoin(
          scope,
          scope.from(),
          Sql.of("LEFT JOIN {}{}", writer.addStep(scope, name, totals, null), Sql.on(on)));
    }
    editor.hideFromStars(added);
    return RewriteDraft.same("The aggregates are computed once for all keys, and joined.");
  }
}
