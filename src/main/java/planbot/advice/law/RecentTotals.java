package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Value;
import planbot.sql.fact.Bound;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.write.Sql;

/**
 * A start in time that stands inside every aggregate, where it prunes nothing.
 *
 * <pre>
 * SUM(IF(day &gt;= a, v, 0)), COUNTIF(day &gt;= b) FROM t   →   … WHERE day &gt;= a OR day &gt;= b
 * </pre>
 */
final class RecentTotals implements Law {
  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, RecentTotals::in);
  }

  private static Stream<Waste> in(Scope scope) {
    Script script = scope.script();
    Map<String, Comparison> starts = new LinkedHashMap<>();
    for (Call call : scope.steps().aggregates()) {
      Comparison start = Decline.ifNull(startOf(call, script), "an aggregate takes every row");
      starts.putIfAbsent(
          start.left().shape(script.dialect())
              + start.operator()
              + start.right().shape(script.dialect()),
          start);
    }
    List<Node> columns =
        starts.values().stream()
            .map(start -> requireNonNull(Reads.columnIn(start.left())))
            .toList();
    if (Value.identities(columns, script).size() != 1) {
      return Stream.empty();
    }
    Value time = Value.of(columns.get(0), script);
    List<Descent> ways = Descent.from(time);
    if (ways.isEmpty()
        || !ways.stream()
            .allMatch(
                way ->
                    way.isOpen()
                        && !Reads.isSmall(way.stored().source())
                        && requireNonNullElse(Reads.prunesBy(way.stored()), true))
        || ways.get(0).sources().stream().anyMatch(Source::isOptional)
        || Bounds.written(time, List.of()).stream().anyMatch(Bound::isLow)) {
      return Stream.empty();
    }
    ColumnLineage.Column stored = ways.get(0).stored();
    Text name = Text.name(columns.get(0).name());
    String change =
        scope.groupBy() == null
            ? "With no row that recent, a sum is NULL where it was 0."
            : "A group with no row that recent leaves the results, where it had only zeros or NULLs.";
    return Waste.of(
            LateFilter.REMEDY, scope, Cause.PRUNING, "Reads all of " + stored.source().label())
        .at(Reads.input(ways.get(0).sources().get(0)))
        .at(starts.values().stream().map(Comparison::node).toList())
        .because(
            "Every aggregate of {} keeps to a start in {}, but the read has none.",
            Reads.name(scope),
            name)
        .prunes(stored)
        .inWords("Put the earliest of those starts in WHERE too. {}", change)
        .fix(
            writer -> {
              SelectEditor unused = new SelectEditor(scope, writer);
              Decline.unless(
                  starts.values().stream().noneMatch(start -> script.isVolatile(start.node())),
                  "a start is random");
              writer.addFilter(
                  scope,
                  Sql.join(
                      " OR ",
                      starts.values().stream()
                          .map(
                              start ->
                                  Sql.of("{} {} {}", start.left(), start.operator(), start.right()))
                          .toList()));
              return RewriteDraft.same("The engine can then skip the rows that no aggregate takes.")
                  .saying("Bound {} in WHERE, as the aggregates do", name)
                  .changing(change);
            })
        .weighing(0.65);
  }

  private static @Nullable Comparison startOf(Call aggregate, Script script) {
    Node test = guardOf(aggregate);
    return Stream.ofNullable(test)
        .flatMap(guard -> guard.conjuncts().stream())
        .flatMap(Bounds::comparisons)
        .filter(
            start ->
                Reads.columnIn(start.left()) != null
                    && Bounds.limits(start, true)
                    && start.isInequality()
                    && Binding.isConstant(start.right(), script)
                    && Bound.of(start, true).isTime(script))
        .findFirst()
        .orElse(null);
  }

  /** The test without which a row adds nothing; null if there is none. */
  private static @Nullable Node guardOf(Call aggregate) {
    if (aggregate.is("COUNTIF")
        || !aggregate.is("COUNT", "SUM", "AVG", "MIN", "MAX")
        || aggregate.countsRows()) {
      return aggregate.is("COUNTIF") ? aggregate.argument() : null;
    }
    Node choice = aggregate.argument().bare();
    List<Node> parts = choice.children();
    boolean chooses =
        choice.text().matches("(?is)(IF\\s*\\(|CASE\\s+WHEN\\b).*")
            && choice.word().matches("IF|CASE");
    String otherwise = parts.size() == 3 ? parts.get(2).text() : parts.size() == 2 ? "NULL" : "";
    return chooses
            && (otherwise.equalsIgnoreCase("NULL")
                || (otherwise.equals("0") && aggregate.is("SUM")))
        ? parts.get(0)
        : null;
  }
}
