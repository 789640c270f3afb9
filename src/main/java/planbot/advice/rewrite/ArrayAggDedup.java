package planbot.advice.rewrite;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.InputStep;
import planbot.advice.edit.SelectEditor;
import planbot.advice.probe.ProbeResults;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.locate.Target;
import planbot.plan.Engine;
import planbot.plan.Site;
import planbot.sql.Node;
import planbot.sql.SortKey;
import planbot.sql.Source;
import planbot.sql.Usage;
import planbot.sql.WindowCall;
import planbot.sql.fact.FirstRows;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * Picks each key's first row with {@code ARRAY_AGG(… LIMIT 1)} in place of {@code ROW_NUMBER() =
 * 1}. An aggregate drops the losing rows on every worker; a window must first gather and sort them.
 */
public final class ArrayAggDedup extends SelectEditor {
  public static final Remedy REMEDY =
      Remedy.named("array-agg-dedup", "Pick the first row with ARRAY_AGG")
          .about(
              "For `ROW_NUMBER() = 1`, and only where it spills, runs out of memory or has a hot key. Otherwise `ROW_NUMBER` is the cheaper of the two.")
          .serves(Strategy.SHRINK_FIRST)
          .on(Engine.BIGQUERY)
          .against(Cause.SPILL, Cause.SKEW, Cause.FAILED)
          .at(Site.Kind.WINDOW)
          .gains(problem -> !ProbeResults.foundNothing(problem), Benefit.POSSIBLE)
          .edits((target, writer) -> new ArrayAggDedup(target, writer).draft());

  private static final String WHY =
      "Each worker keeps one row for each key instead of sorting them all, so far less is held in memory; ties are still broken arbitrarily.";

  private final WindowCall window;

  private ArrayAggDedup(Target target, SqlWriter writer) {
    super(target.scope(), writer);
    window = new WindowCall(scope, target.node());
  }

  private RewriteDraft draft() {
    Decline.unless(window.function().is("ROW_NUMBER"), "the window is not ROW_NUMBER");
    Decline.unless(
        scope.steps().windows().size() == 1 && !scope.steps().groups() && !scope.hasNamedWindows(),
        "the same SELECT has another window or an aggregate");
    FirstRows first =
        Decline.ifNull(FirstRows.of(window), "the query does not keep just the rows numbered 1");
    Node qualify = scope.qualify();
    Decline.unless(
        qualify == null || qualify.value().conjuncts().size() == 1, "QUALIFY has other conditions");
    Decline.unless(
        !script.isVolatile(window.over()) && window.over().subqueries().isEmpty(),
        "the window has a random value or a subquery");
    List<Node> replaced = List.of(window.call(), requireNonNullElse(qualify, window.call()));
    Source source = scope.sources().get(0);
    if (scope.sources().size() == 1 && Usage.of(source, replaced).wholeRow()) {
      Sql input = Sql.of("FROM {}{}", aliased(source), Sql.where(scope.whereTerms()));
      Sql firstRows = firstRows(aliasOf(source), input);
      if (qualify != null
          && scope.laterClauses().stream()
              .allMatch(it -> it.equals(qualify) || it.text().equals("*"))) {
        writer.replace(scope.node(), firstRows);
        return RewriteDraft.same(WHY);
      }
      standIn(
          source, Usage.of(source, replaced, List.of(scope.lastOfInput())), "deduped", firstRows);
      writer.removeTerms(scope.whereTerms());
    } else {
      InputStep step = new InputStep(scope, this, writer.stem(source, "deduped"), replaced);
      step.readFrom(
          firstRows(Sql.of("STRUCT({})", Sql.list(step.items(null))), InputStep.input(scope)));
    }
    boolean dropsNumber = qualify == null && first.isNumberUnused();
    writer.removeTerms(qualify != null || dropsNumber ? first.filters() : List.of());
    if (dropsNumber) {
      writer.removeFromList(List.of(window.call().parent()));
    } else if (qualify == null || !qualify.contains(window.call())) {
      writer.replace(window.call(), "1");
    }
    return RewriteDraft.same(WHY);
  }

  private Sql firstRows(Object row, Sql input) {
    List<Sql> order = new ArrayList<>();
    for (SortKey key : window.sortKeys()) {
      String direction = key.isDescending() ? "{} DESC" : "{}";
      // BigQuery refuses NULLS FIRST and LAST in an aggregate, so a key of its own places them.
      if (key.putsNullsLast(dialect) != key.isDescending()) {
        order.add(Sql.of(direction, Sql.isNull(inInput(key.value()))));
      }
      order.add(Sql.of(direction, inInput(key.value())));
    }
    List<Sql> keys = window.partitionKeys().stream().map(this::inInput).toList();
    String array = writer.fresh("first_rows");
    Sql sort = order.isEmpty() ? Sql.NONE : Sql.of(" ORDER BY {}", Sql.list(order));
    Sql pick = Sql.of("ARRAY_AGG({}{} LIMIT 1) AS {}", row, sort, array);
    // With no GROUP BY, an empty input would still give one row.
    Sql grouping =
        keys.isEmpty() ? Sql.of("HAVING COUNT(*) > 0") : Sql.of("GROUP BY {}", Sql.list(keys));
    List<Sql> lines =
        new ArrayList<>(
            scope.qualify() == null ? List.of() : writer.commentsAbove(scope.qualify()));
    lines.addAll(List.of(Sql.of("SELECT {}", pick), input, grouping));
    Sql picked = step(scope.sources().get(0), "picked", Sql.join("\n", lines), null);
    String first = writer.fresh("first_row");
    return Sql.select(
        List.of(first + ".*"), Sql.of("{}\nCROSS JOIN UNNEST({}) AS {}", picked, array, first));
  }

  /** A window's key in terms of the input rows, where the select list's aliases do not exist. */
  private Sql inInput(Node key) {
    Decline.unless(!key.columns().isEmpty(), "the window has a constant key");
    Map<Node, Sql> aliases = new HashMap<>();
    for (Node column : key.columns().stream().filter(scope::usesAliasIn).toList()) {
      Node value = requireNonNull(scope.aliased(column)).value();
      String name = column.name(0);
      boolean alsoColumn =
          scope.sources().stream().anyMatch(source -> source.has(name) == Source.Has.YES)
              || value.columns().stream().anyMatch(inner -> inner.name().equals(name));
      Decline.unless(
          column.path().size() == 1
              && (!alsoColumn || (value.isColumn() && value.name().equals(name)))
              && !value.columns().isEmpty()
              && !script.isVolatile(value),
          "a name in the window could be an alias or a column");
      aliases.put(column, column.equals(key) ? Sql.part(value) : Sql.operand(value));
    }
    return Sql.replacing(key, aliases);
  }
}
