package planbot.advice.rewrite;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.Conditions;
import planbot.advice.edit.JoinEditor;
import planbot.advice.edit.SecondReading;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.diagnosis.Symptom;
import planbot.diagnosis.Text;
import planbot.locate.Problem;
import planbot.locate.Target;
import planbot.plan.Site;
import planbot.rule.redshift.Evidence;
import planbot.rule.sql.RangeCondition;
import planbot.rule.sql.RangeSizes;
import planbot.sql.Comparison;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Source;
import planbot.sql.Type;
import planbot.sql.fact.Fallibility;
import planbot.sql.fact.Types;
import planbot.sql.write.Buckets;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * Gives a range join an equality to hash on. One side's rows are grouped into buckets, each with
 * its least and greatest value, and a range is paired with every bucket that it overlaps. A row is
 * in one bucket, so each pair still matches once. The bounds are never bucketed themselves, so any
 * bucket function gives the same rows, and open or far-off ends cost nothing.
 */
public final class BucketRangeJoin extends JoinEditor {
  public static final Remedy REMEDY =
      Remedy.named("bucket-range-join", "Bucket the range join")
          .about(
              "For a value between two bounds, or two ranges that overlap, with or without an equality on few values. Times go in buckets of a day, or of a month where there are few of them. Where the plan shows many ranges, they meet spans of buckets first.")
          .serves(Strategy.JOIN_ON_EQUALITY)
          .when(Problem::comparesManyPairs)
          .at(Site.Kind.LOOP_JOIN, Site.Kind.JOIN)
          .when(
              problem ->
                  problem.isAt(Site.Kind.LOOP_JOIN)
                      || problem.shows(Symptom.KEY_BESIDE_RANGE)
                      || problem.is(Cause.FAILED))
          .gains(BucketRangeJoin::benefit)
          .orInWords(
              problem ->
                  problem.found() == null
                      && problem.query() instanceof Evidence plan
                      && plan.joinsOnRange(problem.step()),
              "Bucket the range, so that the join also has an equality.")
          .edits((target, writer) -> new BucketRangeJoin(target, writer).draft());

  private static final long MANY_MATCHES = 5;

  /** Computing and hashing a bucket costs as much as this many comparisons. */
  private static final long FEWEST_ROWS = 50;

  private final RangeCondition range;
  private final Side side;

  /** The columns that a star would show. */
  private final List<String> added = new ArrayList<>();

  /**
   * Values that can fail on a row that the join never reached, with the rows that they are over.
   */
  private final Map<Node, SecondReading> unguarded = new LinkedHashMap<>();

  private BucketRangeJoin(Target target, SqlWriter writer) {
    super(target, writer, false);
    boolean oneSided = join.preserves(Side.LEFT) != join.preserves(Side.RIGHT);
    range = RangeCondition.in(join, oneSided ? target.lookedUp().other() : target.larger());
    side = range.pointSide();
  }

  private static Benefit benefit(Problem problem) {
    Decline.unless(
        problem.target().inputs().stream()
            .allMatch(input -> requireNonNullElse(input.rows(), FEWEST_ROWS) >= FEWEST_ROWS),
        "one side has too few rows for buckets to save anything");
    // Buckets spare the pairs that do not match, and leave all those that do.
    boolean manyMatch =
        problem.shows(Symptom.KEY_BESIDE_RANGE)
            && problem.query().loads().stream()
                .anyMatch(
                    load ->
                        load.step().equals(problem.step())
                            && requireNonNullElse(load.rowsOut(), 0L) / MANY_MATCHES
                                > requireNonNullElse(load.rowsIn(), Long.MAX_VALUE));
    return manyMatch ? Benefit.LIKELY : Benefit.DECISIVE;
  }

