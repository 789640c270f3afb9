package planbot.advice.rewrite;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.PartialAggregates;
import planbot.advice.edit.PartialAggregates.Partial;
import planbot.advice.edit.SelectEditor;
import planbot.advice.probe.ProbeResults;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.KeyCounts;
import planbot.diagnosis.Rewrite.Effect;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.diagnosis.Symptom;
import planbot.diagnosis.Text;
import planbot.locate.Problem;
import planbot.locate.Target;
import planbot.plan.Site;
import planbot.rule.sql.TriangularJoin;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage.Column;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Source;
import planbot.sql.Usage;
import planbot.sql.Value;
import planbot.sql.fact.Certainty;
import planbot.sql.fact.Types;
import planbot.sql.fact.UniqueKeys;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** Aggregates one side by its key before the join, so that a key's many rows arrive as few. */
public final class PreAggregate extends SelectEditor {
  public static final Remedy REMEDY =
      Remedy.named("pre-aggregate", "Aggregate before the join")
          .about(
              "Aggregates one side by the columns that are still needed: the larger side, or for a join that multiplies rows, whichever comes down to fewer. Aggregates of the other side are weighted by its count, and so are those of the one query that reads a join in a CTE.")
          .serves(Strategy.SHRINK_FIRST)
          .when(problem -> problem.movesManyRows() || problem.is(Cause.EXPLODING_JOIN))
          .at(Site.Kind.JOIN)
          .unless(Symptom.TRIANGULAR_JOIN, Symptom.KEY_BESIDE_RANGE)
          // It needs no column to spread by, so it is the fix for a hot value that cannot be
          // salted.
          .gains(
              it -> it.is(Cause.SKEW) && ProbeResults.blames(it, KeyCounts.Kind.REAL),
              Benefit.POSSIBLE)
          .fits(PreAggregate::bestSide);

  private final Join join;
  private final Side side;
  private final Source source;

  /** What the SELECT no longer reads of the source. */
  private final List<Node> moved = new ArrayList<>();

  private PreAggregate(Join join, Side side, Source source, SqlWriter writer) {
    super(join.scope(), writer);
    this.join = join;
    this.side = side;
    this.source = source;
  }

  /**
   * {@code extraKeys} are the columns beside the join's key that still tell a side's rows apart. A
   * measure counts twice.
   */
  public record Attempt(RewriteDraft draft, SqlWriter writer, long extraKeys) {}

  public static Attempt aggregate(Join join, Side side, Source source, SqlWriter writer) {
    return new PreAggregate(join, side, source, writer).attempt();
  }

  private static RewriteDraft bestSide(Problem problem, SqlWriter writer) {
    Target target = problem.target();
    boolean multiplies = problem.is(Cause.EXPLODING_JOIN);
    List<Side> sides =
        List.of(target.larger(), target.larger().other()).subList(0, multiplies ? 2 : 1);
    Function<Side, Attempt> attempt =
        side -> aggregate(target.join(), side, target.keySource(side), writer.alternative());
    Attempt best =
        Collections.min(
            Decline.successes(sides, attempt, 2), Comparator.comparingLong(Attempt::extraKeys));
    Decline.unless(writer.absorb(best.writer), "its edits overlap");
    boolean decides = best.extraKeys == 0 && best.draft.effect() == Effect.SAME;
    // Where the join also compares its rows by order, few of them may share a group.
    return multiplies && TriangularJoin.orders(target.join()).isEmpty()
        ? best.draft.worth(decides ? Benefit.DECISIVE : Benefit.LIKELY)
        : best.draft;
  }

