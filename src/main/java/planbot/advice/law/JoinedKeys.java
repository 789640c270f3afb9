package planbot.advice.law;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import planbot.sql.Binding;
import planbot.sql.ColumnLineage;
import planbot.sql.Join;
import planbot.sql.Key;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.SourceFilters;
import planbot.sql.Usage;
import planbot.sql.fact.UniqueKeys;

/** Whether several reads of one table meet on that table's own columns. */
final class JoinedKeys {
  private JoinedKeys() {}

  /**
   * Each read that has many rows is joined on a column that all of them are, and none is joined to
   * another's different column, as a child is to its parent.
   */
  static boolean agree(List<Source> reads) {
    List<Source> many = reads.stream().filter(read -> !UniqueKeys.isOneRow(read)).toList();
    return equalities(reads.get(0).scope())
            .filter(equal -> many.stream().anyMatch(read -> read.equals(equal.right().source())))
            .noneMatch(
                equal ->
                    isShifted(equal.left())
                        || isShifted(equal.right())
                        || (many.stream().anyMatch(read -> read.equals(equal.left().source()))
                            && (Collections.disjoint(names(equal.left()), names(equal.right()))
                                || comeFromDifferentColumns(equal))))
        && many.stream()
            .map(JoinedKeys::of)
            .reduce(
                (some, more) -> some.stream().filter(more::contains).collect(Collectors.toSet()))
            .map(shared -> !shared.isEmpty())
            .orElse(true);
  }

  /** False where they play different parts, as a game's home and away teams do. */
  static boolean lookUpOneValue(List<Source> reads) {
    List<List<Set<String>>> all =
        reads.stream()
            .map(
                read ->
                    equalities(read.scope())
                        .filter(equal -> read.equals(equal.right().source()))
                        .map(equal -> names(equal.left()))
                        .toList())
            .toList();
    List<Set<String>> finest =
        all.stream().max(Comparator.comparingInt(List::size)).orElse(List.of());
    return all.stream()
        .flatMap(List::stream)
        .allMatch(
            key ->
                key.isEmpty()
                    || finest.stream().anyMatch(other -> !Collections.disjoint(key, other)));
  }

  /**
   * Whether two reads are joined to pair a key's different rows: by more than equalities, or for
   * one column of both, with no filter that gives each its own kind of row.
   */
  static boolean wantPairs(Join join, Source first, Source second) {
    Set<String> both = new HashSet<>(Usage.of(first).columns().keySet());
    both.retainAll(Usage.of(second).columns().keySet());
    join.equalities().forEach(equal -> both.removeAll(names(equal.right())));
    return join.conditions().stream()
            .anyMatch(
                term ->
                    join.equality(term).isEmpty()
                        && Binding.surelyReads(term, first)
                        && Binding.surelyReads(term, second))
        || (!both.isEmpty()
            && !Reads.isLikelyUnique(join, Join.Side.RIGHT)
            && pinned(first).equals(pinned(second)));
  }

  /** The filters that hold a read's columns to listed values. */
  private static Set<String> pinned(Source read) {
    return SourceFilters.narrowing(read.node(), read.scope()).stream()
        .filter(term -> term.bare().isOperator("=", "IN") && Binding.readsOnly(term, read))
        .map(term -> Reads.shapeAtTable(term, read.scope().script()))
        .collect(Collectors.toSet());
  }

  /** Every name that the read's join keys have on their way up. */
  static Set<String> of(Source read) {
    return equalities(read.scope())
        .flatMap(equal -> Stream.of(equal.left(), equal.right()))
        .filter(key -> key.source() == null || read.equals(key.source()))
        .flatMap(key -> names(key).stream())
        .collect(Collectors.toSet());
  }

  /** Whether a step groups or partitions its rows by one of these columns. */
  static boolean groupsBy(Scope step, Set<String> names) {
    return Stream.concat(
            step.steps().collapses() ? step.steps().groupKeys().stream() : Stream.empty(),
            step.steps().windows().stream().flatMap(window -> window.partitionKeys().stream()))
        .flatMap(key -> key.columns().stream())
        .anyMatch(column -> names.contains(column.name()));
  }

  private static Stream<Join.Equality> equalities(Scope scope) {
    return scope.joins().stream().flatMap(join -> join.equalities().stream());
  }

  /** Two steps may give one name to a row's own id and to its parent's. */
  private static boolean comeFromDifferentColumns(Join.Equality equal) {
    Set<String> left = names(equal.left(), Source::isStored);
    Set<String> right = names(equal.right(), Source::isStored);
    return !left.isEmpty() && !right.isEmpty() && Collections.disjoint(left, right);
  }

  /** The year before is another row's key. */
  private static boolean isShifted(Key key) {
    Node node = key.node();
    return node != null && node.bare().isOperator("+", "-");
  }

  private static Set<String> names(Key key) {
    return names(key, source -> true);
  }

  private static Set<String> names(Key key, Predicate<Source> in) {
    return ColumnLineage.of(key.columns()).columns().stream()
        .filter(column -> in.test(column.source()))
        .map(ColumnLineage.Column::name)
        .collect(Collectors.toSet());
  }
}
