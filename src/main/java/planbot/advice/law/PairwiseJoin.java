package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.rewrite.BucketRangeJoin;
import planbot.advice.rewrite.NullSafeEquality;
import planbot.advice.rewrite.SelfJoinToWindow;
import planbot.advice.rewrite.SplitOrJoin;
import planbot.advice.words.ForSteps;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.locate.Target;
import planbot.plan.Site;
import planbot.rule.sql.AsOfJoin;
import planbot.rule.sql.RangeCondition;
import planbot.rule.sql.TriangularJoin;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.Value;
import planbot.sql.fact.NameHints;

/** A join that has to compare pairs of rows, for want of an equality that tells them apart. */
final class PairwiseJoin implements Law {
  static final String SPLIT =
      "Join once for each alternative, under UNION ALL. Leave out of each the pairs that an earlier one matched.";

  @Override
  public Stream<Waste> find(Query query) {
    return Stream.concat(
        Law.at(query, Site.Kind.LOOP_JOIN, join -> at(query, join)),
        Law.at(query, Site.Kind.JOIN, join -> at(query, join)));
  }

  private static Stream<Waste> at(Query query, Target target) {
    Join join = target.join();
    Scope scope = join.scope();
    if (join.conditions().isEmpty()) {
      return everyPair(join);
    }
    if (!Reads.hasData(scope.sources())
        || Stream.of(Side.values())
            .anyMatch(side -> join.sources(side).stream().allMatch(Reads::isOneRow))) {
      return Stream.empty();
    }
    boolean keyless = target.kind() == Site.Kind.LOOP_JOIN;
    Text sides =
        Text.of(
            "{} and {}",
            target.label(target.input(Side.LEFT)),
            target.label(target.input(Side.RIGHT)));
    BiFunction<Remedy, String, Waste.Builder> waste =
        (remedy, title) ->
            Waste.of(remedy, scope, keyless ? Cause.NESTED_LOOP : Cause.EXPLODING_JOIN, title)
                .saves(0.9, Site.Kind.JOIN)
                .fixAt(query, target);
    Optional<Node> either = SplitOrJoin.either(join);
    if (keyless && (NullSafeEquality.fits(join) || either.isPresent())) {
      return waste
          .apply(
              NullSafeEquality.fits(join) ? NullSafeEquality.REMEDY : SplitOrJoin.REMEDY,
              "Join on OR compares every pair")
          .at(either.orElse(join.conditions().get(0)))
          .because(
              "An equality under OR cannot be hashed, so every pair of rows of {} is compared.",
              sides)
          .inWords(SPLIT)
          .weighing(0.85);
    }
    // Beside an id, few rows are left for the alternatives to tell apart.
    if (either.isPresent()
        && !NullSafeEquality.fits(join)
        && (Reads.hasRun(query) || !isOnAnId(join))) {
      return waste
          .apply(SplitOrJoin.REMEDY, "Join on OR makes many pairs")
          .at(either.get())
          .because(
              "The equalities under OR cannot be hashed, so the rows of {} are paired by the other keys alone.",
              sides)
          .inWords(
              "If those keys have few values, join once for each alternative, under UNION ALL. Leave out of each the pairs that an earlier one matched.")
          .weighing(0.4);
    }
    if (TriangularJoin.orders(join).size() == 1
        && scope.steps().groups()
        && TriangularJoin.fits(join)) {
      return waste
          .apply(SelfJoinToWindow.REMEDY, "Self-join grows with the square")
          .at(join.conditions())
          .because(
              "Each row meets every earlier or later one, so twice the rows is four times the work.")
          .inWords("Compute the running values with a window in place of the self-join. Mind ties.")
          .weighing(0.85);
    }
    if (TriangularJoin.isMoving(join)
        && !Reads.hasRun(query)
        && scope.steps().aggregates().stream().allMatch(Call::isSimple)) {
      return Waste.of(
              SelfJoinToWindow.REMEDY, scope, Cause.EXPLODING_JOIN, "Self-join for a moving total")
          .at(join.conditions())
          .because(
              "Each row is joined to every row of its span, and the same rows are added up again for the next.")
          .saves(0.7, Site.Kind.JOIN, Site.Kind.AGGREGATE)
          .inWords(
              "Compute the moving values with a window in place of the self-join. {}",
              query.dialect().hasRangeFrames()
                  ? "A RANGE frame needs the order as a number, such as UNIX_DATE gives."
                  : "A frame of ROWS needs one row for each step, with no gap.")
          .weighing(0.6);
    }
    if (keyless
        && RangeCondition.find(join, target.larger()).isPresent()
        && Stream.of(Side.values()).noneMatch(side -> Reads.isListed(join.sources(side)))) {
      return waste
          .apply(BucketRangeJoin.REMEDY, "Range join compares every pair")
          .at(join.conditions())
          .because(
              "The join to {} has a range and no equality to hash on.",
              target.label(target.input(Side.RIGHT)))
          .inWords(
              "Give both sides a bucket, such as the day or the month, and join on that as well as on the range.")
          .weighing(0.65);
    }
    if (AsOfJoin.accumulates(target) && totalsToDate(join)) {
      return Waste.of(
              ForSteps.RUNNING_TOTAL,
              scope,
              Cause.EXPLODING_JOIN,
              "Adds up all history for each day")
          .at(join.conditions())
          .because(
              "The inequality is open at one end, so each row is joined to every later point and counted again there.")
          .saves(0.8, Site.Kind.JOIN, Site.Kind.AGGREGATE)
          .inWords("{}.", ForSteps.RUNNING_TOTAL.title())
          .weighing(0.55);
    }
    return AsOfJoin.fits(target)
        ? Waste.of(ForSteps.AS_OF, scope, Cause.EXPLODING_JOIN, "As-of join makes too many pairs")
            .at(join.conditions())
            .because(
                "The inequality is open at one end, so each row meets a whole history before one match is picked.")
            .saves(0.7, Site.Kind.JOIN, Site.Kind.AGGREGATE, Site.Kind.WINDOW)
            .inWords("{}.", ForSteps.AS_OF.title())
            .weighing(0.45)
        : Stream.empty();
  }

