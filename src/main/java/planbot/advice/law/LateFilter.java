package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Dialect;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.SelectSteps;
import planbot.sql.SortKey;
import planbot.sql.Source;
import planbot.sql.Value;
import planbot.sql.fact.Bound;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.fact.Nulls;
import planbot.sql.fact.Rounding;
import planbot.sql.write.Sql;

/**
 * A filter on a time that comes only after a window, an aggregate or a join has worked through
 * every row.
 */
final class LateFilter implements Law {
  static final Remedy REMEDY =
      Remedy.named("filter-earlier", "Filter where the rows are read")
          .about(
              "Copies a bound on a time, partition or sort column down to the read, through CTEs that nothing else reads. The results are the same through a window's partition keys and an aggregate's keys, for a lower bound on `MAX` alone, and for one on a ranking that puts the latest first. Past any other window they change, as they do for a start that stood inside every aggregate. They are the same too on both sides of a full join, for a filter on its merged key. A rank over all rows that keeps the latest becomes a filter on `MAX`, if that time is never NULL.")
          .serves(Strategy.READ_LESS)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, LateFilter::in);
  }

  /** {@code day} is the expression on the way that takes the column's day, if any. */
  private record Late(
      Comparison test, Descent way, @Nullable Node day, boolean isOpen, boolean keepsResults) {
    /** The step whose groups need the rows before the bound too; null if there is none. */
    @Nullable Scope grouping() {
      return way.values().stream()
          .filter(value -> !keepsResults && value.call() != null && value.scope().steps().groups())
          .filter(way::blocks)
          .map(Value::scope)
          .findFirst()
          .orElse(null);
    }
  }

  private static Stream<Waste> in(Scope scope) {
    Script script = scope.script();
    List<Node> terms = new ArrayList<>(scope.whereTerms());
    Stream.of(scope.having(), scope.qualify())
        .filter(Objects::nonNull)
        .forEach(clause -> terms.addAll(clause.value().conjuncts()));
    Map<ColumnLineage.Column, List<Late>> byColumn = new LinkedHashMap<>();
    for (Comparison test : terms.stream().flatMap(Bounds::comparisons).toList()) {
      if (Binding.isConstant(test.right(), script) && !script.isVolatile(test.right())) {
        for (Descent way : Descent.from(Value.of(test.left(), script))) {
          Late late = late(test, way, scope);
          if (late != null) {
            byColumn.computeIfAbsent(way.stored(), unused -> new ArrayList<>()).add(late);
          }
        }
      }
    }
    return byColumn.values().stream()
        .filter(all -> all.stream().anyMatch(late -> Bounds.limits(late.test, true)))
        .flatMap(all -> waste(scope, all));
  }

  private static @Nullable Late late(Comparison test, Descent way, Scope scope) {
    Value bottom = way.values().get(way.values().size() - 1);
    boolean inWhere = scope.lastOfInput().contains(test.node());
    List<Value> steps =
        way.values().stream().filter(value -> !inWhere || !value.scope().equals(scope)).toList();
    Node day =
        way.values().stream()
            .map(Value::expression)
            .filter(node -> node != null && Rounding.toDay(node) != null)
            .findFirst()
            .orElse(null);
    Bound bound = new Bound(true, day, test.right(), Sql.NONE, test.node());
    boolean isHidden = day != null && !scope.script().dialect().prunesThroughRounding();
    boolean doesWork =
        (isHidden && !steps.isEmpty())
            || steps.stream().map(Value::scope).anyMatch(step -> !step.steps().isRowByRow());
    boolean bounded =
        Bounds.written(bottom, List.of()).stream()
            .anyMatch(old -> Bounds.limits(test, old.isLow()) && (old.moves() || !bound.moves()));
    if (!doesWork
        || bounded
        || !Reads.wouldPrune(way.stored(), bound)
        || Reads.isSmall(way.stored().source())) {
      return null;
    }
    List<Value> blocking = steps.stream().filter(way::blocks).toList();
    boolean keepsResults = blocking.stream().allMatch(value -> passes(test, value, way));
    return new Late(test, way, day, blocking.isEmpty() && !isHidden, keepsResults);
  }

  /** Whether the rows that a test drops could not have changed the rows that it keeps. */
  private static boolean passes(Comparison test, Value value, Descent way) {
    SelectSteps steps = value.scope().steps();
    boolean isLow = Bounds.limits(test, true);
    Set<Object> here = way.identitiesIn(value.scope());
    Call call = value.call();
    if (!test.isInequality() || steps.hasSubtotals() || steps.callsUserFunctions()) {
      return false;
    }
    if (call != null && call.isAggregate()) {
      return call.is(isLow ? "MAX" : "MIN")
          && steps.windows().isEmpty()
          && value.scope().groupBy() != null
          && steps.aggregates().stream()
              .allMatch(
                  each ->
                      Value.of(each.node(), value.script()).identity().equals(value.identity()));
    }
    return steps.windows().stream()
        .allMatch(
            window -> {
              SortKey first = window.sortKeys().isEmpty() ? null : window.sortKeys().get(0);
              return !Collections.disjoint(
                      here, Value.identities(window.partitionKeys(), value.script()))
                  || (window.ranks()
                      && first != null
                      && first.isDescending() == isLow
                      && here.contains(Value.of(first.value(), value.script()).identity())
                      && (first.putsNullsLast(value.script().dialect())
                          || Nulls.never(first.value(), value.script())));
            });
  }

  private static Stream<Waste> waste(Scope scope, List<Late> all) {
    // An end that would change the results is left where it is, since a start does most of the
    // good.
    List<Late> tests =
        all.stream().anyMatch(late -> late.keepsResults && Bounds.limits(late.test, true))
            ? all.stream().filter(Late::keepsResults).toList()
            : all;
    Late first = tests.get(0);
    ColumnLineage.Column stored = first.way.stored();
    if (tests.stream().anyMatch(late -> late.grouping() != null)) {
      return tests.stream().flatMap(late -> ofWholeGroups(scope, late)).limit(1);
    }
    boolean same = tests.stream().allMatch(Late::keepsResults);
    Scope step =
        first.way.values().stream()
            .map(Value::scope)
            .filter(each -> !each.steps().isRowByRow())
            .reduce((outer, inner) -> inner)
            .orElse(scope);
    String work = step.steps().windows().isEmpty() ? "aggregate" : "window";
    Text caveat =
        same
            ? Text.EMPTY
            : Text.of(
                " The window then no longer sees the rows outside that range, so widen it by the margin that it needs.");
    boolean isOnlyRounded =
        !first.isOpen
            && first.day != null
            && first.way.values().stream().skip(1).noneMatch(first.way::blocks);
    Value lowest = first.way.lowestPrivate(any -> true);
    boolean isPrivate =
        lowest.column() != null
            && !lowest.equals(first.way.values().get(0))
            && first.way.isPlainBelow(lowest);
    if (first.isOpen && !isPrivate) {
      return Stream.empty();
    }
    return Waste.of(REMEDY, scope, Cause.PRUNING, "Filter comes too late")
        .at(first.test.node())
        .at(Reads.input(stored.source()))
        .because(
            first.isOpen
                ? "The filter on {} comes after the {} in {}. The engine may not move it down."
                : isOnlyRounded
                    ? "The filter on {} is on its day, which {} in {} hides from the sort key."
                    : "The filter on {} comes after the {} in {}, which therefore works through every row.",
            Reads.name(stored),
            isOnlyRounded ? "a cast" : work,
            Reads.name(isOnlyRounded ? scope.script().scopeOf(requireNonNull(first.day)) : step))
        .prunes(stored)
        .inWords(
            "Filter {} where it is read{}.{}",
            Reads.name(stored),
            isPrivate ? "" : ", in a copy of the steps that others read too",
            caveat)
        .fix(
            writer -> {
              Decline.unless(
                  isPrivate, "other queries read the same steps, and may need all their rows");
              Scope reader = lowest.scope();
              ColumnLineage.Column read = requireNonNull(lowest.column());
              SelectEditor unused = new SelectEditor(reader, writer);
              Node written = lowest.expression();
              Object column =
                  written != null && written.isColumn()
                      ? written
                      : read.source().spell(read.name());
              tests.forEach(
                  late -> writer.addFilter(reader, early(late, column, writer.dialect())));
              RewriteDraft draft =
                  RewriteDraft.same("Only the rows that can reach the result are then read.")
                      .saying("Filter {} where it is read", Reads.name(stored));
              return same
                  ? draft
                  : draft.changing(
                      "The window no longer sees the rows outside that range. Widen it by the margin that the window needs.");
            })
        .weighing(first.isOpen ? 0.35 : same ? 0.85 : 0.55);
  }

  /** Of a first or a total, the rows before the bound count too, so no bound can be copied. */
  private static Stream<Waste> ofWholeGroups(Scope scope, Late late) {
    Scope step = late.grouping();
    ColumnLineage.Column stored = late.way.stored();
    if (step == null
        || step.groupBy() == null
        || !Reads.keepsManyRows(step)
        || !Bounds.limits(late.test, true)
        || late.way.sources().stream().anyMatch(Source::isOptional)) {
      return Stream.empty();
    }
    return Waste.of(REMEDY, scope, Cause.PRUNING, "Filter comes too late")
        .at(late.test.node())
        .at(Reads.input(stored.source()))
        .because(
            "{} groups the whole history of {}, and the filter then keeps only the recent groups.",
            Reads.name(step),
            Reads.name(stored.source()))
        .prunes(stored)
        .inWords(
            "If each group spans only a few days, filter {} where it is read, that many days earlier. A longer group loses its old rows, so otherwise group only the keys that have a recent row.",
            Reads.name(stored))
        .weighing(0.45);
  }

  /** A time is never before its own day, so a start holds for the bare column too. */
  private static Sql early(Late late, Object column, Dialect dialect) {
    Comparison test = late.test;
    return late.day != null
            && !dialect.prunesThroughRounding()
            && late.keepsResults
            && Bounds.limits(test, true)
        ? Sql.of("{} >= {}", column, test.right())
        : new Bound(true, late.day, test.right(), Sql.part(test.right()), test.node())
            .test(column, test.operator());
  }
}
