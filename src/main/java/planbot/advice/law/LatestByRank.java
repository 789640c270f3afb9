package planbot.advice.law;

import java.util.List;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.Conditions;
import planbot.advice.edit.InputStep;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.SortKey;
import planbot.sql.WindowCall;
import planbot.sql.fact.FirstRows;
import planbot.sql.fact.NameHints;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * A rank over all rows, of which only the first is kept.
 *
 * <pre>
 * QUALIFY RANK() OVER (ORDER BY day DESC) = 1   →   WHERE day = (SELECT MAX(day) FROM t)
 * </pre>
 */
final class LatestByRank implements Law {
  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, LatestByRank::in);
  }

  private static Stream<Waste> in(Scope scope) {
    List<WindowCall> windows = scope.steps().windows();
    WindowCall window = windows.size() == 1 ? windows.get(0) : null;
    if (window == null
        || !window.function().is("RANK", "DENSE_RANK")
        || !window.partitionKeys().isEmpty()
        || window.sortKeys().size() != 1
        || !window.sortKeys().get(0).value().isColumn()
        || scope.steps().groups()
        || !Reads.staysLarge(scope)) {
      return Stream.empty();
    }
    FirstRows first = Decline.ifNull(FirstRows.of(window), "other ranks are kept too");
    SortKey key = window.sortKeys().get(0);
    Text name = Text.name(key.value().name());
    String extreme = key.isDescending() ? "MAX" : "MIN";
    // Only a time is likely to be what the table is stored by.
    Remedy remedy = NameHints.isTime(key.value().name()) ? LateFilter.REMEDY : GlobalTotal.REMEDY;
    return Waste.of(remedy, scope, Cause.SERIAL, "One worker ranks every row")
        .at(window.call(), scope.from())
        .because("Every row is sorted on one worker, to keep those with one value of {}.", name)
        .saves(0.7, Site.Kind.WINDOW, Site.Kind.SORT)
        .inWords(
            "Find the {} of {} first, and filter by it. Rows in which it is NULL are then never kept.",
            extreme,
            name)
        .fix(
            writer ->
                write(first, key.value(), extreme, writer)
                    .saying("Filter by the {} of {} in place of the rank", extreme, name))
        .weighing(0.6);
  }

  private static RewriteDraft write(
      FirstRows first, Node column, String extreme, SqlWriter writer) {
    Node rank = first.window().call();
    Scope scope = first.window().scope();
    SelectEditor editor = new SelectEditor(scope, writer);
    SelectEditor.requireRepeatable(List.of(scope.from(), scope.lastOfInput()), scope.script());
    Decline.unless(
        !scope.hasNamedWindows()
            && scope.aliased(column) == null
            && !scope.usesAliasIn(scope.lastOfInput()),
        "the window has a name, or the SELECT reads its own aliases");
    Sql input = InputStep.input(scope);
    writer.addFilter(
        scope,
        Sql.of(
            "{} = {}",
            column,
            Sql.nested(Sql.of("SELECT " + extreme + "({})\n{}", column, input))));
    boolean inQualify = first.filters().stream().anyMatch(term -> term.contains(rank));
    writer.removeTerms(scope.qualify() == null ? List.of() : first.filters());
    if (!inQualify) {
      editor.replaceKeepingName(rank, writer.forms().asBigint(1));
    }
    return RewriteDraft.same("Nothing is then sorted; it reads that one column once more.")
        .provided(
            Text.of("{} is never NULL.", Text.name(column.name())),
            Conditions.check(
                "no-nulls",
                Text.of("Rows in which it is NULL."),
                Sql.of("SELECT COUNT(*) - COUNT({}) AS faults\n{}", column, input),
                List.of(scope.node()),
                writer));
  }
}