  /** Whether it groups by the later side's point, and only adds up values of the earlier side. */
  private static boolean totalsToDate(Join join) {
    Scope scope = join.scope();
    Comparison order =
        TriangularJoin.orders(join).get(0).bothWays().stream()
            .filter(test -> test.operator().startsWith("<"))
            .findFirst()
            .orElseThrow();
    Side earlier = join.sideOf(order.left());
    List<Call> totals = scope.steps().aggregates();
    return scope.groupBy() != null
        && order.right().bare().isColumn()
        && Value.identities(scope.steps().groupKeys(), scope.script())
            .contains(Value.of(order.right(), scope.script()).identity())
        // Beside the id of a thing, the point is that thing's own, and each row meets one.
        && (join.equalities().isEmpty()
            || ColumnLineage.feeding(join.sources(requireNonNull(earlier).other())).stream()
                .anyMatch(source -> source.isLateral() || NameHints.isCalendar(source.label())))
        && !totals.isEmpty()
        && totals.stream()
            .allMatch(
                call ->
                    call.is("SUM", "COUNT", "COUNTIF")
                        && call.isSimple()
                        && (call.countsRows() || join.sideOf(call.argument()) == earlier));
  }

  private static boolean isOnAnId(Join join) {
    return join.equalities().stream()
        .flatMap(equal -> equal.right().columns().stream())
        .anyMatch(column -> NameHints.isKey(column.name()));
  }

  /**
   * Two stored tables with nothing to tie them. A spine or a list of constants is there to be
   * crossed.
   */
  private static Stream<Waste> everyPair(Join join) {
    List<Source> sides =
        Stream.of(Side.values()).flatMap(side -> Stream.ofNullable(join.only(side))).toList();
    return join.using() != null
            || !join.equalities().isEmpty()
            || join.hasUnplacedColumns()
            || sides.size() < 2
            || !sides.stream()
                .allMatch(
                    side ->
                        side.isStored() && !Reads.isSmall(side) && !Reads.isListed(List.of(side)))
            || !(sides.get(0).relation().equals(sides.get(1).relation())
                || sides.stream()
                    .allMatch(
                        side ->
                            side.definition() != null
                                && requireNonNull(side.definition()).rows() != null))
        ? Stream.empty()
        : Waste.of(MissingJoinKey.REMEDY, join.scope(), Cause.NESTED_LOOP, "Join has no condition")
            .at(sides.get(1).node())
            .because(
                "Every row of {} is paired with every row of {}.",
                Reads.name(sides.get(0)),
                Reads.name(sides.get(1)))
            .saves(0.9, Site.Kind.JOIN)
            .inWords("If that is not meant, join them on their key. The results change.")
            .weighing(0.7);
  }
}
