package planbot.rule.sql;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Finding;
import planbot.diagnosis.Symptom;
import planbot.diagnosis.Text;
import planbot.locate.Problem;
import planbot.locate.Target;
import planbot.sql.Comparison;
import planbot.sql.Dialect;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.Syntax;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Token;

/** A table joined to its own earlier rows, as for a running total or a rank. */
public final class TriangularJoin implements SqlPattern {
  /**
   * The join's parts.
   *
   * @param order compares the aggregated side, on its left, with the other
   * @param keys the aggregated side's columns that must be equal
   */
  public record Shape(Source aggregated, Comparison order, List<Key> keys) {}

  @Override
  public String description() {
    return "**Triangular self-join.** A costly join pairs a table with its own earlier or later rows, and the query aggregates them.";
  }

  @Override
  public Optional<Finding> explain(Problem problem, Target target) {
    if (!target.isJoin()
        || (problem.is(Cause.HEALTHY) && !problem.query().isSlowForItsRows(problem.step()))) {
      return Optional.empty();
    }
    Shape shape = shape(target.join());
    return Optional.of(
        Patterns.named(
                problem,
                Cause.EXPLODING_JOIN,
                Symptom.TRIANGULAR_JOIN,
                "Self-join grows with the square")
            .because(
                "Each row of {} meets every {} one, so twice the rows is four times the work.",
                Text.name(shape.aggregated().label()),
                shape.order().operator().startsWith("<") ? "earlier" : "later"));
  }

  public static boolean fits(Join join) {
    try {
      return shape(join).order().isInequality();
    } catch (Decline another) {
      return false;
    }
  }

  /** Whether each row is grouped with the same table's rows between two distances from it. */
  public static boolean isMoving(Join join) {
    Source left = join.only(Side.LEFT);
    Source right = join.only(Side.RIGHT);
    List<Comparison> orders = orders(join);
    return left != null
        && right != null
        && isSameTable(left, right)
        && join.scope().steps().groups()
        && groupsBy(join, left) != groupsBy(join, right)
        && orders.size() == 2
        && orders.stream()
                .flatMap(test -> test.node().columns().stream())
                .map(Node::name)
                .distinct()
                .count()
            == 1;
  }

  /** Declines for any other join. */
  public static Shape shape(Join join) {
    Scope scope = join.scope();
    Dialect dialect = scope.script().dialect();
    List<Source> left = join.sources(Side.LEFT);
    List<Source> right = join.sources(Side.RIGHT);
    Decline.unless(
        left.size() == 1
            && right.size() == 1
            && isSameTable(left.get(0), right.get(0))
            && scope.steps().groups(),
        "it is not a join of one table to itself under an aggregate");
    List<Comparison> orders = orders(join);
    Decline.unless(orders.size() == 1, "the join does not compare the two rows by one order");
    Decline.unless(
        !groupsBy(join, left.get(0)) || !groupsBy(join, right.get(0)),
        "it groups by both rows, and so lists pairs");
    Side side = groupsBy(join, right.get(0)) ? Side.LEFT : Side.RIGHT;
    Comparison order =
        orders.get(0).bothWays().stream()
            .filter(test -> join.sideOf(test.left()) == side)
            .findFirst()
            .orElseThrow();
    Decline.unless(
        isSameColumn(Key.of(order.left(), scope), Key.of(order.right(), scope), dialect)
            && join.equalities().stream()
                .allMatch(equal -> isSameColumn(equal.left(), equal.right(), dialect)),
        "the two sides are compared on different columns");
    return new Shape(
        join.sources(side).get(0),
        order,
        join.equalities().stream().map(equal -> equal.on(side)).toList());
  }

  /** The inequalities between the join's two sides. */
  public static List<Comparison> orders(Join join) {
    return join.conditions().stream()
        .flatMap(term -> Comparison.in(term).stream())
        .filter(test -> test.isInequality() && join.straddles(test.left(), test.right()))
        .toList();
  }

  private static boolean groupsBy(Join join, Source side) {
    return join.scope().steps().groupKeys().stream()
        .flatMap(key -> key.columns().stream())
        .anyMatch(column -> side.equals(join.scope().owner(column)));
  }

  private static boolean isSameTable(Source one, Source other) {
    return one.node().is(Syntax.TABLE)
        && other.node().is(Syntax.TABLE)
        && Names.dotted(one.node().path()).equals(Names.dotted(other.node().path()))
        && Stream.of(one, other)
            .noneMatch(
                source -> source.node().has(Syntax.MODIFIER) || source.renamedColumns() != null);
  }

  private static boolean isSameColumn(Key one, Key other, Dialect dialect) {
    return one.isColumn()
        && other.isColumn()
        && afterQualifier(one, dialect).equals(afterQualifier(other, dialect));
  }

  private static List<String> afterQualifier(Key key, Dialect dialect) {
    return Lexer.code(key.text(), dialect).stream()
        .filter(Token::isName)
        .skip(1)
        .map(token -> Names.unquote(token.text()).toLowerCase(Locale.ROOT))
        .toList();
  }
}
