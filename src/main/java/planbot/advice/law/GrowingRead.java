package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.storage.PartitionFilter;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.sql.Binding;
import planbot.sql.ColumnLineage;
import planbot.sql.Dml;
import planbot.sql.Join.Side;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Subquery;
import planbot.sql.TableDefinition;
import planbot.sql.Usage;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.NameHints;
import planbot.sql.fact.Needs;

/**
 * With no catalog: a read that grows with every run, in a statement whose other reads keep to a
 * window of time.
 */
final class GrowingRead implements Law {
  private static final Pattern DAY = Pattern.compile("(\\d{4})-?(\\d\\d)-?\\d\\d");
  private static final int MOST_MONTHS = 1;

  @Override
  public Stream<Waste> find(Query query) {
    Script script = requireNonNull(query.script());
    List<TableRead> reads = TableRead.in(script);
    Set<ColumnLineage.Column> windowed = new LinkedHashSet<>();
    reads.forEach(read -> windowStarts(read).forEach(bound -> windowed.add(bound.column())));
    // Among several tables, a bare name's table is not known.
    Set<Object> unplaced = new HashSet<>();
    for (Scope scope : script.scopes()) {
      scope.whereTerms().stream()
          .flatMap(Bounds::comparisons)
          .filter(test -> Reads.isRecent(test, scope.script()))
          .flatMap(test -> test.left().columns().stream())
          .filter(column -> Binding.columnOf(column, scope.script()) == null)
          .forEach(column -> unplaced.add(List.of(scope, column.name())));
    }
    if (windowed.isEmpty() && unplaced.isEmpty()) {
      return Stream.empty();
    }
    List<TimeTie> ties =
        script.scopes().stream()
            .flatMap(scope -> scope.joins().stream())
            .flatMap(join -> TimeTie.in(join, windowed, unplaced))
            .toList();
    List<String> written = Dml.written(script);
    return Law.each(
        reads,
        read -> {
          TableDefinition known = read.table().definition();
          Scope scope = read.user().scope();
          if ((known != null && known.hasKnownLayout())
              || windowStarts(read).findAny().isPresent()
              || !scope.isSelect()
              || written.stream().anyMatch(read.table()::isCalled)
              || (scope.steps().groups() && scope.groupBy() == null)
              || read.filters().stream().anyMatch(each -> !each.term().subqueries().isEmpty())) {
            return Stream.empty();
          }
          boolean mayBeBounded =
              scope.whereTerms().stream()
                  .flatMap(term -> term.columns().stream())
                  .anyMatch(column -> unplaced.contains(List.of(scope, column.name())));
          return Stream.of(
                  joinedOnTime(read, ties),
                  halfBounded(read),
                  otherBranch(read, windowed),
                  mayBeBounded
                      ? Stream.<Waste>empty()
                      : Stream.concat(unbounded(read, windowed), history(read)))
              .flatMap(Function.identity())
              .limit(1);
        });
  }

  /** A template fills a run's days in as literals, so a start with an end is a window too. */
  private static Stream<TableRead.TimeBound> windowStarts(TableRead read) {
    return read.timeBounds(true)
        .filter(
            start ->
                start.moves()
                    || read.timeBounds(false)
                        .anyMatch(
                            end -> end.column().equals(start.column()) && areClose(start, end)));
  }

  /** A longer span is some period of the past, and no run's. */
  private static boolean areClose(TableRead.TimeBound start, TableRead.TimeBound end) {
    Matcher first = DAY.matcher(start.test().right().text());
    Matcher last = DAY.matcher(end.test().right().text());
    // One value that is spelled like a day may be any code.
    boolean isTime =
        start.test().isInequality()
            || !start.test().left().bare().isColumn()
            || NameHints.isTime(start.column().name())
            || start.column().name().startsWith("_");
    // The year 9999 marks the rows that are still valid, whenever they began.
    return isTime
        && first.find()
        && last.find()
        && !first.group(1).equals("9999")
        && months(last) - months(first) <= MOST_MONTHS;
  }

  private static int months(Matcher day) {
    return 12 * Integer.parseInt(day.group(1)) + Integer.parseInt(day.group(2));
  }

  /** Only the rows near the window can match, though no bound can be copied as it is. */
  private static Stream<Waste> joinedOnTime(TableRead read, List<TimeTie> ties) {
    return ties.stream()
        .filter(
            tie ->
                tie.column().source().equals(read.table())
                    && ColumnLineage.feeding(tie.join().scope().sources()).contains(read.user()))
        .flatMap(
            tie ->
                waste(CarryBound.REMEDY, read, tie.column().name())
                    .at(requireNonNullElse(tie.join().on(), tie.join().keyword()))
                    .because(
                        "The join holds {} to times of a side that keeps to a window, but {} is not given that window, and may be read whole.",
                        Text.name(tie.column().name()),
                        Reads.name(read.table()))
                    .inWords(
                        tie.isExact()
                            ? "Bound {} as the other side is bounded, rounded in the same way."
                            : "Bound {} by that window too, with a margin for the times that lie outside it. A match beyond the margin is lost.",
                        Reads.name(tie.column()))
                    .weighing(tie.isExact() ? 0.7 : 0.6));
  }