  private Attempt attempt() {
    boolean here = scope.steps().collapses();
    String count =
        here
            ? ""
            : writer.freshBeside(
                scope.stars().isEmpty() ? List.of() : scope.sources(), "row_count");
    PartialAggregates split = here ? new PartialAggregates(source, this, null) : inReader(count);
    moved.addAll(split.moved());
    List<Object> keys = here ? computedKeys(split) : new ArrayList<>();
    List<Node> filters = ownFilters(source);
    moved.addAll(filters);
    (here ? wholeCounts() : List.<Call>of()).forEach(split::carry);
    Usage usage = Usage.of(source, moved, split.moved());
    Set<String> columns = usage.columns().keySet();
    Decline.unless(usage.exact(), "some columns do not say which table they come from");
    Decline.unless(
        UniqueKeys.of(source, columns) != Certainty.KNOWN,
        "that side already has one row for each group");
    Decline.unless(
        columns.stream().allMatch(it -> Types.of(Value.of(new Column(source, it))).canGroup()),
        "that side has an array, a struct or JSON, which cannot be grouped by");
    keys.addAll(0, listedColumns(source, usage));
    Decline.unless(!keys.isEmpty(), "the join has no key");
    List<Sql> totals =
        here
            ? split.partials().stream().map(Partial::item).toList()
            : List.of(Sql.of("COUNT(*) AS {}", count));
    typeConstants();
    standIn(source, usage, "grouped", Sql.aggregate(keys, totals, source, filters));
    writer.removeTerms(filters);
    Stream<Key> joined = join.equalities().stream().map(equal -> equal.on(side));
    long extra = keys.size() - joined.filter(Key::isColumn).map(Key::columns).distinct().count();
    Text name = Text.name(source.label());
    Text why =
        Text.of(
            extra <= 0
                ? "{} then has one row for each key, so the join cannot multiply it."
                : "{} then has fewer rows for each key; it gains little if few of them share the other grouped columns.",
            name);
    RewriteDraft draft = split.draft(why).saying("Aggregate {} before the join", name);
    return new Attempt(
        draft, writer, extra <= 0 ? 0 : extra + columns.stream().filter(split::measures).count());
  }

  /** The joined rows leave their CTE with a count, by which its one reader weighs them. */
  private PartialAggregates inReader(String count) {
    Decline.unless(scope.readers().size() == 1, "the query does not aggregate the joined rows");
    Source reader = scope.readers().get(0);
    Decline.unless(
        reader.scope().script().equals(script) && reader.scope().steps().collapses(),
        "the query does not aggregate the joined rows");
    Decline.unless(
        requireNonNull(scope.query()).isBare()
            && scope.steps().isRowByRow()
            && !scope.hasModifier("AS")
            && !script.isVolatile(scope.node())
            && !scope.steps().callsUserFunctions()
            && !scope.hasBareStar(),
        "the joined rows are ranked, limited or made distinct before they are aggregated");
    Decline.unless(
        reader.isReadAsItIs()
            && !reader.hasOptions()
            && reader.qualifier() != null
            && !Usage.of(reader).wholeRow(),
        "the query that aggregates the joined rows reads them whole");
    String own = aliasOf(source) + "." + count;
    Object weight = source.isOptional() ? Sql.of("COALESCE({}, 1)", own) : own;
    writer.addItems(scope, List.of(Sql.as(weight, count)));
    return new PartialAggregates(reader, new SelectEditor(reader.scope(), writer), count);
  }

  /**
   * The source's distinct counts, if the query groups by all else that it reads of the source. Each
   * group then meets one row of it.
   */
  private List<Call> wholeCounts() {
    if (scope.groupBy() == null || scope.steps().hasSubtotals()) {
      return List.of();
    }
    List<Call> counts = new ArrayList<>(scope.steps().distinctCounts());
    counts.removeIf(it -> !it.argument().isColumn() || !Binding.readsOnly(it.argument(), source));
    Set<Object> fixed = Value.identities(scope.steps().groupKeys(), script);
    for (Join.Equality equal : join.equalities()) {
      if (!join.preserves(side)
          && !join.isOptional()
          && fixed.contains(Value.of(equal.on(side.other()), script).identity())) {
        fixed.add(Value.of(equal.on(side), script).identity());
      }
    }
    Usage rest = Usage.of(source, moved, counts.stream().map(Call::node).toList());
    return rest.columns().keySet().stream().allMatch(it -> fixed.contains(new Column(source, it)))
        ? counts
        : List.of();
  }

  /** Grouping by {@code DATE(at)} rather than by {@code at} is what makes the rows few. */
  private List<Object> computedKeys(PartialAggregates split) {
    List<Object> keys = new ArrayList<>();
    for (Node key : scope.steps().groupKeys()) {
      boolean computed = (key.isCast() || Call.of(key) != null) && split.canMove(key);
      List<Node> uses = computed ? scope.steps().usesOf(key) : List.of();
      if (!uses.isEmpty() && uses.stream().allMatch(this::isFree)) {
        String name =
            writer.fresh(
                requireNonNullElse(key.parent().alias(), key.columns().get(0)).name() + "_key");
        keys.add(Sql.as(key, name));
        uses.forEach(use -> writer.replace(use, "{}.{}", aliasOf(source), name));
        moved.addAll(uses);
      }
    }
    return keys;
  }

  private boolean isFree(Node use) {
    return moved.stream().noneMatch(other -> other.contains(use) || use.contains(other))
        && Outputs.itemNamedAfter(use, script) == null;
  }
}
