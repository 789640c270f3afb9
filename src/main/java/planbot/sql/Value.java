package planbot.sql;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One value within a SELECT: an expression, or a column that a star passes on.
 *
 * @param column the source's column that it is, whole; null if it is computed
 */
public record Value(Scope scope, @Nullable Node expression, ColumnLineage.@Nullable Column column) {
  /** An alias stands for its item. */
  public static Value of(Node expression, Script script) {
    Node node = expression.bare();
    Binding binding = node.isColumn() ? Binding.of(node, script) : null;
    Node item = binding == null || binding.fields() > 0 ? null : binding.item();
    return item != null
        ? of(item.value(), script)
        : new Value(script.scopeOf(node), node, Binding.columnOf(node, script));
  }

  public static Value of(ColumnLineage.Column column) {
    return new Value(column.source().scope(), null, column);
  }

  public static Value of(Key key, Script script) {
    Node node = key.node();
    return node != null ? of(node, script) : of(key.columns().get(0));
  }

  public Script script() {
    return scope.script();
  }

  /** Equal for two spellings of one value, such as {@code o.id} and {@code id}. */
  public Object identity() {
    if (column != null) {
      return column;
    }
    Node node = requireNonNull(expression);
    Edits bound = new Edits(script().text());
    for (Node name : node.columns()) {
      Binding binding = Binding.of(name, script());
      Source source = binding.source();
      if (source != null && binding.fields() == 0) {
        bound.replace(name, "s" + source.node().start() + "." + binding.name());
      }
    }
    return Node.shapeOf(bound.apply(node), script().dialect());
  }

  public static Set<Object> identities(Collection<Node> expressions, Script script) {
    return expressions.stream()
        .map(expression -> of(expression, script).identity())
        .collect(Collectors.toCollection(HashSet::new));
  }

  /** The source whose column, row or element it is; null if it is computed. */
  public @Nullable Source source() {
    if (column != null) {
      return column.source();
    }
    Node node = requireNonNull(expression);
    return node.isColumn() && node.path().size() == 1 ? Binding.of(node, script()).source() : null;
  }

  public @Nullable Call call() {
    return expression == null ? null : Call.of(expression);
  }

  /**
   * What a column of a CTE, a derived table or a view is inside it, once for each branch. Empty for
   * anything else, and where that cannot be told.
   */
  public List<Value> inputs() {
    return column == null
        ? List.of()
        : script().memory(Memory.class, Memory::new).inputs.computeIfAbsent(column, Value::inside);
  }

  /**
   * The column of a stored table that it is under whatever names; null if it is computed or united.
   */
  public ColumnLineage.@Nullable Column stored() {
    return column == null ? null : ColumnLineage.origin(column, Source::isStored);
  }

  /** What a SELECT returns under a name; null if it has none, or several could be meant. */
  public static @Nullable Value output(Scope select, String name) {
    List<Value> found = new ArrayList<>();
    List<Source> possible = new ArrayList<>();
    for (Node item : select.items()) {
      List<Node> listed =
          item.has(Syntax.ITEMS) ? item.only(Syntax.ITEMS).children() : List.of(item);
      int before = found.size();
      listed.stream()
          .filter(
              each -> each.isItem() && Outputs.nameOf(each, select.script().dialect()).equals(name))
          .forEach(each -> found.add(of(each.value(), select.script())));
      if (item.isStar()
          && found.size() == before
          && !Outputs.listed(item.child(Syntax.NAMES)).contains(name)) {
        Source merged = Scope.isBareStar(item) ? select.mergedFrom(name) : null;
        for (Source source : merged == null ? select.coveredBy(item) : List.of(merged)) {
          if (source.has(name) == Source.Has.YES) {
            found.add(of(new ColumnLineage.Column(source, name)));
          } else if (source.has(name) == Source.Has.MAYBE) {
            possible.add(source);
          }
        }
      }
    }
    if (found.isEmpty() && possible.size() == 1) {
      return of(new ColumnLineage.Column(possible.get(0), name));
    }
    return found.size() == 1 && !select.hasModifier("AS") ? found.get(0) : null;
  }

  /** A union's later branches, and a CTE's list of columns, go by position. */
  private static List<Value> inside(ColumnLineage.Column column) {
    Subquery query = column.source().subquery();
    if (query == null) {
      return List.of();
    }
    Outputs outputs = Outputs.of(column.source());
    int position = outputs.complete() ? outputs.names().indexOf(column.name()) : -1;
    List<Value> values = new ArrayList<>();
    for (Scope select : query.selects()) {
      boolean byName = values.isEmpty() && column.source().renamedColumns() == null;
      Value value = byName ? output(select, column.name()) : at(select, position);
      if (value == null) {
        return List.of();
      }
      values.add(value);
    }
    return values;
  }

  private static @Nullable Value at(Scope select, int position) {
    Outputs own = Outputs.of(select);
    if (position < 0 || !own.complete() || position >= own.names().size()) {
      return null;
    }
    return select.stars().isEmpty()
        ? of(select.items().get(position).value(), select.script())
        : output(select, own.names().get(position));
  }

  private static final class Memory {
    private final Map<ColumnLineage.Column, List<Value>> inputs = new HashMap<>();
  }
}