  /** From a fixed day, or up to today. */
  private static Stream<Waste> halfBounded(TableRead read) {
    return Stream.of(true, false)
        .filter(unused -> !read.user().scope().steps().isRowByRow())
        .flatMap(
            isLow ->
                read.timeBounds(isLow)
                    .filter(bound -> bound.test().isInequality())
                    .flatMap(
                        bound ->
                            waste(PartitionFilter.REMEDY, read, bound.column().name())
                                .at(bound.test().node())
                                .because(
                                    "Other reads keep to a window of time, but {} has {}, so that read grows with every run.",
                                    Reads.name(bound.column()),
                                    isLow ? "a fixed start" : "an end and no start")
                                .inWords(
                                    "Read only the rows of {} that this run needs: give {} a start that moves, or keep only the keys that are joined later. A total over all history would change.",
                                    Reads.name(read.table()),
                                    Text.name(bound.column().name()))
                                .weighing(0.45)));
  }

  /** It has a column that bounds another read, of this table or of one with the same name in it. */
  private static Stream<Waste> unbounded(TableRead read, Set<ColumnLineage.Column> windowed) {
    Scope scope = read.user().scope();
    Set<String> used = new HashSet<>();
    read.handedOn().forEach(source -> used.addAll(Usage.of(source).columns().keySet()));
    if (scope.sources().size() == 1) {
      used.addAll(requireNonNullElse(Needs.of(read.user(), List.of()), Set.of()));
    }
    boolean works =
        Stream.concat(Stream.of(scope), scope.readers().stream().map(Source::scope))
            .anyMatch(step -> !step.steps().isRowByRow() || step.sources().size() > 1);
    return windowed.stream()
        .filter(
            column ->
                (used.contains(column.name())
                        || column.source().relation().equals(read.table().relation()))
                    && !read.isFilteredOn(column.name())
                    && works)
        .flatMap(
            column ->
                waste(PartitionFilter.REMEDY, read, column.name())
                    .because(
                        "Other reads are bounded by {}, but {} reads {} with no constant bound on it, so that read grows with every run.",
                        Text.name(column.name()),
                        Reads.name(scope),
                        Reads.name(read.table()))
                    .inWords(
                        "Give {} a start in {} too, as far back as it needs to look. Older rows then leave the results.",
                        Text.name(column.name()),
                        Reads.name(scope))
                    .weighing(0.45));
  }

  /** Its rows are united with those of a read that is bounded, and so are of the same kind. */
  private static Stream<Waste> otherBranch(TableRead read, Set<ColumnLineage.Column> windowed) {
    Scope scope = read.user().scope();
    Subquery query = Subquery.around(scope.node(), scope.script());
    return query == null
            || scope.sources().size() > 1
            || scope.isFiltered()
            || query.selects().stream()
                .flatMap(branch -> branch.sources().stream())
                .map(Source::wholeTable)
                .noneMatch(table -> windowed.stream().anyMatch(it -> it.source().equals(table)))
        ? Stream.empty()
        : waste(PartitionFilter.REMEDY, read, "")
            .because(
                "Another branch of the union keeps to a window of time, but all of {} is read on every run.",
                Reads.name(read.table()))
            .inWords(
                "Give the branch that reads {} the same start. If that table no longer changes, read it only in a full rebuild.",
                Reads.name(read.table()))
            .weighing(0.48);
  }

  /** Only the name says that this table grows, so this is the least sure. */
  private static Stream<Waste> history(TableRead read) {
    Source table = read.table();
    return !NameHints.isHistory(String.valueOf(table.table()))
            || read.timeBounds(true).findAny().isPresent()
            || read.filters().stream()
                .flatMap(filter -> filter.term().columns().stream())
                .anyMatch(column -> NameHints.marksCurrent(column.name()))
        ? Stream.empty()
        : waste(PartitionFilter.REMEDY, read, "")
            .at(
                read.user().scope().joins().stream()
                    .filter(join -> read.user().equals(join.only(Side.RIGHT)))
                    .flatMap(join -> Stream.ofNullable(join.on()))
                    .toList())
            .because(
                "Other reads keep to a window of time, but that of {} has no bound in time.",
                Reads.name(table))
            .inWords(
                "If only recent rows of {} are needed, bound its time column too. An older row is then no longer seen.",
                Reads.name(table))
            .weighing(0.42);
  }

  private static Waste.Builder waste(Remedy remedy, TableRead read, String column) {
    return Waste.of(
            remedy, read.user().scope(), Cause.PRUNING, "Reads all of " + read.table().label())
        .at(read.input())
        .prunes(new ColumnLineage.Column(read.table(), column));
  }
}
