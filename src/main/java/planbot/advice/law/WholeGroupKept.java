package planbot.advice.law;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.rewrite.RowNumberDedup;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.locate.Target;
import planbot.plan.Engine;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Subquery;
import planbot.sql.Value;
import planbot.sql.WindowCall;
import planbot.sql.fact.Needs;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** A whole group that is kept, or sorted several times, to take one row of it. */
final class WholeGroupKept implements Law {
  static final Remedy REMEDY =
      Remedy.named("limit-array-agg", "Keep one element with LIMIT 1")
          .about(
              "An `ARRAY_AGG` of which only the first element is taken, or the last by `ARRAY_REVERSE`.")
          .serves(Strategy.SHRINK_FIRST)
          .on(Engine.BIGQUERY)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Stream.of(
            Law.inScopes(query, scope -> Stream.concat(arrays(scope), lists(scope))),
            Law.at(query, Site.Kind.WINDOW, window -> firstValues(query, window)),
            Law.at(query, Site.Kind.AGGREGATE, aggregate -> wholeRows(query, aggregate)))
        .flatMap(Function.identity());
  }

  private static Stream<Waste> arrays(Scope scope) {
    List<Call> whole =
        scope.steps().aggregates().stream()
            .filter(
                call ->
                    call.is("ARRAY_AGG")
                        && call.limit() == null
                        && (call.firstElement() != null
                            || (reversal(call) != null && !call.sortKeys().isEmpty())))
            .toList();
    if (whole.isEmpty() || !Reads.hasData(scope.sources())) {
      return Stream.empty();
    }
    return Waste.of(REMEDY, scope, Cause.SPILL, "Keeps whole groups for one row")
        .at(whole.stream().map(Call::node).toList())
        .because("ARRAY_AGG holds every row of a group in memory, and only one element is used.")
        .saves(0.7, Site.Kind.AGGREGATE)
        .fix(
            writer -> {
              whole.forEach(call -> limit(call, writer));
              return RewriteDraft.same(
                  "Each worker then keeps one row for each group; ties are still broken arbitrarily.");
            })
        .weighing(0.8);
  }

  /** The same in text: a list that is built whole, and cut at its first separator. */
  private static Stream<Waste> lists(Scope scope) {
    List<Call> whole =
        scope.steps().aggregates().stream()
            .filter(call -> call.is("STRING_AGG", "LISTAGG") && call.limit() == null)
            .filter(call -> takesFirstPart(Call.of(call.node().parent()), call))
            .toList();
    return whole.isEmpty() || !Reads.hasData(scope.sources())
        ? Stream.empty()
        : Waste.of(RowNumberDedup.REMEDY, scope, Cause.SPILL, "Keeps whole groups for one row")
            .at(whole.stream().map(Call::node).toList())
            .because(
                "{} joins every value of a group, and only the first is used.", whole.get(0).name())
            .saves(0.5, Site.Kind.AGGREGATE, Site.Kind.SORT)
            .inWords(
                "Pick each group's first value that is not NULL with {}, in place of the list. A value that holds the separator is then no longer cut.",
                scope.script().dialect().hasRowValues() ? "ARRAY_AGG and LIMIT 1" : "ROW_NUMBER")
            .weighing(0.55);
  }

  private static boolean takesFirstPart(@Nullable Call cut, Call list) {
    return cut != null
        && cut.argument().equals(list.node())
        && (cut.is("SPLIT")
            ? cut.firstElement() != null
            : cut.is("SPLIT_PART")
                && cut.arguments().get(cut.arguments().size() - 1).text().equals("1"));
  }

  private static @Nullable Call reversal(Call call) {
    Call outer = Call.of(call.node().parent());
    return outer != null && outer.is("ARRAY_REVERSE") && outer.firstElement() != null
        ? outer
        : null;
  }

  /** The last in one order is the first in the opposite one, NULLs included. */
  private static void limit(Call call, SqlWriter writer) {
    Call reversal = reversal(call);
    Node node = call.node();
    if (reversal != null) {
      Decline.unless(
          call.sortKeys().stream().allMatch(key -> key.nulls().isEmpty()),
          "the order places NULLs itself");
      writer.replace(node, reversal.node().start(), node.start(), Sql.NONE);
      writer.replace(node, node.end(), reversal.node().end(), Sql.NONE);
      call.sortKeys()
          .forEach(
              key ->
                  writer.replace(
                      node,
                      key.value().end(),
                      key.node().end(),
                      Sql.of(key.isDescending() ? "" : " DESC")));
    }
    Node orderBy = call.orderBy();
    writer.insert(node, orderBy != null ? orderBy.end() : node.end() - 1, " LIMIT 1");
  }

  private static Stream<Waste> firstValues(Query query, Target target) {
    Scope scope = target.scope();
    List<WindowCall> picks = scope.steps().windows();
    Subquery own = scope.query();
    if (!picksFirstRow(scope)
        || !(scope.distinct() != null || (own != null && Needs.ignoresRepeats(own)))
        || !Reads.hasData(scope.sources())) {
      return Stream.empty();
    }
    return Waste.of(
            RowNumberDedup.REMEDY,
            scope,
            Cause.HEAVY_COMPUTE,
            "Copies one row's values to every row")
        .at(picks.stream().map(WindowCall::call).toList())
        .because(
            "{} windows give every row its group's first values, and the repeats are removed afterwards.",
            picks.size())
        .saves(0.5, Site.Kind.WINDOW, Site.Kind.AGGREGATE, Site.Kind.SORT)
        .fixAt(query, target)
        .inWords("Keep each group's first row with one ROW_NUMBER, and take the values from that.")
        .weighing(0.55);
  }

  private static Stream<Waste> wholeRows(Query query, Target target) {
    Scope scope = target.scope();
    List<Node> packed =
        scope.steps().aggregates().stream()
            .filter(
                call ->
                    call.is("ARRAY_AGG")
                        && call.isLimitedToOne()
                        && call.argument().isColumn()
                        && Binding.of(call.argument(), scope.script()).name().isEmpty())
            .map(Call::node)
            .toList();
    return packed.isEmpty() || !Reads.hasData(scope.sources())
        ? Stream.empty()
        : Waste.of(
                RowNumberDedup.REMEDY, scope, Cause.HEAVY_COMPUTE, "Packs whole rows into arrays")
            .at(packed)
            .because(
                "ARRAY_AGG copies each whole row to pick one, which costs more than a ranking when rows are wide.")
            .saves(0.4, Site.Kind.AGGREGATE)
            .fixAt(query, target)
            .inWords("Pick the row with ROW_NUMBER, unless the window then spills or a key is hot.")
            .weighing(0.3);
  }

  static boolean takesFirstRow(WindowCall window) {
    return window.function().is("FIRST_VALUE") && !window.function().has("IGNORE");
  }

  /** Whether several windows take its values from one row, and its other columns are their keys. */
  static boolean picksFirstRow(Scope scope) {
    List<WindowCall> windows = scope.steps().windows();
    return windows.size() > 1
        && windows.stream()
            .allMatch(each -> takesFirstRow(each) && each.isOverSameRowsAs(windows.get(0)))
        && Value.identities(windows.get(0).partitionKeys(), scope.script())
            .containsAll(Value.identities(CopiedTotals.otherColumns(scope), scope.script()));
  }
}
