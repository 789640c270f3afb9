package planbot.sql;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One join, with the conditions that link its sides, whether they are in ON, USING or WHERE. */
public record Join(Scope scope, Node node) {
  /** An operand of a join. */
  public enum Side {
    LEFT,
    RIGHT;

    public Side other() {
      return this == LEFT ? RIGHT : LEFT;
    }
  }

  /** Two expressions that the join holds equal. */
  public record Equality(Key left, Key right) {
    public Key on(Side side) {
      return side == Side.LEFT ? left : right;
    }
  }

  /** Whether an outer join at or below {@code top} can put NULLs in place of a relation's row. */
  public static boolean isOptional(Node relation, Node top) {
    for (Node node = relation; !node.equals(top) && !node.is(Syntax.FROM); node = node.parent()) {
      if (padsWithNulls(node.parent(), node)) {
        return true;
      }
    }
    return false;
  }

  static boolean padsWithNulls(Node join, Node operand) {
    return join.is(Syntax.JOIN)
        && switch (join.word()) {
          case "LEFT" -> operand.equals(join.child(2));
          case "RIGHT" -> operand.equals(join.child(0));
          case "FULL", "MERGE" -> true;
          default -> false;
        };
  }

  /** Of a JOIN node, the operand that holds a relation. */
  public static Node operandWith(Node join, Node relation) {
    return join.child(join.child(0).contains(relation) ? 0 : 2);
  }

  static Node operandWithout(Node join, Node relation) {
    return join.child(join.child(0).contains(relation) ? 2 : 0);
  }

  public static boolean isNatural(Node join) {
    return join.child(1).word().equals("NATURAL");
  }

  /** INNER, LEFT, RIGHT, FULL, CROSS, COMMA or MERGE. */
  public String type() {
    return node.word();
  }

  public @Nullable Node on() {
    return node.child(Syntax.ON);
  }

  /** The list after USING. */
  public @Nullable Node using() {
    return node.child(Syntax.NAMES);
  }

  /** The names after USING, in lower case. */
  public List<String> merged() {
    return Outputs.listed(using());
  }

  public boolean isInParentheses() {
    return node.parent().is(Syntax.NESTED);
  }

  /** The source that is a whole side; null where that side is itself a join. */
  public @Nullable Source only(Side side) {
    Source first = sources(side).get(0);
    return first.node().equals(operand(side)) ? first : null;
  }

  /** The comparisons among its conditions that set one side against the other, that side first. */
  public List<Comparison> comparisons(Side first) {
    return conditions().stream()
        .flatMap(term -> Comparison.of(term).stream())
        .flatMap(test -> test.bothWays().stream())
        .filter(test -> sideOf(test.left()) == first && sideOf(test.right()) == first.other())
        .toList();
  }

  public Node keyword() {
    return node.child(1);
  }

  public Node operand(Side side) {
    return node.child(side == Side.LEFT ? 0 : 2);
  }

  public List<Source> sources(Side side) {
    return scope.sourcesIn(operand(side));
  }

  /** Whether rows of this side stay in the result when nothing matches them. */
  public boolean preserves(Side side) {
    return padsWithNulls(node, operand(side.other()));
  }

  public boolean isInner() {
    return !preserves(Side.LEFT) && !preserves(Side.RIGHT);
  }

  /** Whether an outer join further out can put NULLs in place of this join's rows. */
  public boolean isOptional() {
    return isOptional(node, scope.node());
  }

  public List<Node> onTerms() {
    return Scope.termsOf(on());
  }

  public List<Node> conditions() {
    return scope.conditionsByJoin().computeIfAbsent(node, unused -> findConditions());
  }

  private List<Node> findConditions() {
    List<Node> terms = new ArrayList<>(onTerms());
    if (isInner() && !isOptional()) {
      scope.whereTerms().stream().filter(term -> sidesOf(term).size() == 2).forEach(terms::add);
    }
    return List.copyOf(terms);
  }

