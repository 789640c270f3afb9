package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Spelling;
import planbot.sql.Type;
import planbot.sql.Usage;
import planbot.sql.Value;
import planbot.sql.fact.Bound;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * A filter on the key that a full join has merged, which no engine moves to its sides. The keys of
 * one joined row are equal, so a row that fails the filter on one side is dropped in the end
 * anyway.
 */
final class FilterAfterFullJoin implements Law {
  @Override
  public Stream<Waste> find(Query query) {
    boolean hasOne =
        requireNonNull(query.script()).scopes().stream()
            .flatMap(scope -> scope.joins().stream())
            .anyMatch(FilterAfterFullJoin::isFull);
    return hasOne ? Law.inScopes(query, FilterAfterFullJoin::in) : Stream.empty();
  }

  private static Stream<Waste> in(Scope scope) {
    Map<List<ColumnLineage.Column>, List<Comparison>> byKey = new LinkedHashMap<>();
    for (Comparison test : Reads.constantBounds(scope).toList()) {
      Value top = Value.of(test.left(), scope.script());
      Value merged = Descent.lowestOwn(top);
      List<ColumnLineage.Column> keys = merged == null ? List.of() : keysOf(merged, top);
      if (!keys.isEmpty()) {
        byKey.computeIfAbsent(keys, unused -> new ArrayList<>()).add(test);
      }
    }
    return byKey.entrySet().stream().flatMap(each -> at(each.getKey(), each.getValue()));
  }

  private static boolean isFull(Join join) {
    return join.type().equals("FULL");
  }

  /** The sides' columns behind a name of USING or a COALESCE; empty for any other value. */
  private static List<ColumnLineage.Column> keysOf(Value merged, Value top) {
    ColumnLineage.Column column = merged.column();
    if (column != null) {
      Scope select = Descent.isPrivate(merged, top) ? column.source().select() : null;
      return select != null
              && select.items().size() == 1
              && select.items().get(0).text().equals("*")
              && select.steps().isRowByRow()
              && column.source().isReadAsItIs()
          ? listedIn(select, column.name())
          : List.of();
    }
    Node node = requireNonNull(merged.expression());
    Scope scope = merged.scope();
    if (node.isColumn()) {
      return scope.isUsingColumn(node) ? listedIn(scope, node.name()) : List.of();
    }
    List<ColumnLineage.Column> keys = coalesced(node, scope.script());
    return keys.size() > 1
            && keys.stream().map(ColumnLineage.Column::source).toList().equals(joined(scope))
            && keys.stream().skip(1).allMatch(key -> isTied(key, keys))
        ? keys
        : List.of();
  }

  /** The sources up to the last full join, if each is brought in by one. */
  private static List<Source> joined(Scope scope) {
    List<Source> first =
        scope.sources().stream()
            .limit(1 + scope.joins().stream().filter(it -> isFull(it)).count())
            .toList();
    return first.size() > 1
            && first.stream()
                .skip(1)
                .map(Reads::joinOf)
                .allMatch(join -> join != null && isFull(join) && !join.isInParentheses())
            && scope.joins().stream().noneMatch(join -> join.type().equals("RIGHT"))
        ? first
        : List.of();
  }

  private static List<ColumnLineage.Column> listedIn(Scope scope, String name) {
    List<Source> sides = joined(scope);
    return sides.stream()
            .skip(1)
            .allMatch(side -> requireNonNull(Reads.joinOf(side)).merged().contains(name))
        ? sides.stream().map(side -> new ColumnLineage.Column(side, name)).toList()
        : List.of();
  }

  /** A column alone counts as a COALESCE of one. */
  private static List<ColumnLineage.Column> coalesced(Node value, Script script) {
    Call call = Call.of(value);
    List<Node> parts =
        call != null && call.is("COALESCE", "IFNULL", "NVL") ? call.arguments() : List.of(value);
    List<ColumnLineage.Column> columns =
        parts.stream()
            .flatMap(part -> Stream.ofNullable(Binding.columnOf(part, script)))
            .sorted(Comparator.comparingInt(column -> column.source().node().start()))
            .toList();
    return columns.size() == parts.size() ? columns : List.of();
  }

  /** Whether its join holds it equal to earlier ones of the keys. */
  private static boolean isTied(ColumnLineage.Column key, List<ColumnLineage.Column> keys) {
    Script script = key.source().scope().script();
    for (Join.Equality equal : requireNonNull(Reads.joinOf(key.source())).equalities()) {
      Node left = equal.left().node();
      List<ColumnLineage.Column> earlier =
          left == null ? equal.left().columns() : coalesced(left, script);
      if (key.equals(Value.of(equal.right(), script).column())
          && !earlier.isEmpty()
          && keys.containsAll(earlier)) {
        return true;
      }
    }
    return false;
  }

  private static Stream<Waste> at(List<ColumnLineage.Column> keys, List<Comparison> tests) {
    Comparison start =
        Decline.ifNone(tests.stream().filter(test -> Bounds.limits(test, true)), "it has no start");
    Map<ColumnLineage.Column, ColumnLineage.Column> whole = new LinkedHashMap<>();
    for (ColumnLineage.Column key : keys) {
      Descent.from(Value.of(key)).stream()
          .filter(way -> way.isOpen() && !Reads.isSmall(way.stored().source()))
          .filter(way -> Reads.wouldPrune(way.stored(), Bound.of(start, true)))
          .filter(way -> Bounds.written(Value.of(key), List.of()).stream().noneMatch(Bound::isLow))
          .forEach(way -> whole.putIfAbsent(key, way.stored()));
    }
    Scope scope = keys.get(0).source().scope();
    return whole.entrySet().stream()
        .flatMap(
            side ->
                Waste.of(LateFilter.REMEDY, scope, Cause.PRUNING, "Filter comes too late")
                    .at(start.node())
                    .at(Reads.input(side.getValue().source()))
                    .because(
                        "The filter is on a key that a full join has merged, so it does not reach {}.",
                        Reads.name(side.getValue()))
                    .prunes(side.getValue())
                    .inWords("Filter {} before the full join too.", Reads.name(side.getKey()))
                    .fix(writer -> write(side.getKey(), keys, tests, writer))
                    .weighing(0.8));
  }

  private static RewriteDraft write(
      ColumnLineage.Column key,
      List<ColumnLineage.Column> keys,
      List<Comparison> tests,
      SqlWriter writer) {
    Source side = key.source();
    SelectEditor editor = new SelectEditor(side.scope(), writer);
    Set<Type> types =
        keys.stream().map(each -> Types.of(Value.of(each))).collect(Collectors.toSet());
    // A string is read as the type that it is compared with, and only a day suits them all.
    Decline.unless(
        (types.size() == 1 && !types.contains(Type.UNKNOWN))
            || tests.stream()
                .map(test -> test.right().bare())
                .allMatch(
                    limit -> !limit.isString() || limit.singleQuoted().matches("'[\\d-]{10}'")),
        "the keys are not known to have one type");
    Decline.unless(
        tests.stream()
            .flatMap(test -> test.right().columns().stream())
            .noneMatch(variable -> side.has(variable.name()) == Source.Has.YES),
        "a column there would hide the filter's variable");
    String column = Spelling.of(key.name(), writer.script());
    List<Sql> filters =
        tests.stream()
            .map(test -> Sql.of("{} {} {}", column, test.operator(), test.right()))
            .toList();
    editor.standIn(side, Usage.of(side), "in_range", Sql.select(List.of("*"), side, filters));
    return RewriteDraft.same("Only the rows that can reach the result are then read.")
        .saying("Filter {} before the full join", Reads.name(key));
  }
}
