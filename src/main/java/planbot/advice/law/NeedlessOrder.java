package planbot.advice.law;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.rewrite.ApproxCountDistinct;
import planbot.advice.rewrite.DropOrderBy;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.locate.Target;
import planbot.plan.Engine;
import planbot.plan.Site;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Subquery;
import planbot.sql.WindowCall;
import planbot.sql.fact.NameHints;

/** A sort that nothing relies on, and an exact figure where an estimate may do. */
final class NeedlessOrder implements Law {
  static final Remedy QUANTILES =
      Remedy.named("approx-quantiles", "Estimate the percentiles")
          .about("BigQuery's exact percentiles are windows, which sort every row.")
          .serves(Strategy.SKIP_NEEDLESS)
          .on(Engine.BIGQUERY)
          .saysByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Stream.of(
            Law.at(query, Site.Kind.SORT, sort -> sort(query, sort)),
            Law.at(query, Site.Kind.AGGREGATE, aggregate -> counts(query, aggregate)),
            Law.inScopes(query, NeedlessOrder::percentiles))
        .flatMap(Function.identity());
  }

  private static Stream<Waste> sort(Query query, Target sort) {
    Subquery sorted = new Subquery(sort.script(), sort.node().parent());
    if (sorted.isLimited()
        || sorted.isArray()
        || !Reads.hasData(sort.scope().sources())
        || sort.scope().outer() != null) {
      return Stream.empty();
    }
    boolean stored =
        (sort.script().writes() && !sorted.isReturned())
            || query.run().origin().dbtModel() != null
            || sort.script().viewName() != null;
    // A result is sorted for its reader, so it takes a plan or a size to show that the sort
    // matters.
    boolean isForAReader =
        sort.scope().steps().groups()
            || !(Reads.hasRun(query) || Reads.isKnownLarge(sort.scope().sources()));
    return Waste.of(DropOrderBy.REMEDY, sort.scope(), Cause.LARGE_SORT, "Sort that nothing needs")
        .at(sort.node())
        .because(
            !sorted.isResult()
                ? "A subquery's order is not kept, so its ORDER BY is for nothing."
                : stored
                    ? "The sorted rows are stored, and a table keeps no order."
                    : "ORDER BY has no LIMIT, so the whole result is sorted.")
        .saves(sorted.isResult() || !sortsAgain(sorted) ? 0.9 : 0.1, Site.Kind.SORT)
        .fixAt(query, sort)
        .weighing(!sorted.isResult() || stored ? 0.5 : isForAReader ? 0.2 : 0.35);
  }

  /** Then a plan's sort is likelier to be that step's, which stays. */
  private static boolean sortsAgain(Subquery sorted) {
    return sorted.downstream().stream()
        .flatMap(query -> query.selects().stream())
        .map(Scope::steps)
        .anyMatch(
            steps ->
                steps.calls().stream()
                    .anyMatch(
                        call ->
                            call.isWindow()
                                || !call.sortKeys().isEmpty()
                                || call.is("LISTAGG", "MEDIAN")));
  }

  private static Stream<Waste> counts(Query query, Target aggregate) {
    Scope scope = aggregate.scope();
    // A count that is compared with a small number has to be exact.
    List<Node> counts = scope.steps().distinctCounts().stream().map(Call::node).toList();
    Node having = scope.having();
    if (counts.isEmpty()
        || counts.stream()
            .anyMatch(
                count ->
                    (having != null && having.contains(count))
                        || Comparison.of(count.parent()).isPresent())
        || (!Reads.hasRun(query) && isPerEntity(scope))
        || scope.outer() != null
        || !Reads.hasData(scope.sources())) {
      return Stream.empty();
    }
    return Waste.of(ApproxCountDistinct.REMEDY, scope, Cause.HEAVY_COMPUTE, "Exact distinct counts")
        .at(counts)
        .because(
            "An exact COUNT(DISTINCT) moves every distinct value between workers{}.",
            counts.size() > 1 ? ", and there are " + counts.size() : "")
        .saves(0.6, Site.Kind.AGGREGATE)
        .fixAt(query, aggregate)
        // Most reports have one, so it takes a plan or a cross join to show that it matters.
        .weighing(
            counts.size() > 1 ? 0.4 : !Reads.hasRun(query) && !isMultiplied(scope) ? 0.2 : 0.3);
  }

  /** One order or one claim has few values to count, where a day has many. */
  private static boolean isPerEntity(Scope scope) {
    List<String> keys =
        scope.groupBy() == null
            ? List.of()
            : scope.steps().groupKeys().stream()
                .flatMap(key -> key.columns().stream())
                .map(Node::name)
                .toList();
    return !keys.isEmpty()
        && NameHints.isKey(keys.get(0))
        && keys.stream().noneMatch(NameHints::isTime);
  }

  private static boolean isMultiplied(Scope scope) {
    return ColumnLineage.feeding(scope.sources()).stream()
        .flatMap(source -> source.scope().joins().stream())
        .anyMatch(AggregateLate::repeatsEveryRow);
  }

  private static Stream<Waste> percentiles(Scope scope) {
    List<Node> exact =
        scope.steps().windows().stream()
            .filter(window -> window.function().name().startsWith("PERCENTILE_"))
            .map(WindowCall::call)
            .toList();
    return exact.isEmpty() || !scope.script().dialect().hasRowValues() || !Reads.staysLarge(scope)
        ? Stream.empty()
        : Waste.of(QUANTILES, scope, Cause.HEAVY_COMPUTE, "Exact percentiles")
            .at(exact)
            .because("An exact percentile sorts all the rows of each partition on one worker.")
            .saves(0.7, Site.Kind.WINDOW, Site.Kind.SORT)
            .inWords(
                "If an estimate will do, GROUP BY the partition's keys and use APPROX_QUANTILES. The values change a little.")
            .weighing(0.45);
  }
}
