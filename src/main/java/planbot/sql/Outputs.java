package planbot.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a query returns.
 *
 * @param names in lower case and in order; empty for a column without a name
 * @param complete false when there may be more, as behind the {@code *} of a stored table
 */
public record Outputs(List<String> names, boolean complete) {
  private static final Outputs UNKNOWN = new Outputs(List.of(), false);

  /** Past these, a chain of stars is called unknown, which is always safe. */
  private static final int MOST_HOPS = 50;

  private static final int MOST_COLUMNS = 2_000;

  public static Outputs of(Node query, Script script) {
    return of(query, script, 0);
  }

  /** The SELECTs of a query: one, or each branch of a set operation. */
  public static List<Node> selects(Node query) {
    return query
        .walk(
            node ->
                node.is(Syntax.QUERY) || node.is(Syntax.SUBQUERY) || node.is(Syntax.SET_OPERATION))
        .stream()
        .filter(node -> node.is(Syntax.SELECT))
        .toList();
  }

  /** An item's name. Redshift names a cast after its value, and a call after its function. */
  public static String nameOf(Node item, Dialect dialect) {
    if (item.has(Syntax.ALIAS)) {
      return item.only(Syntax.ALIAS).name();
    }
    Node value = item.value().bare();
    while (dialect == Dialect.REDSHIFT && value.is(Syntax.CAST)) {
      value = value.value().bare();
    }
    if (value.is(Syntax.OPERATOR, ".")) {
      return Names.unquote(value.child(1).text()).toLowerCase(Locale.ROOT);
    }
    if (value.is(Syntax.CALL) && dialect == Dialect.REDSHIFT) {
      return value.word().toLowerCase(Locale.ROOT);
    }
    return value.is(Syntax.COLUMN) ? value.name() : "";
  }

  /** The item with no alias that takes its name from this column or call; null if there is none. */
  public static @Nullable Node itemNamedAfter(Node expression, Script script) {
    boolean computed = script.dialect().namesComputedColumns();
    Node named = expression;
    while (named.parent().is(Syntax.PARENS) || (computed && passesNameOn(named, script))) {
      named = named.parent();
    }
    Node item = named.parent();
    return item.isItem() && item.alias() == null && (expression.isColumn() || computed)
        ? item
        : null;
  }

  /** A cast is named after its value, and a CASE after its ELSE. */
  private static boolean passesNameOn(Node node, Script script) {
    Node parent = node.parent();
    int last = parent.children().size() - 1;
    return parent.isCast()
        || (parent.isOperator("CASE")
            && node.equals(parent.child(last))
            && script
                .text()
                .substring(parent.child(last - 1).end(), node.start())
                .toUpperCase(Locale.ROOT)
                .contains("ELSE"));
  }

  /** The names in a list, in lower case. */
  public static List<String> listed(@Nullable Node names) {
    return names == null
        ? List.of()
        : IntStream.range(0, names.path().size()).mapToObj(names::name).toList();
  }

  public static Outputs of(Scope select) {
    return of(select, 0);
  }

  public static Outputs of(Source source) {
    return of(source, 0);
  }

  static Outputs of(Source source, int hops) {
    TableDefinition table = source.definition();
    Node query = source.definingQuery();
    Outputs own;
    if (table != null && !table.columns().isEmpty()) {
      own =
          source
              .scope()
              .script()
              .outputsByQuery()
              .computeIfAbsent(
                  source.node(),
                  node ->
                      new Outputs(
                          table.columns().stream().map(TableDefinition.Column::name).toList(),
                          true));
    } else if (source.node().has(Syntax.ALIAS) && !source.hasOptions() && source.holdsScalars()) {
      own = new Outputs(List.of(source.node().only(Syntax.ALIAS).name()), true);
    } else {
      own = query == null ? UNKNOWN : of(query, source.scope().script(), hops);
    }
    List<String> renamed = listed(source.renamedColumns());
    return renamed.isEmpty()
        ? own
        : new Outputs(renamed, own.complete && own.names.size() == renamed.size());
  }

  private static Outputs of(Node query, Script script, int hops) {
    Outputs outputs = script.outputsByQuery().get(query);
    if (outputs == null) {
      boolean byName =
          query.children().stream().anyMatch(body -> body.is(Syntax.SET_OPERATION, "BY NAME"));
      outputs =
          hops > MOST_HOPS || byName ? UNKNOWN : of(script.scopeOf(selects(query).get(0)), hops);
      script.outputsByQuery().put(query, outputs);
    }
    return outputs;
  }

  private static Outputs of(Scope scope, int hops) {
    List<String> names = new ArrayList<>();
    boolean complete = !scope.hasModifier("AS");
    for (Node item : scope.items()) {
      if (item.is(Syntax.ITEM)) {
        names.add(nameOf(item, scope.script().dialect()));
        continue;
      }
      List<Source> covered = scope.coveredBy(item);
      List<String> excepted = listed(item.child(Syntax.NAMES));
      complete &= !covered.isEmpty() && (covered.size() == 1 || !scope.mergesColumns());
      for (Source source : covered) {
        Outputs inner = of(source, hops + 1);
        inner.names.stream().filter(name -> !excepted.contains(name)).forEach(names::add);
        complete &= inner.complete;
        if (names.size() > MOST_COLUMNS) {
          return UNKNOWN;
        }
      }
    }
    for (Node modifier : scope.node().children(Syntax.MODIFIER)) {
      names.removeAll(listed(modifier.child(Syntax.NAMES)));
    }
    return new Outputs(names, complete);
  }
}
