package planbot.advice.law;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.Conditions;
import planbot.advice.edit.InputStep;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Call;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.SortKey;
import planbot.sql.Subquery;
import planbot.sql.Value;
import planbot.sql.WindowCall;
import planbot.sql.fact.Needs;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * Windows that copy each group's totals to all its rows, for DISTINCT to remove the copies.
 *
 * <pre>
 * SELECT DISTINCT k, SUM(x) OVER (PARTITION BY k) FROM t   →   SELECT k, SUM(x) FROM t GROUP BY 1
 * </pre>
 */
final class CopiedTotals implements Law {
  static final Remedy REMEDY =
      Remedy.named("window-to-group-by", "Use GROUP BY in place of the windows")
          .about(
              "A `SELECT` whose repeats are removed, and whose windows each give a whole partition's total, or on BigQuery its first or last value. Where it has columns beside their keys, the condition is that those do not vary within a partition.")
          .serves(Strategy.SHRINK_FIRST)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, CopiedTotals::in);
  }

  private static Stream<Waste> in(Scope scope) {
    List<WindowCall> windows = scope.steps().windows();
    Subquery query = scope.query();
    if (windows.isEmpty()
        || scope.steps().groups()
        || scope.qualify() != null
        || !scope.stars().isEmpty()
        || !windows.stream().allMatch(window -> Reads.copiesATotal(window) || copiesAValue(window))
        || WholeGroupKept.picksFirstRow(scope)
        || windows.stream().allMatch(CopiedTotals::standsBesideItsInput)
        || !(scope.distinct() != null || (query != null && Needs.ignoresRepeats(query)))
        || !Reads.staysLarge(scope)) {
      return Stream.empty();
    }
    boolean picks = windows.stream().anyMatch(CopiedTotals::copiesAValue);
    return Waste.of(REMEDY, scope, Cause.HEAVY_COMPUTE, "Copies a group's values to every row")
        .at(windows.stream().map(WindowCall::call).toList())
        .at(Stream.ofNullable(scope.distinct()).toList())
        .because(
            "Every row of {} is sorted and given its group's {}, and the copies are removed afterwards.",
            Reads.name(scope),
            picks ? "first or last values" : "totals")
        .saves(0.7, Site.Kind.WINDOW, Site.Kind.SORT, Site.Kind.AGGREGATE)
        .inWords(
            picks
                ? "Take those values with one row for each group: by an aggregate with a GROUP BY, or by one ROW_NUMBER. Mind any IGNORE NULLS."
                : "GROUP BY the other columns first, and run any coarser window over those groups.")
        .fix(writer -> write(scope, writer))
        // A total beside each row's own columns is what a window is for.
        .weighing(scope.distinct() != null || picks ? 0.6 : 0);
  }

  /** Then each row is to be set against its group, and the rows are meant to stay. */
  private static boolean standsBesideItsInput(WindowCall window) {
    Script script = window.scope().script();
    return !Collections.disjoint(
        Value.identities(otherColumns(window.scope()), script),
        Value.identities(window.function().arguments(), script));
  }

  private static boolean copiesAValue(WindowCall window) {
    return window.function().is("FIRST_VALUE", "LAST_VALUE")
        && !window.sortKeys().isEmpty()
        && (window.seesWholePartition()
            || (WholeGroupKept.takesFirstRow(window) && window.seesFirstRow()));
  }

  /** The last in one order is the first in the opposite one, NULLs included. */
  private static Sql aggregate(WindowCall window) {
    Call call = window.function();
    if (!copiesAValue(window)) {
      return Reads.withoutWindow(window);
    }
    Script script = window.scope().script();
    Decline.unless(
        script.dialect().hasRowValues()
            && Types.of(call.argument(), script).canGroup()
            && window.sortKeys().stream().allMatch(key -> key.nulls().isEmpty()),
        "no aggregate picks that value");
    return Sql.of(
        "ARRAY_AGG({}{} ORDER BY {} LIMIT 1)[SAFE_OFFSET(0)]",
        call.argument(),
        Sql.of(call.has("IGNORE") ? " IGNORE NULLS" : ""),
        Sql.list(
            window.sortKeys().stream()
                .map(
                    key ->
                        Sql.of(
                            key.isDescending() == call.is("FIRST_VALUE") ? "{} DESC" : "{}",
                            key.value()))
                .toList()));
  }

  private static RewriteDraft write(Scope scope, SqlWriter writer) {
    Script script = scope.script();
    SelectEditor unused = new SelectEditor(scope, writer);
    List<WindowCall> windows = scope.steps().windows();
    List<Node> keys = otherColumns(scope);
    Set<Object> partition = Value.identities(windows.get(0).partitionKeys(), script);
    Decline.unless(
        !partition.isEmpty()
            && Value.identities(keys, script).containsAll(partition)
            && windows.stream()
                .allMatch(each -> Value.identities(each.partitionKeys(), script).equals(partition)),
        "the windows are not all partitioned alike, by some of the other columns");
    // Repeats are removed later, so that step keeps no order.
    Node order = scope.distinct() == null ? scope.orderBy() : null;
    List<Node> accounted = new ArrayList<>(keys);

    windows.forEach(window -> accounted.add(window.call()));

    Decline.unless(
        Objects.equals(order, scope.orderBy())
            && scope.steps().subqueries().isEmpty()
            && !script.isVolatile(scope.node())
            && scope.items().stream()
                .flatMap(item -> item.columns().stream())
                .allMatch(column -> accounted.stream().anyMatch(part -> part.contains(column))),
        "the SELECT does more than give each group's values");
    Stream.of(scope.distinct(), order).filter(Objects::nonNull).forEach(writer::remove);
    windows.forEach(window -> writer.replace(window.call(), aggregate(window)));
    if (scope.hasNamedWindows()) {
      writer.remove(scope.node(), scope.lastOfInput().end(), scope.node().end());
    }
    writer.addClause(
        scope,
        "GROUP BY {}",
        Sql.list(keys.stream().map(key -> scope.items().indexOf(key.parent()) + 1).toList()));
    RewriteDraft draft =
        RewriteDraft.same("Each worker then reduces its own rows, and nothing is sorted.");
    return partition.containsAll(Value.identities(keys, script))
        ? draft
        : ifConstant(draft, scope, partition, writer);
  }

  static List<Node> otherColumns(Scope scope) {
    return scope.steps().groupKeys().stream().filter(key -> !key.columns().isEmpty()).toList();
  }

  /** Finer groups are the same groups, if nothing splits a partition. */
  private static RewriteDraft ifConstant(
      RewriteDraft draft, Scope scope, Set<Object> partition, SqlWriter writer) {
    List<Sql> items = new ArrayList<>();
    List<String> names = new ArrayList<>();
    List<Text> others = new ArrayList<>();
    Set<Object> sortedBy =
        Value.identities(
            scope.steps().windows().stream()
                .flatMap(window -> window.sortKeys().stream())
                .map(SortKey::value)
                .toList(),
            scope.script());
    for (Node key : otherColumns(scope)) {
      String name = "key_" + items.size();
      items.add(Sql.of("{} AS {}", key, name));
      if (partition.contains(Value.of(key, scope.script()).identity())) {
        names.add(name);
      } else {
        Decline.unless(
            !sortedBy.contains(Value.of(key, scope.script()).identity()),
            "it returns the column that tells a partition's rows apart");
        others.add(Text.name(Outputs.nameOf(key.parent(), writer.dialect())));
      }
    }
    Decline.unless(
        others.size() < Reads.MANY_KEYS,
        "so many other columns are unlikely to follow the partition");
    Sql combinations = Sql.of("SELECT DISTINCT{}\n{}", Sql.items(items), InputStep.input(scope));
    return draft.provided(
        Text.of("Each partition has only one value of {}.", Text.list(others, 3)),
        Conditions.check(
            "one-value",
            Text.of("Partitions that have several."),
            Conditions.repeatedKeys(
                names, Sql.of("{} AS combinations", Sql.nested(combinations)), List.of()),
            List.of(scope.node()),
            writer));
  }
}
