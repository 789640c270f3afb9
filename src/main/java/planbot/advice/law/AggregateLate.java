package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.RewriteDraft;
import planbot.advice.rewrite.PreAggregate;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.rule.sql.TriangularJoin;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.SourceFilters;
import planbot.sql.Value;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.NameHints;
import planbot.sql.write.SqlWriter;

/** Rows that joins multiply, only for an aggregate to bring them together again. */
final class AggregateLate implements Law {

  private static final int FEW_KEYS = 3;

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(
        query,
        scope -> scope.isSelect() && scope.sources().size() > 1 ? in(scope) : Stream.empty());
  }

  private static Stream<Waste> in(Scope scope) {
    Scope aggregate = aggregateAfter(scope);
    if (aggregate == null || !Reads.hasData(scope.sources())) {
      return Stream.empty();
    }
    List<Join> joins =
        scope.joins().stream()
            .filter(
                join ->
                    join.only(Side.RIGHT) != null
                        && !requireNonNull(join.only(Side.RIGHT)).isLateral())
            .toList();
    Join cross =
        joins.stream()
            .filter(join -> repeatsEveryRow(join) && !ConstantsBeforeAggregate.fits(join))
            .findFirst()
            .orElse(null);
    // A side whose own rows are counted or summed has many for a key.
    List<Source> measured =
        !aggregate.equals(scope)
            ? List.of()
            : scope.sources().stream()
                .filter(
                    source ->
                        source.isPlain()
                            && Reads.hasData(List.of(source))
                            && !isUnique(source, joins))
                .filter(
                    source ->
                        scope.steps().aggregates().stream()
                            .anyMatch(
                                call ->
                                    (!call.ignoresDuplicates() || call.isDistinct())
                                        && !countsAKey(call, scope)
                                        && (Binding.readsOnly(call.node(), source)
                                            || (call.node().columns().stream()
                                                    .anyMatch(
                                                        column -> Binding.readsOnly(column, source))
                                                && scope.steps().groupKeys().stream()
                                                    .noneMatch(
                                                        key -> Binding.mayRead(key, source))))))
                .toList();
    if (cross == null
        && (measured.isEmpty()
            || joins.stream()
                .anyMatch(join -> TriangularJoin.fits(join) || TriangularJoin.isMoving(join)))) {
      return Stream.empty();
    }
    // A factor in another side's sum, such as a rate, is looked up and has no rows to count.
    boolean multiplies =
        cross != null || measured.stream().filter(source -> !isOnlyAFactor(source)).count() > 1;
    List<Source> candidates = new ArrayList<>(measured);
    Collections.reverse(candidates);
    if (cross != null) {
      scope.sources().stream()
          .filter(
              source ->
                  source.isPlain()
                      && Reads.hasData(List.of(source))
                      && !candidates.contains(source)
                      && cross.operand(Side.LEFT).contains(source.node())
                      && !source.isOptional())
          .forEach(candidates::add);
    }
    Text names = Text.list(Reads.names(measured.isEmpty() ? candidates : measured), 3);
    Waste.Builder waste =
        Waste.of(
                PreAggregate.REMEDY,
                aggregate,
                Cause.EXPLODING_JOIN,
                multiplies ? "Multiplies rows before it aggregates" : "Joins before it aggregates")
            .at(
                cross == null
                    ? measured.get(measured.size() - 1).node()
                    : cross.operand(Side.RIGHT),
                scope.from())
            .of(scope.sources())
            .saves(multiplies ? 0.7 : 0.4, Site.Kind.JOIN, Site.Kind.AGGREGATE);
    Source crossed = cross == null ? null : cross.only(Side.RIGHT);
    if (crossed != null && sortsIntoRanges(aggregate, crossed)) {
      Text ranges = Reads.name(crossed);
      return waste
          .because(
              "Every row is paired with all of {}, only to count it in the range that it falls in.",
              ranges)
          .inWords(
              "Work out each row's range from its value, and aggregate by that. Join {} afterwards, for the empty ranges and the totals.",
              ranges)
          .weighing(0.7);
    }
    waste.fix(writer -> write(scope, candidates, multiplies, writer));
    if (crossed != null) {
      return waste
          .because(
              "The cross join to {} repeats every row, and {} aggregates them only afterwards.",
              Reads.name(crossed),
              Reads.name(aggregate))
          .inWords(
              "Aggregate {} first, cross join the much smaller result, and aggregate again. Distinct counts cannot be added up that way.",
              names)
          // Grouped by most of its own columns, a side would not shrink.
          .weighing(
              !candidates.isEmpty()
                      && scope.groupBy() != null
                      && candidates.stream()
                          .allMatch(side -> groupKeysOf(side).count() >= Reads.MANY_KEYS)
                  ? 0
                  : 0.7);
    }
    int keys = scope.groupBy() == null ? 0 : scope.steps().groupKeys().size();
    // A column that a range tests would stay a key, and leave nearly every row.
    boolean hasNoRange = joins.stream().allMatch(join -> TriangularJoin.orders(join).isEmpty());
    // A side that gives many of the keys itself would hardly shrink.
    if (!multiplies && keys >= Reads.MANY_KEYS && ownKeys(measured.get(0)) <= FEW_KEYS) {
      return waste
          .because("Every row of {} is joined, and then grouped by {} columns.", names, keys)
          .inWords(
              "Aggregate {} by the few columns that it is joined and grouped on, and join the other tables to that.",
              names)
          .weighing(hasNoRange ? 0.48 : 0);
    }
    return multiplies
        ? waste
            .because(
                "Wherever a key repeats, the rows of {} multiply one another before they are aggregated.",
                names)
            .inWords(
                "Aggregate each of {} by its join keys first. If the repeats inflated a sum or a count, that changes.",
                names)
            .weighing(0.65)
        : waste
            .because("Every row of {} is joined, though only its aggregates are used.", names)
            .weighing(hasNoRange ? 0.35 : 0);
  }

  /**
   * This SELECT if it aggregates, or else the first that does among those that its rows pass
   * through.
   */
  private static @Nullable Scope aggregateAfter(Scope start) {
    Deque<Scope> pending = new ArrayDeque<>(List.of(start));
    Scope grouped = null;
    for (int steps = 0; steps < 20 && !pending.isEmpty(); steps++) {
      Scope scope = pending.poll();
      if (scope.steps().aggregates().stream().anyMatch(call -> !call.ignoresDuplicates())) {
        return scope;
      } else if (scope.steps().groups()) {
        grouped = requireNonNullElse(grouped, scope);
      } else if (scope.steps().isRowByRow()) {
        scope.readers().forEach(reader -> pending.add(reader.scope()));
      }
    }
    return grouped;
  }

  /** A spine that other tables are joined to is there to have every pair. */
  static boolean repeatsEveryRow(Join join) {
    Source right = join.only(Side.RIGHT);
    return right != null
        && !right.isLateral()
        && join.isInner()
        && join.using() == null
        && join.conditions().isEmpty()
        && !join.hasUnplacedColumns()
        && Reads.hasData(join.sources(Side.LEFT))
        && !Reads.isOneRow(right)
        && !join.sources(Side.LEFT).stream().allMatch(Reads::isOneRow)
        && SourceFilters.movable(right).isEmpty()
        && (!Reads.hasData(List.of(right)) || join.scope().steps().groups());
  }

  /** A histogram: an aggregate holds a value that is no time between two columns of the ranges. */
  private static boolean sortsIntoRanges(Scope aggregate, Source ranges) {
    Set<String> ends = Set.copyOf(Outputs.of(ranges).names());
    return aggregate.steps().aggregates().stream()
        .anyMatch(
            call ->
                call.node().all().stream()
                        .flatMap(Bounds::comparisons)
                        .filter(
                            test ->
                                test.isInequality()
                                    && test.right().isColumn()
                                    && ends.contains(test.right().name()))
                        .filter(
                            test ->
                                test.left().columns().stream()
                                    .noneMatch(column -> NameHints.isTime(column.name())))
                        .map(test -> test.right().name())
                        .distinct()
                        .count()
                    > 1);
  }

  private static Stream<Node> groupKeysOf(Source source) {
    return source.scope().steps().groupKeys().stream().filter(key -> Binding.mayRead(key, source));
  }

  /** How many of the group keys are the source's, beside those that it is joined on. */
  private static long ownKeys(Source source) {
    Scope scope = source.scope();
    Set<Object> joined =
        Value.identities(
            scope.joins().stream()
                .flatMap(join -> join.conditions().stream())
                .flatMap(term -> term.columns().stream())
                .toList(),
            scope.script());
    return groupKeysOf(source)
        .filter(key -> !joined.contains(Value.of(key, scope.script()).identity()))
        .count();
  }

  private static boolean isOnlyAFactor(Source source) {
    return source.scope().steps().aggregates().stream()
        .filter(call -> !call.ignoresDuplicates() || call.isDistinct())
        .flatMap(call -> call.node().columns().stream())
        .filter(column -> Binding.readsOnly(column, source))
        .allMatch(
            column ->
                (column.parent().isOperator("*", "/")
                        || Stream.ofNullable(Call.of(column.parent()))
                            .anyMatch(call -> call.isUserDefined(source.scope().script())))
                    && !Binding.readsOnly(column.parent(), source));
  }

  /** Whether all that is wanted of it is lists of its distinct values. */
  private static boolean isOnlyListed(Source source) {
    List<Call> own =
        source.scope().steps().aggregates().stream()
            .filter(call -> Binding.mayRead(call.node(), source))
            .toList();
    return !own.isEmpty() && own.stream().allMatch(call -> call.isDistinct() && !call.is("COUNT"));
  }

  /**
   * A count of what the rows are grouped by, or of all that they are joined on, shows no repeats.
   */
  private static boolean countsAKey(Call call, Scope scope) {
    Script script = scope.script();
    if (!call.isExactDistinctCount()) {
      return false;
    }
    Object counted = Value.of(call.argument(), script).identity();
    return Value.identities(scope.steps().groupKeys(), script).contains(counted)
        || (scope.groupBy() == null
            && scope.joins().stream().allMatch(join -> isOnlyKey(counted, join)));
  }

  private static boolean isOnlyKey(Object identity, Join join) {
    List<Join.Equality> keys = join.equalities();
    return keys.size() == 1
        && Stream.of(Side.values())
            .map(side -> Value.of(keys.get(0).on(side), join.scope().script()).identity())
            .anyMatch(identity::equals);
  }

  private static boolean isUnique(Source source, List<Join> joins) {
    return joins.stream()
        .anyMatch(
            join ->
                Stream.of(Side.values())
                    .anyMatch(
                        side ->
                            source.equals(join.only(side)) && Reads.isLikelyUnique(join, side)));
  }

  /**
   * The side that comes down to the fewest rows. Where nothing multiplies, it must come down to its
   * key.
   */
  private static RewriteDraft write(
      Scope scope, List<Source> candidates, boolean multiplies, SqlWriter writer) {
    List<PreAggregate.Attempt> attempts = new ArrayList<>();
    Decline reason = new Decline("no side comes down to few rows");
    for (Source source : candidates) {
      Join join =
          scope.joins().stream()
              .filter(each -> each.node().contains(source.node()))
              .reduce((outer, inner) -> inner)
              .orElseThrow();
      try {
        PreAggregate.Attempt attempt =
            PreAggregate.aggregate(
                join,
                join.operand(Side.LEFT).contains(source.node()) ? Side.LEFT : Side.RIGHT,
                source,
                writer.alternative());
        Decline.unless(
            attempt.extraKeys() == 0 || !isOnlyListed(source),
            "grouping that side would only drop repeats, which it may not have");
        attempts.add(attempt);
      } catch (Decline notThisSide) {
        reason = notThisSide;
      }
    }
    PreAggregate.Attempt best =
        attempts.stream()
            .filter(attempt -> multiplies || attempt.extraKeys() <= 1)
            .min(Comparator.comparingLong(PreAggregate.Attempt::extraKeys))
            .orElse(null);
    if (best == null || !writer.absorb(best.writer())) {
      throw reason;
    }
    return best.draft();
  }
}
