package planbot.sql;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one name in an expression refers to.
 *
 * @param name the column, in lower case; empty for a source's whole row
 * @param fields how many parts of the name follow the column's
 * @param item the select item that an alias names
 */
public record Binding(
    Kind kind, @Nullable Source source, String name, int fields, @Nullable Node item) {

  /** Where the value comes from. */
  public enum Kind {
    /** A source of the name's own SELECT. */
    SOURCE,
    /** A source of a query further out. */
    OUTER,
    ALIAS,
    /** A variable of the script. */
    VARIABLE,
    /** One of several sources, whose columns are not all known. */
    UNKNOWN,
    /** Nothing in sight has it. */
    MISSING
  }

  public static Binding of(Node column, Script script) {
    return script
        .memory(Memory.class, Memory::new)
        .bindings
        .computeIfAbsent(column, unused -> bind(column, script));
  }

  /** The source's column that an expression is, whole; null for anything else. */
  public static ColumnLineage.@Nullable Column columnOf(Node expression, Script script) {
    Node node = expression.bare();
    Binding binding = node.isColumn() ? of(node, script) : null;
    return binding == null || binding.source == null || binding.fields > 0 || binding.name.isEmpty()
        ? null
        : new ColumnLineage.Column(binding.source, binding.name);
  }

  /** Whether an expression has one value for the whole statement, as far as its names go. */
  public static boolean isConstant(Node expression, Script script) {
    return expression.subqueries().isEmpty()
        && expression.calls().stream().noneMatch(call -> call.isAggregate() || call.isWindow())
        && expression.columns().stream()
            .allMatch(column -> of(column, script).kind == Kind.VARIABLE);
  }

  /** Whether an expression reads this source, and nothing else that varies. */
  public static boolean readsOnly(Node expression, Source source) {
    List<Binding> read =
        expression.columns().stream()
            .map(column -> of(column, source.scope().script()))
            .filter(binding -> binding.kind != Kind.VARIABLE)
            .toList();
    return !read.isEmpty()
        && expression.subqueries().isEmpty()
        && read.stream().allMatch(binding -> source.equals(binding.source));
  }

  /** Whether an expression, or a subquery in it, reads the source or might. */
  public static boolean mayRead(Node expression, Source source) {
    return expression.all(Syntax.COLUMN).stream()
        .map(column -> of(column, source.scope().script()))
        .anyMatch(
            binding ->
                binding.item != null
                    ? mayRead(binding.item.value(), source)
                    : source.equals(binding.source)
                        || (binding.kind == Kind.UNKNOWN
                            && source.has(binding.name) != Source.Has.NO));
  }

  /** Whether some column in it, or in a subquery of it, is known to be the source's. */
  public static boolean surelyReads(Node expression, Source source) {
    return expression.all(Syntax.COLUMN).stream()
        .anyMatch(column -> source.equals(of(column, source.scope().script()).source));
  }

  private static Binding bind(Node column, Script script) {
    Scope home = script.scopeOf(column);
    String name = column.name(0);
    int rest = column.path().size() - 1;
    Node item = home.aliased(column);
    if (item != null) {
      return new Binding(Kind.ALIAS, null, name, rest, item);
    }
    // The nearest source that might have the name, until one further out surely does.
    Binding likely = null;
    for (Scope scope = home; scope != null; scope = scope.outer()) {
      Kind kind = scope.equals(home) ? Kind.SOURCE : Kind.OUTER;
      int qualifier = scope.qualifierLength(column);
      if (qualifier > 0) {
        Source source = requireNonNull(scope.owner(column));
        String own = qualifier > rest ? "" : column.name(qualifier);
        return !own.isEmpty() && source.has(own) == Source.Has.NO
            ? new Binding(Kind.MISSING, null, own, 0, null)
            : new Binding(kind, source, own, Math.max(0, rest - qualifier), null);
      }
      List<Source> sure = scope.candidates(column);
      List<Source> possible =
          !sure.isEmpty()
              ? sure
              : scope.sources().stream()
                  .filter(
                      source ->
                          source.has(name) != Source.Has.NO && !source.node().contains(column))
                  .toList();
      Source only = possible.size() == 1 ? possible.get(0) : scope.mergedFrom(name);
      Binding found = new Binding(only == null ? Kind.UNKNOWN : kind, only, name, rest, null);
      if (scope.isUsingColumn(column) || (likely == null && !sure.isEmpty())) {
        return found;
      }
      if (possible.stream().anyMatch(source -> source.has(name) == Source.Has.YES)) {
        return likely == null ? found : likely;
      }
      likely = likely == null && !possible.isEmpty() ? found : likely;
    }
    if (script.root().definitionOf(name) != null) {
      return new Binding(Kind.VARIABLE, null, name, rest, null);
    }
    return likely != null ? likely : new Binding(Kind.MISSING, null, name, rest, null);
  }

  private static final class Memory {
    private final Map<Node, Binding> bindings = new HashMap<>();
  }
}
