package planbot.advice.law;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import planbot.rule.sql.TriangularJoin;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Scope;
import planbot.sql.Value;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.fact.NameHints;
import planbot.sql.fact.Types;

/**
 * A column that a join holds to the times of a read with a window.
 *
 * @param isExact whether it must equal the very column that has the window
 */
record TimeTie(Join join, ColumnLineage.Column column, boolean isExact) {

  /** {@code unplaced} holds a SELECT and a name, for each window on a column of no known table. */
  static Stream<TimeTie> in(Join join, Set<ColumnLineage.Column> windowed, Set<Object> unplaced) {
    Scope scope = join.scope();
    List<TimeTie> ties = new ArrayList<>();
    for (Side side : Side.values()) {
      for (Link link : join.preserves(side) ? List.<Link>of() : links(join, side)) {
        Collection<ColumnLineage.Column> origins = ColumnLineage.of(link.other.columns()).columns();
        boolean hasWindow =
            !Collections.disjoint(windowed, origins)
                || link.other.columns().stream()
                    .anyMatch(column -> unplaced.contains(List.of(scope, column.name())));
        boolean sameRows =
            origins.stream()
                .anyMatch(
                    origin ->
                        windowed.stream().anyMatch(each -> each.source().equals(origin.source())));
        boolean isTime =
            Stream.of(link.own, link.other)
                .map(key -> Value.of(key, scope.script()))
                .anyMatch(value -> Types.of(value).isDated());
        for (Descent way :
            hasWindow || sameRows
                ? Descent.from(Value.of(link.own, scope.script()))
                : List.<Descent>of()) {
          if (way.isOpen() && (isTime || NameHints.isTime(way.stored().name()))) {
            ties.add(new TimeTie(join, way.stored(), hasWindow && link.isEquality));
          }
        }
      }
    }
    return ties.stream();
  }

  /** A column of one side that equals a value of the other, or lies between it and a second. */
  private record Link(Key own, Key other, boolean isEquality) {}

  private static List<Link> links(Join join, Side side) {
    Scope scope = join.scope();
    List<Comparison> tests =
        TriangularJoin.orders(join).stream()
            .flatMap(test -> test.bothWays().stream())
            .filter(test -> join.sideOf(test.left()) == side)
            .toList();
    Set<Object> ended =
        Value.identities(
            tests.stream()
                .filter(test -> Bounds.limits(test, false))
                .map(Comparison::left)
                .toList(),
            scope.script());
    return Stream.concat(
            join.equalities().stream()
                .map(equal -> new Link(equal.on(side), equal.on(side.other()), true)),
            tests.stream()
                .filter(
                    test ->
                        Bounds.limits(test, true)
                            && ended.contains(Value.of(test.left(), scope.script()).identity()))
                .map(
                    test ->
                        new Link(Key.of(test.left(), scope), Key.of(test.right(), scope), false)))
        .filter(link -> link.own.isColumn())
        .toList();
  }
}
