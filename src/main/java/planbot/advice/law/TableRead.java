package planbot.advice.law;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Node;
import planbot.sql.PushedFilter;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.SourceFilters;
import planbot.sql.Subquery;
import planbot.sql.Value;
import planbot.sql.fact.Bound;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.fact.Rounding;

/**
 * One way in which a statement reads a stored table. An engine works a CTE or a view out again for
 * each of its readers, so each reader's filters reach the table for that reader alone.
 *
 * @param reader the table, or the mention of a shared step at which this way parts from the others
 * @param filters those that an engine can take down to the table
 */
record TableRead(Source table, Source reader, List<PushedFilter> filters) {
  /** Steps that one table's ways may pass. Those that are cut short are left out. */
  private static final int MOST_STEPS = 60;

  /** Every way to every table that is not known to be small. */
  static List<TableRead> in(Script script) {
    return script.memory(All.class, () -> new All(script)).reads;
  }

  Scope scope() {
    return table.scope();
  }

  /** The reader, and each later mention that its rows are only filtered and passed on to. */
  List<Source> handedOn() {
    List<Source> way = new ArrayList<>(List.of(reader));
    for (Scope step = reader.scope(); All.onlyPassesRows(step) && step.readers().size() == 1; ) {
      way.add(step.readers().get(0));
      step = step.readers().get(0).scope();
    }
    return way;
  }

  /** The mention at which a step first does more with the rows than that. */
  Source user() {
    List<Source> way = handedOn();
    return way.get(way.size() - 1);
  }

  /** Where the filter is missing. */
  List<Node> input() {
    return Reads.input(reader);
  }

  boolean isFilteredOn(String column) {
    return filters.stream().anyMatch(filter -> filter.reads(column));
  }

  /** A test that limits a column by a time. It {@code moves} unless that is a literal. */
  record TimeBound(ColumnLineage.Column column, Comparison test, boolean moves) {}

  Stream<TimeBound> timeBounds(boolean isLow) {
    return filters.stream()
        .flatMap(
            filter ->
                Bounds.comparisons(filter.term())
                    .flatMap(test -> Stream.ofNullable(timeBound(filter, test, isLow))));
  }

  private static @Nullable TimeBound timeBound(
      PushedFilter filter, Comparison test, boolean isLow) {
    List<Node> read = test.left().columns();
    ColumnLineage.Column column = read.size() == 1 ? filter.columns().get(read.get(0)) : null;
    Script script = filter.scope().script();
    // A start is an end to the age that is counted from it.
    Node start = Rounding.ageFrom(test.left(), script);
    Bound bound = Bound.of(test, isLow);
    boolean isWatermark = !test.right().subqueries().isEmpty();
    boolean limits =
        start != null
            ? Bounds.limits(test, !isLow)
            : Bounds.limits(test, isLow)
                && (isWatermark ? test.isInequality() : bound.isTime(script));
    return column != null
            && limits
            && test.right().columns().stream().noneMatch(filter.columns()::containsKey)
        ? new TimeBound(column, test, start != null || isWatermark || bound.moves())
        : null;
  }

  private static final class All {
    private final List<TableRead> reads = new ArrayList<>();

    /** For each table, the filters of the steps that read it, by the source that each is on. */
    private final Map<Source, Map<Source, List<Landing>>> landings = new HashMap<>();

    private int steps;

    /** A column of a step's filter that is a table's, by way of these sources. */
    private record Landing(Node term, Node column, ColumnLineage.Column stored, List<Source> way) {}

    All(Script script) {
      List<Source> sources =
          script.scopes().stream().flatMap(scope -> scope.sources().stream()).toList();
      sources.forEach(this::land);
      for (Source table : sources) {
        steps = 0;
        if (table.isStored() && !Reads.isSmall(table)) {
          climb(new TableRead(table, table, List.of()), List.of(table));
        }
      }
    }

    private void land(Source source) {
      for (Node term : SourceFilters.narrowing(source.node(), source.scope())) {
        for (Node column : term.columns()) {
          for (Descent way : Descent.from(Value.of(column, source.scope().script()))) {
            if (way.isOpen()) {
              landings
                  .computeIfAbsent(way.stored().source(), unused -> new HashMap<>())
                  .computeIfAbsent(source, unused -> new ArrayList<>())
                  .add(new Landing(term, column, way.stored(), way.sources()));
            }
          }
        }
      }
    }

    private void climb(TableRead below, List<Source> path) {
      Source top = path.get(path.size() - 1);
      Map<Source, List<Landing>> all = landings.getOrDefault(below.table, Map.of());
      Map<Node, Map<Node, ColumnLineage.Column>> byTerm = new LinkedHashMap<>();
      for (Landing each : all.getOrDefault(top, List.of())) {
        if (path.containsAll(each.way)) {
          byTerm
              .computeIfAbsent(each.term, unused -> new LinkedHashMap<>())
              .put(each.column, each.stored);
        }
      }
      List<PushedFilter> filters = new ArrayList<>(below.filters);
      byTerm.forEach((term, columns) -> filters.add(new PushedFilter(term, top.scope(), columns)));
      // Past a step that has done the work, a reader's own filter would come too late.
      boolean onlyPassed = path.stream().map(Source::scope).allMatch(All::onlyPassesRows);
      Subquery query = Subquery.around(top.node(), top.scope().script());
      List<Source> readers =
          query == null || query.isLimited() || (!onlyPassed && path.containsAll(all.keySet()))
              ? List.of()
              : query.readers().stream().filter(reader -> !path.contains(reader)).toList();
      if (readers.isEmpty()) {
        reads.add(new TableRead(below.table, below.reader, filters));
      }
      for (Source reader : readers) {
        if (steps++ < MOST_STEPS) {
          climb(
              new TableRead(
                  below.table, onlyPassed && readers.size() > 1 ? reader : below.reader, filters),
              Stream.concat(path.stream(), Stream.of(reader)).toList());
        }
      }
    }

    private static boolean onlyPassesRows(Scope scope) {
      return scope.sources().size() == 1 && scope.steps().isRowByRow();
    }
  }
}