  private RewriteDraft draft() {
    Decline.unless(
        !join.type().equals("FULL"), "a full join keeps the unmatched rows of both sides");
    Decline.unless(
        join.conditions().stream().noneMatch(script::isVolatile),
        "the join's condition has a random value");
    boolean overlaps = range.overlaps(dialect);
    RangeCondition.Bound low = range.low();
    RangeCondition.Bound high = range.high();
    List<Node> points = range.values().subList(0, overlaps ? 2 : 1);
    // An open end can match even a NULL, which then needs a bucket too.
    boolean matchesNull = overlaps ? low.isOpen() || high.isOpen() : low.isOpen() && high.isOpen();
    SecondReading read = SecondReading.of(join, side, points, matchesNull);
    Type type = matchesNull ? Type.UNKNOWN : Types.shared(range.values(), script);
    RangeSizes sizes =
        new RangeSizes(
            read.anchor(),
            target.input(side).rows(),
            target.input(side.other()).rows(),
            overlaps,
            !join.equalities().isEmpty());
    boolean inSpans = (type.isDated() || type.isNumber()) && sizes.needsSpans();
    Buckets grain = new Buckets(writer.forms(), type, !inSpans && sizes.isMonthly());
    Sql scale = Sql.NONE;
    String width = "";
    if (!type.isDated()) {
      String name = writer.fresh("bucket_scale");
      Sql item = Sql.as(grain.width(guarded(high.point()), sizes.buckets()), column("width"));
      scale = Sql.of("CROSS JOIN {}", writer.addStep(scope, name, read.select(item), null));
      width = name + "." + added.get(0);
    }
    Map<String, Sql> buckets = new LinkedHashMap<>();
    for (Node point : points) {
      Sql bucket = grain.of(guarded(point), width);
      buckets.put(
          column(buckets.isEmpty() ? "bucket" : "end_bucket"),
          matchesNull ? Sql.of("COALESCE({}, '')", bucket) : bucket);
    }
    String name = writer.fresh(read.anchor(), "buckets");
    List<String> ends = List.of(freshColumn("lowest"), freshColumn("highest"));
    Sql listed =
        Sql.aggregate(
            buckets.entrySet().stream().map(it -> Sql.as(it.getValue(), it.getKey())).toList(),
            extremes(guarded(high.point()), guarded(low.point()), ends),
            Sql.lines(read.relation(), scale),
            read.filters());
    Sql reachesLow = reaches(name, ends).get(0);
    Sql step = writer.addStep(scope, name, listed, null);
    Sql pairing =
        inSpans
            ? throughSpans(
                grain, read.anchor(), step, name, buckets.keySet().iterator().next(), ends)
            : Sql.of("INNER JOIN {}{}", step, Sql.on(reaches(name, ends)));
    if (join.preserves(side.other())) {
      throughBounds(read.anchor(), scale, pairing, name, buckets);
    } else {
      added.addAll(ends);
      // Each reads the range too, so a planner pairs ranges with buckets before it adds points.
      Map<String, Sql> reached = new LinkedHashMap<>(buckets);
      reached.replaceAll(
          (column, sql) -> Sql.of("CASE WHEN {} THEN {}.{} END", reachesLow, name, column));
      List<Sql> own =
          type.isDated()
              ? List.copyOf(buckets.values())
              : widen(side, read.anchor(), "bucketed", scale, buckets);
      List<Sql> ranges = widen(side.other(), range.anchor(join), "by_bucket", pairing, reached);
      IntStream.range(0, own.size())
          .forEach(i -> addCondition(Sql.equal(ranges.get(i), own.get(i))));
    }
    hideFromStars(added);
    // The join's own condition now meets other rows too.
    List<Node> fallible =
        range.values().stream().distinct().filter(it -> Fallibility.canFail(it, script)).toList();
    fallible.forEach(value -> writer.replace(value, guarded(value)));
    RewriteDraft draft =
        RewriteDraft.same(
            "Each row of {} meets only the ranges that reach its own {}, by a hash join. It reads that side again, and gains little if most pairs match.{}",
            Text.name(read.anchor().label()),
            grain.unit(),
            fallible.isEmpty() || !unguarded.isEmpty()
                ? ""
                : " A value that cannot be computed now matches nothing, where it could have failed the query.");
    return unguarded.isEmpty() ? draft : Conditions.computable(draft, unguarded, writer);
  }

