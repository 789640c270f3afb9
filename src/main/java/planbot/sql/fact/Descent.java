package planbot.sql.fact;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.SelectSteps;
import planbot.sql.SetOperation;
import planbot.sql.Source;
import planbot.sql.Subquery;
import planbot.sql.Value;

/**
 * The way from a column down to a stored table's, as a filter on it would have to go.
 *
 * @param values what it is in each SELECT on the way, outermost first
 */
public record Descent(List<Value> values) {
  /** Unions multiply the ways. */
  private static final int MOST_WAYS = 20;

  /** One for each branch that gets there through names, days, and least or greatest values. */
  public static List<Descent> from(Value start) {
    List<Descent> found = new ArrayList<>();
    Deque<List<Value>> pending = new ArrayDeque<>(List.of(List.of(start)));
    for (int steps = 0;
        !pending.isEmpty() && found.size() < MOST_WAYS && steps < MOST_WAYS * Types.MOST_HOPS;
        steps++) {
      List<Value> way = pending.poll();
      Value last = way.get(way.size() - 1);
      ColumnLineage.Column column = last.column();
      if (column != null && column.source().isStored()) {
        found.add(new Descent(way));
      } else if (way.size() < Types.MOST_HOPS) {
        below(last)
            .forEach(next -> pending.add(Stream.concat(way.stream(), Stream.of(next)).toList()));
      }
    }
    return found;
  }

  /**
   * What a value is in the lowest step whose rows it alone takes, under whatever names. A filter on
   * the one may go on the other. Null where a window or an aggregate is in the way.
   */
  public static @Nullable Value lowestOwn(Value start) {
    List<Value> way = new ArrayList<>(List.of(start));
    for (Value last = start;
        isPrivate(last, start) && below(last).size() == 1 && way.size() < Types.MOST_HOPS; ) {
      last = below(last).get(0);
      way.add(last);
    }
    return new Descent(way).isOpen() ? way.get(way.size() - 1) : null;
  }

  /** Whether it is a column of a query in the other's text, which nothing else reads. */
  public static boolean isPrivate(Value value, Value top) {
    ColumnLineage.Column column = value.column();
    Subquery query = column == null ? null : column.source().subquery();
    return query != null
        && query.readers().size() == 1
        && query.script().equals(top.script())
        && !query.isShared();
  }

  private static List<Value> below(Value value) {
    Node expression = value.expression();
    if (value.column() != null || expression == null) {
      ColumnLineage.Column column = value.column();
      Subquery query = column == null ? null : column.source().subquery();
      SetOperation branches = query == null ? null : query.setOperation();
      return query == null
              || query.isLimited()
              || (branches != null && (!branches.isUnion() || branches.plainBranches().isEmpty()))
          ? List.of()
          : value.inputs();
    }
    Call call = value.call();
    Node inner =
        call != null && call.is("MIN", "MAX") && call.isSimple()
            ? call.argument()
            : Rounding.toDay(expression);
    return inner == null ? List.of() : List.of(Value.of(inner, value.script()));
  }

  public ColumnLineage.Column stored() {
    return requireNonNull(values.get(values.size() - 1).column());
  }

  /** The tables and steps that the column is read from on the way. */
  public List<Source> sources() {
    return values.stream()
        .flatMap(value -> Stream.ofNullable(value.column()))
        .map(ColumnLineage.Column::source)
        .toList();
  }

  /** The SELECTs below the first. */
  public List<Scope> scopes() {
    return values.stream().map(Value::scope).distinct().skip(1).toList();
  }

  /** Whether an engine can take a filter all the way by itself. */
  public boolean isOpen() {
    return values.stream()
        .filter(value -> !value.scope().equals(values.get(0).scope()))
        .noneMatch(this::blocks);
  }

  /** Whether no engine moves a filter on this value of the way below its SELECT's own steps. */
  public boolean blocks(Value value) {
    Call call = value.call();
    SelectSteps steps = value.scope().steps();
    Set<Object> here = identitiesIn(value.scope());
    return (call != null && call.isAggregate())
        || steps.hasSubtotals()
        || steps.windows().stream()
            .anyMatch(
                window ->
                    Collections.disjoint(
                        here, Value.identities(window.partitionKeys(), value.script())));
  }

  /** What the column is within one SELECT on the way. */
  public Set<Object> identitiesIn(Scope scope) {
    return values.stream()
        .filter(value -> value.scope().equals(scope))
        .map(Value::identity)
        .collect(Collectors.toSet());
  }

  /**
   * The lowest column that a filter may be written on: nothing else reads the queries above it,
   * they are all in the first one's text, and the test lets it be.
   */
  public Value lowestPrivate(Predicate<Scope> fits) {
    Value lowest = values.get(0);
    for (Value value : values) {
      ColumnLineage.Column column = value.column();
      Subquery query = column == null ? null : column.source().subquery();
      lowest = column != null && fits.test(value.scope()) ? value : lowest;
      if (query != null && !isPrivate(value, values.get(0))) {
        break;
      }
    }
    return lowest;
  }

  /** Whether the rows only pass through the SELECTs below this value of the way. */
  public boolean isPlainBelow(Value value) {
    return values.stream()
        .skip(values.indexOf(value) + 1L)
        .allMatch(each -> each.column() != null && each.scope().steps().isRowByRow());
  }
}
