package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.edit.RoundedDate;
import planbot.advice.rewrite.SargableRange;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.locate.Target;
import planbot.plan.Site;
import planbot.rule.sql.PruningFilter;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Node;
import planbot.sql.PushedFilter;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Subquery;
import planbot.sql.Value;
import planbot.sql.fact.Bound;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.fact.NameHints;
import planbot.sql.fact.Rounding;
import planbot.sql.fact.Types;

/** A filter on a partition or sort column that the engine cannot use to skip data. */
final class HiddenFilter implements Law {
  private static final Pattern PERIOD = Pattern.compile("'\\d{4}-[\\d-]*%'");
  private static final String CONSTANTS =
      "Work out the bounds first, and compare the bare column {} with constants.";

  /**
   * {@code isTime} if the SQL alone shows that the column is one, and that much could be skipped.
   */
  private record Hidden(
      ColumnLineage.Column column, Node test, String how, String words, boolean isTime) {}

  @Override
  public Stream<Waste> find(Query query) {
    return Stream.of(
            Law.each(TableRead.in(requireNonNull(query.script())), read -> at(query, read)),
            Law.inScopes(query, HiddenFilter::boundByJoin),
            Law.atJoins(
                query,
                join ->
                    Stream.of(Side.values())
                        .filter(side -> query.dialect().prunesThroughRounding())
                        .flatMap(side -> boundByList(join, side))))
        .flatMap(Function.identity());
  }

  private static Stream<Waste> at(Query query, TableRead read) {
    for (PushedFilter filter : read.filters()) {
      for (Hidden hidden : hidden(filter).toList()) {
        if (read.filters().stream().noneMatch(other -> isPlainBound(other, hidden))
            && requireNonNullElse(Reads.prunesBy(hidden.column), hidden.isTime)) {
          Source reader = read.reader();
          return waste(hidden, filter.scope())
              .fixAt(query, new Target(Site.Kind.SCAN, reader.node(), reader.scope(), List.of()))
              .orElse(writer -> ImpliedStart.write(filter, hidden.column, writer))
              .weighing(Reads.prunesBy(hidden.column) != null ? 0.9 : 0.7);
        }
      }
    }
    return Stream.empty();
  }

  /** The latest value of another query, which is joined in as one row. */
  private static Stream<Waste> boundByJoin(Scope scope) {
    Script script = scope.script();
    boolean matters = script.dialect().prunesThroughRounding() && scope.sources().size() > 1;
    for (Node term : matters ? Bounds.trueIn(scope) : List.<Node>of()) {
      for (Comparison test : Bounds.comparisons(term).toList()) {
        Node column = Reads.columnIn(test.left());
        List<Node> others = test.right().columns();
        Source row = others.size() == 1 ? Binding.of(others.get(0), script).source() : null;
        if (column == null
            || row == null
            || row.select() == null
            || !Bounds.limits(test, true)
            || !takesLatest(requireNonNull(row.select()))
            || Binding.mayRead(column, row)
            || Bounds.written(Value.of(column, script), List.of()).stream()
                .anyMatch(bound -> bound.isLow() && bound.moves())) {
          continue;
        }
        for (Descent way : Descent.from(Value.of(column, script))) {
          if (mayPrune(way)) {
            return waste(
                    new Hidden(way.stored(), term, "takes its bound from a join", CONSTANTS, true),
                    scope)
                .weighing(0.65);
          }
        }
      }
    }
    return Stream.empty();
  }

  private static Waste.Builder waste(Hidden hidden, Scope scope) {
    return Waste.of(SargableRange.REMEDY, scope, Cause.PRUNING, "Filter cannot prune")
        .at(hidden.test)
        .because(
            "The filter on {} {}, so nothing is skipped{}.",
            Reads.name(hidden.column),
            hidden.how,
            Reads.prunesBy(hidden.column) != null
                ? ""
                : " if the table is " + scope.script().dialect().storedBy() + " by it")
        .prunes(hidden.column)
        .inWords(hidden.words, Text.name(hidden.column.name()));
  }

  private static Stream<Hidden> hidden(PushedFilter filter) {
    Node term = filter.term().bare();
    Call guard = Call.of(term);
    List<Node> tests =
        guard != null && guard.is("COALESCE", "IFNULL", "NVL")
            ? guard.argument().tests()
            : term.tests();
    return Stream.concat(
        tests.stream()
            .flatMap(HiddenFilter::comparisons)
            .flatMap(test -> Stream.ofNullable(hidden(test, filter, guard != null))),
        filter.columns().values().stream()
            .filter(column -> isOnlyOneAlternative(filter, column))
            .map(
                column ->
                    new Hidden(
                        column,
                        term,
                        "is one side of an OR whose other side can pass any row",
                        "Give {} a start outside the OR too, early enough for both sides. Older rows then leave the results.",
                        false)));
  }

  /** A list of days that a subquery gives bounds a column too, as does the start of its text. */
  private static Stream<Comparison> comparisons(Node term) {
    return Stream.concat(
        Bounds.comparisons(term),
        term.isOperator("LIKE") && PERIOD.matcher(term.child(1).singleQuoted()).matches()
            ? Stream.of(new Comparison(term, term.child(0), "=", term.child(1)))
            : Comparison.of(term)
                .filter(test -> test.operator().equals("IN") && test.subquery() != null)
                .stream());
  }

