package planbot.advice.edit;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Decline;
import planbot.sql.ColumnLineage;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.Spelling;
import planbot.sql.fact.Repeatability;
import planbot.sql.write.Sql;

/**
 * A relation in which some expressions of one side of a join take every value that they take in the
 * join, and perhaps more.
 *
 * @param filters the query's own on it
 * @param anchor the source that the expressions read, or the first of them
 */
public record SecondReading(Sql relation, List<Node> filters, Source anchor) {
  /** Declines where it could miss a value. {@code nullMatters} if a NULL must be found too. */
  public static SecondReading of(Join join, Side side, List<Node> values, boolean nullMatters) {
    Scope scope = join.scope();
    Set<Source> sources = new LinkedHashSet<>();
    values.forEach(
        value -> ColumnLineage.columnsOf(value, scope).forEach(it -> sources.add(it.source())));
    Source source = sources.iterator().next();
    Node operand = join.operand(side);
    boolean nullIsNoMatch = !nullMatters && values.stream().allMatch(it -> it.bare().isColumn());
    boolean padded = !nullIsNoMatch && Join.isOptional(source.node(), operand);
    if (sources.size() > 1 || source.isLateral() || padded) {
      List<Join> inner = scope.joins().stream().filter(it -> operand.contains(it.node())).toList();
      Decline.unless(
          !inner.isEmpty()
              && inner.get(0).node().equals(operand)
              && inner.stream().allMatch(SecondReading::standsAlone),
          "the values come from an array, or from tables that only WHERE links");
      SelectEditor.requireRepeatable(List.of(operand), scope.script());
      return new SecondReading(Sql.part(operand), List.of(), source);
    }
    SecondReading upstream =
        nullIsNoMatch && !isRepeatable(source) ? upstream(source, values) : null;
    if (upstream != null) {
      return upstream;
    }
    SelectEditor.requireRepeatable(List.of(source.node()), scope.script());
    return new SecondReading(Sql.part(source), SelectEditor.ownFilters(source), source);
  }

  public Sql select(Sql item) {
    return Sql.select(List.of(item), relation, filters);
  }

  private static boolean standsAlone(Join join) {
    return !join.type().matches("COMMA|FULL")
        && (join.on() != null
            || join.using() != null
            || join.sources(Side.RIGHT).get(0).isLateral());
  }

  private static boolean isRepeatable(Source source) {
    return Repeatability.obstacle(List.of(source.node()), source.scope().script()) == null;
  }

  /** A source that picks rows at random picks them from its input, which can be read again. */
  private static @Nullable SecondReading upstream(Source source, List<Node> values) {
    Scope scope = source.scope();
    Set<Sql> items = new LinkedHashSet<>();
    Set<Source> origins = new HashSet<>();
    for (Node value : values) {
      ColumnLineage.Column origin = ColumnLineage.origin(value, scope, SecondReading::isRepeatable);
      if (origin == null || !origin.source().isInSightOf(scope)) {
        return null;
      }
      origins.add(origin.source());
      items.add(Sql.as(Spelling.of(origin.name(), scope.script()), value.bare().spelling()));
    }
    Source origin = origins.iterator().next();
    Sql rows = Sql.nested(Sql.select(items, origin, SelectEditor.ownFilters(origin)));
    String name = source.qualifier();
    return origins.size() > 1 || name == null
        ? null
        : new SecondReading(Sql.as(rows, name), List.of(), source);
  }
}
