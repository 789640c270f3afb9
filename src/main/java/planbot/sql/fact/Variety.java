package planbot.sql.fact;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import planbot.sql.Binding;
import planbot.sql.Key;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Usage;
import planbot.sql.Value;

/**
 * What is likely to differ between the rows that share a key, of what a SELECT reads anyway.
 *
 * @param row the source whose whole row that is; null if it is the columns
 */
public record Variety(@Nullable Source row, List<String> columns) {
  private static final int MOST_COLUMNS = 4;

  /** For the rows of some joined sources, of which {@code owner} holds the key, if one does. */
  public static Variety of(
      Scope scope, List<Source> sources, @Nullable Source owner, List<Key> keys) {
    List<Node> columns = mostVariedFirst(scope, sources, keys);
    // A star whose readers take only some of its columns is billed for only those.
    boolean whole =
        owner != null
            && scope.script().dialect().hasRowValues()
            && owner.isPlain()
            && Usage.of(owner).wholeRow()
            && (columns.isEmpty() || Needs.of(owner, List.of()) == null);
    return new Variety(
        whole ? owner : null, columns.stream().limit(MOST_COLUMNS).map(Node::text).toList());
  }

  public boolean exists() {
    return row != null || !columns.isEmpty();
  }

  private static List<Node> mostVariedFirst(Scope scope, List<Source> sources, List<Key> keys) {
    Script script = scope.script();
    Set<Object> seen = new HashSet<>();
    keys.forEach(key -> seen.add(Value.of(key, script).identity()));
    addJoinedTo(seen, scope);
    Set<Object> grouped =
        Value.identities(scope.groupBy() == null ? List.of() : scope.steps().groupKeys(), script);
    // Ids and times vary most within one key, and what is grouped by or looked up varies least.
    Function<Node, Boolean> isDull =
        it -> !NameHints.isKey(it.name()) && !Types.of(it, script).isDated();
    Function<Node, Boolean> isShared =
        it ->
            grouped.contains(Value.of(it, script).identity())
                || !Binding.readsOnly(it, sources.get(0));
    return scope.node().columns().stream()
        .filter(it -> scope.owner(it) != null && sources.contains(scope.owner(it)))
        .filter(it -> !Binding.of(it, script).name().isEmpty())
        .filter(it -> script.dialect().hasRowValues() || Binding.columnOf(it, script) != null)
        .filter(it -> seen.add(Value.of(it, script).identity()) && Types.of(it, script).canGroup())
        .sorted(Comparator.comparing(isDull).thenComparing(isShared))
        .toList();
  }

  /** A column that is joined to the key, even by way of others, varies no more than it does. */
  private static void addJoinedTo(Set<Object> key, Scope scope) {
    List<List<Object>> pairs =
        scope.joins().stream()
            .flatMap(join -> join.equalities().stream())
            .map(
                equal ->
                    List.of(
                        Value.of(equal.left(), scope.script()).identity(),
                        Value.of(equal.right(), scope.script()).identity()))
            .toList();
    for (int known = 0; known < key.size(); ) {
      known = key.size();
      pairs.stream().filter(pair -> pair.stream().anyMatch(key::contains)).forEach(key::addAll);
    }
  }
}