  private static boolean isOnlyOneAlternative(PushedFilter filter, ColumnLineage.Column column) {
    Predicate<Node> reads =
        part -> part.columns().stream().map(filter.columns()::get).anyMatch(column::equals);
    List<Node> sides = filter.term().alternatives();
    return Types.of(Value.of(column)).isDated()
        && sides.stream()
            .anyMatch(side -> reads.negate().test(side) && !PruningFilter.isConstant(side, filter));
  }

  private static @Nullable Hidden hidden(Comparison test, PushedFilter filter, boolean isGuarded) {
    Script script = filter.scope().script();
    boolean strict = script.dialect().prunesThroughRounding();
    List<Node> read = test.left().columns();
    ColumnLineage.Column column =
        read.size() == 1 && test.left().subqueries().isEmpty()
            ? filter.columns().get(read.get(0))
            : null;
    List<Subquery> queries =
        test.right().subqueries().stream()
            .map(each -> requireNonNull(Subquery.of(each, script)))
            .toList();
    if (column == null
        || !test.right().columns().stream().allMatch(other -> Binding.isConstant(other, script))
        || queries.stream().anyMatch(Subquery::isCorrelated)) {
      return null;
    }
    boolean isTime =
        test.node().all().stream()
            .anyMatch(
                part ->
                    Types.isDateString(part)
                        || (part.isString() && PERIOD.matcher(part.singleQuoted()).matches())
                        || ((part.isCast() || Call.of(part) != null)
                            && Types.of(part, script).isDated()));
    if (strict && !queries.isEmpty()) {
      boolean isNamed = NameHints.isTime(column.name());
      boolean watermark = test.isInequality() && takesLatest(queries.get(0).selects().get(0));
      return new Hidden(
          column,
          test.node(),
          "compares it with a subquery",
          CONSTANTS,
          Bounds.limits(test, true)
              && (isNamed || (!test.operator().equals("IN") && (isTime || watermark))));
    }
    boolean rounded = RoundedDate.of(test.left(), script.dialect()) != null;
    boolean isAge = Rounding.ageFrom(test.left(), script) != null;
    boolean isMoved =
        test.left().bare().word().matches("CONVERT_TIMEZONE|AT TIME ZONE")
            || Rounding.shifted(test.left(), script) != null;
    boolean wrapped =
        isGuarded
            || (strict
                ? PruningFilter.seenThrough(test.left()) == null
                : rounded || isAge || (isTime && (isMoved || test.node().isOperator("LIKE"))));
    // Another field of the same struct, or a number made from it, is not the column in disguise.
    return wrapped
            && (rounded
                || isAge
                || (isMoved && isTime)
                || (test.left().bare().isCast() && isTime && NameHints.isTime(column.name()))
                || Types.of(test.left(), script).isDated()
                || Types.of(Value.of(column)).isDated())
        ? new Hidden(
            column,
            test.node(),
            "wraps it in something that the engine cannot see through",
            CONSTANTS,
            isTime || NameHints.isTime(column.name()))
        : null;
  }

  /** A join to the distinct days of some other table, such as those that a load has touched. */
  private static Stream<Waste> boundByList(Join join, Side side) {
    Source list = join.only(side.other());
    Scope days = list == null ? null : list.select();
    Key key = join.equalities().size() == 1 ? join.equalities().get(0).on(side) : null;
    if (days == null
        || key == null
        || key.source() == null
        || join.preserves(side)
        || days.items().size() > 1
        || !days.stars().isEmpty()
        || !days.steps().collapses()
        || !Reads.hasData(days.sources())) {
      return Stream.empty();
    }
    Value time = Value.of(key, join.scope().script());
    List<Object> listed =
        ColumnLineage.stored(days.sources()).stream().map(Source::relation).toList();
    return Descent.from(time).stream()
        .filter(way -> mayPrune(way) && !listed.contains(way.stored().source().relation()))
        .filter(way -> Bounds.written(time, List.of()).stream().noneMatch(Bound::isLow))
        .limit(1)
        .flatMap(
            way ->
                waste(
                        new Hidden(
                            way.stored(),
                            requireNonNullElse(join.on(), join.keyword()),
                            "takes its days from a join",
                            CONSTANTS,
                            true),
                        join.scope())
                    .at(way.stored().source().node())
                    .weighing(0.55));
  }

  private static boolean mayPrune(Descent way) {
    ColumnLineage.Column stored = way.stored();
    return way.isOpen()
        && !Reads.isSmall(stored.source())
        && requireNonNullElse(Reads.prunesBy(stored), NameHints.isTime(stored.name()));
  }

  private static boolean takesLatest(Scope select) {
    return select.groupBy() == null
        && select.steps().aggregates().stream().anyMatch(call -> call.is("MAX", "MIN"))
        && Reads.hasData(select.sources());
  }

  /** Then the author has already seen to it. */
  private static boolean isPlainBound(PushedFilter filter, Hidden hidden) {
    Script script = filter.scope().script();
    boolean isEnd =
        Bounds.comparisons(hidden.test)
            .noneMatch(
                test ->
                    !test.left().columns().isEmpty()
                        && Bounds.limits(test, Rounding.ageFrom(test.left(), script) == null));
    // A fixed first day does not stop a read from growing with every run.
    boolean moves = !isEnd && !hidden.test.subqueries().isEmpty();
    return filter.reads(hidden.column.name())
        && hidden(filter).findAny().isEmpty()
        && Bounds.comparisons(filter.term())
            .anyMatch(
                test ->
                    !test.left().columns().isEmpty()
                        && (isEnd || Bounds.limits(test, true))
                        && Binding.isConstant(test.right(), script)
                        && (!moves || Bound.of(test, true).moves()));
  }
}
