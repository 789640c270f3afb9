package planbot.advice.edit;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Decline;
import planbot.sql.Binding;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.write.Sql;

/**
 * Moves a SELECT's FROM and WHERE into a step of their own: lists the columns that the later
 * clauses read, and points those clauses at the step.
 */
public final class InputStep {
  private final Scope scope;
  private final SelectEditor editor;
  private final String name;
  private final String alias;
  private final Map<Identity, String> names = new LinkedHashMap<>();
  private final Map<Identity, Sql> items = new HashMap<>();

  /** A column of one source, or a bare name whose source is unknown. */
  private record Identity(@Nullable Source source, String name) {}

  /** Columns inside {@code ignored} are left alone. */
  public InputStep(Scope scope, SelectEditor editor, String stem, List<Node> ignored) {
    this.scope = scope;
    this.editor = editor;
    Predicate<Node> counts = part -> ignored.stream().noneMatch(node -> node.contains(part));
    Decline.unless(scope.stars().isEmpty(), "SELECT * hides which columns are needed; list them");
    Decline.unless(
        scope.steps().subqueries().stream().filter(counts).noneMatch(scope::isReadBy),
        "a subquery in the select list reads the joined rows");
    Decline.unless(
        !scope.usesAliasIn(scope.lastOfInput()), "WHERE uses an alias from the select list");
    name = editor.writer.fresh(stem);
    Source first = scope.sources().get(0);
    alias =
        scope.sources().size() == 1 && first.isPlain()
            ? requireNonNullElse(first.qualifier(), name)
            : name;
    List<Node> columns =
        scope.steps().columns().stream().filter(counts.and(this::isInput)).toList();
    Multiset<String> namesakes = HashMultiset.create();
    columns.stream().map(this::identity).distinct().forEach(each -> namesakes.add(each.name));
    columns.forEach(column -> export(column, namesakes.count(identity(column).name) == 1));
  }

  /** The step's select list. Where a source has no row, its columns are NULL. */
  public List<Sql> items(@Nullable Source absent, Sql... more) {
    List<Sql> list = new ArrayList<>();
    names.forEach(
        (column, exported) ->
            list.add(
                absent != null && absent.equals(column.source)
                    ? Sql.of("NULL AS {}", exported)
                    : items.get(column)));
    Collections.addAll(list, more);
    return list.isEmpty() ? List.of(Sql.as(1, "one")) : list;
  }

  public String alias() {
    return alias;
  }

  /** Has the SELECT read this query in place of its own input. */
  public void readFrom(Sql query) {
    Sql step = editor.writer.addStep(scope, name, query, alias.equals(name) ? null : alias);
    Node from = scope.from();
    editor.writer.replace(from, from.start(), scope.lastOfInput().end(), Sql.of("FROM {}", step));
  }

  /** FROM and WHERE as they are written. */
  public static Sql input(Scope scope) {
    return new Sql.Copy(scope.from(), scope.from().start(), scope.lastOfInput().end(), List.of());
  }

  private void export(Node column, boolean isAlone) {
    Identity identity = identity(column);
    List<String> old = column.path();
    int part = namePart(column);
    Source owner = isAlone ? null : identity.source;
    String exported =
        names.computeIfAbsent(
            identity, it -> owner == null ? old.get(part) : editor.writer.fresh(owner, it.name));
    Object read = part + 1 == old.size() ? column : String.join(".", old.subList(0, part + 1));
    items.putIfAbsent(identity, owner == null ? Sql.part(read) : Sql.as(read, exported));
    List<String> path = new ArrayList<>(List.of(alias, exported));
    path.addAll(old.subList(part + 1, old.size()));
    if (owner != null) {
      Decline.unless(
          !column.parent().word().equals("STRUCT"),
          "a struct takes its field's name from a column that both sides have");
      editor.replaceKeepingName(column, Sql.part(String.join(".", path)));
    } else if (part > 0 && !path.equals(old)) {
      editor.writer.replace(column, Sql.part(String.join(".", path)));
    }
  }

  private boolean isInput(Node column) {
    Binding binding = Binding.of(column, scope.script());
    Decline.unless(
        binding.item() == null
            || !editor.dialect.hasLateralAliases()
            || scope.items().stream().noneMatch(item -> item.contains(column)),
        "a name in the select list could be an alias or a column");
    return binding.item() == null && binding.kind() != Binding.Kind.VARIABLE;
  }

  private Identity identity(Node column) {
    return new Identity(scope.owner(column), column.name(namePart(column)));
  }

  private int namePart(Node column) {
    return Math.min(scope.qualifierLength(column), column.path().size() - 1);
  }
}