  public List<Equality> equalities() {
    return scope
        .script()
        .memory(Equalities.class, () -> new Equalities(new HashMap<>()))
        .byJoin
        .computeIfAbsent(this, Join::findEqualities);
  }

  private record Equalities(Map<Join, List<Equality>> byJoin) {}

  private List<Equality> findEqualities() {
    List<Equality> found = new ArrayList<>();
    Node using = node.child(Syntax.NAMES);
    for (int i = 0; using != null && i < using.path().size(); i++) {
      found.add(new Equality(usingKey(using, i, Side.LEFT), usingKey(using, i, Side.RIGHT)));
    }
    conditions().forEach(term -> equality(term).ifPresent(found::add));
    return List.copyOf(found);
  }

  public Optional<Equality> equality(Node term) {
    return Comparison.of(term)
        .filter(test -> test.operator().equals("="))
        .flatMap(test -> equality(test.left(), test.right()));
  }

  public Optional<Equality> equality(Node one, Node other) {
    boolean inOrder = sideOf(one) == Side.LEFT;
    return straddles(one, other)
        ? Optional.of(
            new Equality(
                Key.of(inOrder ? one : other, scope), Key.of(inOrder ? other : one, scope)))
        : Optional.empty();
  }

  /** Whether each of two expressions reads one side, and not the same. */
  public boolean straddles(Node one, Node other) {
    Side side = sideOf(one);
    return side != null && sideOf(other) == side.other();
  }

  /** The one side that an expression reads; null for both, neither, or when that is unknown. */
  public @Nullable Side sideOf(Node expression) {
    Set<Side> sides = sidesOf(expression);
    return sides.size() == 1 ? sides.iterator().next() : null;
  }

  /** Whether a condition has a column that could belong to either side. */
  public boolean hasUnplacedColumns() {
    Stream<Node> terms =
        node.has(Syntax.ON) ? Stream.of(node.only(Syntax.ON)) : scope.whereTerms().stream();
    return !node.has(Syntax.NAMES)
        && terms
            .flatMap(term -> term.own(Syntax.COLUMN).stream())
            .anyMatch(column -> scope.owner(column) == null);
  }

  private Set<Side> sidesOf(Node expression) {
    Set<Side> sides = EnumSet.noneOf(Side.class);
    for (Node part : expression.walk(inner -> !inner.is(Syntax.SUBQUERY))) {
      if (part.is(Syntax.SUBQUERY)) {
        return Set.of();
      }
      if (part.is(Syntax.COLUMN)) {
        List<Source> owners = scope.candidates(part);
        Side side = sideHolding(owners);
        if (side == null) {
          return Set.of();
        }
        sides.add(side);
      }
    }
    return sides;
  }

  private @Nullable Side sideHolding(List<Source> sources) {
    Side side =
        sources.isEmpty() || operand(Side.LEFT).contains(sources.get(0).node())
            ? Side.LEFT
            : Side.RIGHT;
    for (Source source : sources) {
      if (!operand(side).contains(source.node())) {
        return null;
      }
    }
    return sources.isEmpty() ? null : side;
  }

  private Key usingKey(Node using, int index, Side side) {
    String name = using.name(index);
    List<Source> candidates = sources(side);
    List<Source> owners = candidates.size() == 1 ? candidates : scope.among(candidates, name);
    Source owner = owners.size() == 1 ? owners.get(0) : null;
    // After a right or full join, the merged column is no longer any one table's.
    if (owner != null
        && Join.isOptional(owner.node(), operand(side))
        && operand(side).own(Syntax.NAMES).stream()
            .anyMatch(names -> Outputs.listed(names).contains(name))) {
      owner = null;
    }
    String qualifier = owner == null ? null : owner.qualifier();
    return new Key(
        (qualifier == null ? "" : qualifier + ".") + using.path().get(index),
        (owner == null ? candidates : List.of(owner))
            .stream().map(source -> new ColumnLineage.Column(source, name)).toList(),
        true,
        null);
  }
}
