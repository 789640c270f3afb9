package planbot.sql.fact;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import planbot.sql.Comparison;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.SortKey;
import planbot.sql.Source;
import planbot.sql.SourceFilters;
import planbot.sql.Subquery;
import planbot.sql.Usage;
import planbot.sql.Value;
import planbot.sql.WindowCall;

/**
 * A ranking of which only the first row of each partition is kept.
 *
 * @param filters the terms that keep it: in QUALIFY, or one for each reader
 */
public record FirstRows(WindowCall window, List<Node> filters) {
  /** Null where other rows are kept too. */
  public static @Nullable FirstRows of(WindowCall window) {
    List<Comparison> limits =
        limits(window, test -> UniqueKeys.keepsFirst(test.node(), any -> true));
    return limits.isEmpty()
        ? null
        : new FirstRows(window, limits.stream().map(Comparison::node).toList());
  }

  /** How many of a ranking's first rows a filter or a LIMIT keeps; null if it may be any. */
  public static @Nullable Long mostKept(WindowCall window) {
    Scope scope = window.scope();
    Subquery query = scope.query();
    Node limit = query == null ? null : query.limit();
    if (query != null && limit != null && scope.qualify() == null) {
      List<SortKey> order = query.sortKeys();
      boolean inItsOrder =
          window.isSortedAs(order)
              || (order.size() == 1
                  && !order.get(0).isDescending()
                  && window.call().equals(scope.resolve(order.get(0).value())));
      return inItsOrder && limit.text().matches("(?i)LIMIT\\s+\\d{1,9}")
          ? Long.valueOf(limit.value().text())
          : null;
    }
    return limits(
            window,
            test -> test.operator().matches("<=?|=") && test.right().text().matches("\\d{1,9}"))
        .stream()
        .map(test -> Long.parseLong(test.right().text()) - (test.operator().equals("<") ? 1 : 0))
        .max(Long::compare)
        .orElse(null);
  }

  /** The tests of the number that every row must pass; empty if some reader has none. */
  private static List<Comparison> limits(WindowCall window, Predicate<Comparison> fits) {
    Scope scope = window.scope();
    Script script = scope.script();
    Predicate<Value> isRank = value -> window.call().equals(value.expression());
    Node qualify = scope.qualify();
    if (qualify != null) {
      return keeping(qualify.value().conjuncts(), isRank, fits, script);
    }
    List<Comparison> filters = new ArrayList<>();
    for (Source reader : scope.isLimited() ? List.<Source>of() : scope.readers()) {
      List<Comparison> own =
          keeping(
              SourceFilters.movable(reader),
              value -> value.inputs().stream().anyMatch(isRank),
              fits,
              script);
      if (own.isEmpty() || !reader.scope().sources().contains(reader)) {
        return List.of();
      }
      filters.addAll(own);
    }
    return filters;
  }

  /** Whether the readers use the number for their filters alone, and are all in the same text. */
  public boolean isNumberUnused() {
    Scope scope = window.scope();
    Node item = window.call().parent();
    String name = Outputs.nameOf(item, scope.script().dialect());
    return scope.items().size() > 1
        && scope.orderBy() == null
        && scope.readers().stream()
            .allMatch(
                reader -> {
                  Usage usage = Usage.of(reader, filters);
                  return reader.scope().script().equals(scope.script())
                      && reader.renamedColumns() == null
                      && !usage.wholeRow()
                      && !usage.columns().containsKey(name)
                      && !usage.unplaced().contains(name);
                });
  }

  private static List<Comparison> keeping(
      List<Node> terms, Predicate<Value> isRank, Predicate<Comparison> fits, Script script) {
    return terms.stream()
        .flatMap(
            term ->
                Comparison.of(term).stream()
                    .map(test -> new Comparison(term, test.left(), test.operator(), test.right())))
        .flatMap(test -> test.bothWays().stream())
        .filter(test -> isRank.test(Value.of(test.left(), script)) && fits.test(test))
        .toList();
  }
}