  /**
   * A range that an outer join preserves may not be copied for each bucket, or every empty bucket
   * would add a row. So the points find their distinct bounds, and the ranges join on those.
   */
  private void throughBounds(
      Source points, Sql scale, Sql pairing, String table, Map<String, Sql> buckets) {
    Decline.unless(
        !range.low().isOpen() && !range.high().isOpen(),
        "the outer join keeps ranges with an open end; close it with COALESCE");
    List<Comparison> ties = new ArrayList<>(List.of(range.low().closed(), range.high().closed()));
    join.comparisons(side).stream().filter(test -> test.operator().equals("=")).forEach(ties::add);
    List<Node> values = ties.stream().map(Comparison::right).toList();
    SecondReading ranges = SecondReading.of(join, side.other(), values, false);
    String step = writer.fresh(ranges.anchor(), "bounds");
    List<Sql> items = new ArrayList<>();
    List<Sql> terms = new ArrayList<>();
    Map<String, Sql> bounds = new LinkedHashMap<>();
    for (Comparison tie : ties) {
      String column =
          column(List.of("range_start", "range_end", "range_key").get(Math.min(2, items.size())));
      bounds.put(column, Sql.part(step + "." + column));
      items.add(Sql.as(guarded(tie.right()), column));
      terms.add(Sql.of("{} " + tie.operator() + " {}.{}", guarded(tie.left()), step, column));
    }
    buckets.keySet().forEach(column -> items.add(Sql.part(table + "." + column)));
    buckets.forEach((column, bucket) -> terms.add(Sql.equal(bucket, step + "." + column)));
    Sql from = Sql.lines(ranges.relation(), pairing);
    Sql pairs =
        Sql.of("SELECT DISTINCT{}\nFROM {}{}", Sql.items(items), from, Sql.where(ranges.filters()));
    Sql joined = Sql.of("INNER JOIN {}{}", writer.addStep(scope, step, pairs, null), Sql.on(terms));
    List<Sql> found = widen(side, points, "in_range", Sql.lines(scale, joined), bounds);
    IntStream.range(0, found.size())
        .forEach(i -> addCondition(Sql.equal(guarded(values.get(i)), found.get(i))));
  }

  /** The tests that a range reaches a row of a step, which has a least and a greatest value. */
  private List<Sql> reaches(String step, List<String> ends) {
    return List.of(
        range.low().with(step + "." + ends.get(1), guarded(range.low().limit())),
        range.high().with(step + "." + ends.get(0), guarded(range.high().limit())));
  }

  /**
   * A range meets every span of buckets, and then only the buckets of the spans that it reaches.
   */
  private Sql throughSpans(
      Buckets grain, Source points, Sql step, String name, String bucket, List<String> ends) {
    String spans = writer.fresh(points, "spans");
    String span = freshColumn("span");
    added.addAll(join.preserves(side.other()) ? List.of() : List.of(span));
    Sql key = Sql.as(grain.spanOf(bucket), span);
    Sql listed =
        Sql.aggregate(List.of(key), extremes(ends.get(0), ends.get(1), ends), step, List.of());
    List<Sql> reached = reaches(spans, ends);
    List<Sql> terms = new ArrayList<>(reaches(name, ends));
    terms.add(
        0,
        Sql.of(
            "{} = CASE WHEN {} THEN {}.{} END",
            grain.spanOf(name + "." + bucket),
            reached.get(0),
            spans,
            span));
    return Sql.of(
        "INNER JOIN {}{}\nINNER JOIN {}{}",
        writer.addStep(scope, spans, listed, null),
        Sql.on(reached),
        step,
        Sql.on(terms));
  }

  private static List<Sql> extremes(Object low, Object high, List<String> ends) {
    return List.of(
        Sql.of("MIN({}) AS {}", low, ends.get(0)), Sql.of("MAX({}) AS {}", high, ends.get(1)));
  }

  /** A value that fails matched nothing, or else the original failed too. */
  private Sql guarded(Node value) {
    Sql safe = Fallibility.orNull(value, script);
    if (safe == null) {
      unguarded.put(
          value, SecondReading.of(join, requireNonNull(join.sideOf(value)), List.of(value), false));
    }
    return requireNonNullElse(safe, Sql.part(value));
  }

  private String column(String stem) {
    added.add(freshColumn(stem));
    return added.get(added.size() - 1);
  }
}
