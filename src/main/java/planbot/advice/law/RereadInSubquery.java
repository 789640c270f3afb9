package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.sql.Call;
import planbot.sql.Comparison;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.Subquery;

/** A subquery that reads what its own SELECT, or another subquery of it, reads already. */
final class RereadInSubquery implements Law {
  static final String RANK =
      "Read {} once, and keep the rows that RANK numbers 1 for each key. Mind rows whose key or order is NULL.";

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, RereadInSubquery::in);
  }

  private static Stream<Waste> in(Scope scope) {
    Map<Object, List<Subquery>> byTable = new LinkedHashMap<>();
    Stream.concat(
            scope.steps().subqueries().stream(),
            scope.whereTerms().stream().flatMap(term -> term.subqueries().stream()))
        .map(node -> requireNonNull(Subquery.of(node, scope.script())))
        .filter(
            inner -> inner.select() != null && requireNonNull(inner.select()).sources().size() == 1)
        .filter(inner -> tableOf(inner).isNamed() && Reads.mayBeLarge(List.of(tableOf(inner))))
        .forEach(
            inner ->
                byTable
                    .computeIfAbsent(tableOf(inner).relation(), unused -> new ArrayList<>())
                    .add(inner));
    return byTable.values().stream()
        .flatMap(reads -> Stream.concat(ofOwnTable(scope, reads), tests(scope, reads)).limit(1));
  }

  private static Stream<Waste> ofOwnTable(Scope scope, List<Subquery> reads) {
    Source table = tableOf(reads.get(0));
    Source own =
        scope.sources().stream()
            .filter(each -> each.relation().equals(table.relation()))
            .findFirst()
            .orElse(null);
    for (Subquery inner : own == null ? List.<Subquery>of() : reads) {
      Waste.Builder waste = waste(scope, List.of(inner), 2).at(requireNonNull(own).node());
      if (picksAnExtreme(inner)) {
        return waste
            .because(
                "{} is read again to find the first or last row of each key.", Reads.name(table))
            .inWords(RANK, Reads.name(table))
            .weighing(0.6);
      }
      if (testsItsGroup(inner, scope)) {
        return waste
            .because("{} is read again to test the group that each row is in.", Reads.name(table))
            .inWords(
                "Read {} once, and test that aggregate as a window over the key. Leave out rows whose key is NULL, as IN does.",
                Reads.name(table))
            .weighing(0.45);
      }
      if (isGrandTotal(inner, scope)) {
        return waste
            .because(
                "The rows of {} are read again for a total that the groups add up to.",
                Reads.name(table))
            .inWords(
                "Add up the groups' own totals with a window, as in SUM(COUNT(*)) OVER (), in place of the subquery.")
            .weighing(0.55);
      }
    }
    return Stream.empty();
  }

  /** By NOT EXISTS of a later row, or by IN of each key's greatest value. */
  private static boolean picksAnExtreme(Subquery inner) {
    Scope select = requireNonNull(inner.select());
    if (inner.isScalar()) {
      return false;
    }
    List<Call> totals = select.steps().aggregates();
    if (select.groupBy() != null) {
      return select.having() == null
          && totals.size() == 1
          && totals.get(0).is("MIN", "MAX")
          && select.items().size() > 1;
    }
    List<Comparison> ties =
        select.whereTerms().stream()
            .flatMap(term -> Comparison.of(term).stream())
            .filter(
                test ->
                    test.left().isColumn()
                        && test.right().isColumn()
                        && test.left().name().equals(test.right().name()))
            .toList();
    Node test = inner.node().parent().parent();
    return test.parent().isOperator("NOT")
        && ties.size() == select.whereTerms().size()
        && ties.stream().filter(Comparison::isInequality).count() == 1
        && ties.size() > 1;
  }

  /** As in {@code k IN (SELECT k FROM t GROUP BY k HAVING COUNT(*) > 1)}, over the same rows. */
  private static boolean testsItsGroup(Subquery inner, Scope scope) {
    Scope select = requireNonNull(inner.select());
    Node test = inner.node().parent().parent();
    return test.isOperator("IN")
        && scope.script().dialect().shufflesEveryJoin()
        && scope.sources().size() == 1
        && select.having() != null
        && select.groupBy() != null
        && select.steps().groupKeys().stream()
            .map(key -> Reads.shapeAtTable(key, scope.script()))
            .toList()
            .equals(List.of(Reads.shapeAtTable(test.child(0), scope.script())))
        && filtersOf(select).size() == scope.whereTerms().size() - 1
        && filtersOf(scope).containsAll(filtersOf(select));
  }

  private static boolean isGrandTotal(Subquery inner, Scope scope) {
    Scope select = requireNonNull(inner.select());
    List<Call> totals = select.steps().aggregates();
    return inner.isScalar()
        && !inner.isCorrelated()
        && select.groupBy() == null
        && scope.groupBy() != null
        && scope.having() == null
        && scope.sources().size() == 1
        && !scope.steps().hasSubtotals()
        && totals.size() == 1
        && totals.get(0).is("COUNT", "COUNTIF", "SUM")
        && totals.get(0).isSimple()
        && filtersOf(select).equals(filtersOf(scope));
  }

  /** Several EXISTS or IN over one table, for the same value. */
  private static Stream<Waste> tests(Scope scope, List<Subquery> reads) {
    List<Subquery> tests =
        reads.stream()
            .filter(
                inner ->
                    !inner.isScalar()
                        && !inner.isArray()
                        && requireNonNull(inner.select()).groupBy() == null)
            .toList();
    if (tests.size() < 2 || tests.stream().map(RereadInSubquery::keysOf).distinct().count() > 1) {
      return Stream.empty();
    }
    Text table = Reads.name(tableOf(tests.get(0)));
    return waste(scope, tests, tests.size())
        .because(
            "{} tests each row against {} with {} subqueries on the same key.",
            Reads.name(scope),
            table,
            tests.size())
        .inWords(
            "Read {} once, group it by that key with one flag for each test, and left join that. A key with no row has NULL flags.",
            table)
        .weighing(Math.min(0.7, 0.3 + 0.07 * tests.size()));
  }

  /** The names of the columns that it matches, its own and the outer row's. */
  private static Set<String> keysOf(Subquery test) {
    Scope select = requireNonNull(test.select());
    Scope outer = requireNonNull(select.outer());
    return (test.isCorrelated()
            ? select.whereTerms().stream().filter(outer::isReadBy)
            : Stream.concat(
                select.items().stream(), Stream.of(test.node().parent().parent().child(0))))
        .flatMap(part -> part.columns().stream())
        .map(Node::name)
        .collect(Collectors.toSet());
  }

  private static Waste.Builder waste(Scope scope, List<Subquery> reads, int count) {
    Source table = tableOf(reads.get(0));
    return Waste.of(
            SiblingReads.REMEDY,
            scope,
            Cause.REPEATED_WORK,
            "Reads " + table.label() + " " + count + " times")
        .at(reads.stream().map(Subquery::node).toList())
        .of(List.of(table))
        .saves(1 - 1.5 / (count + 0.5));
  }

  private static Set<String> filtersOf(Scope scope) {
    return scope.whereTerms().stream()
        .map(term -> Reads.shapeAtTable(term, scope.script()))
        .collect(Collectors.toSet());
  }

  private static Source tableOf(Subquery inner) {
    return requireNonNull(inner.select()).sources().get(0);
  }
}
