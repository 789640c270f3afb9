package planbot.advice.law;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.InputStep;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.WindowCall;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * A total over all rows that a window copies to each of them, which one worker has to do.
 *
 * <pre>
 * SELECT x / SUM(x) OVER () FROM t   →   SELECT x / (SELECT sum_x FROM t_totals) FROM t
 * </pre>
 */
final class GlobalTotal implements Law {
  static final Remedy REMEDY =
      Remedy.named("total-apart", "Compute the total in a step of its own")
          .about(
              "An aggregate with `OVER ()`, on rows that are not grouped down to few, or a rank over all rows that keeps only the first.")
          .serves(Strategy.SPREAD)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, GlobalTotal::in);
  }

  private static Stream<Waste> in(Scope scope) {
    List<WindowCall> totals =
        scope.steps().windows().stream()
            .filter(window -> window.keys().isEmpty() && Reads.copiesATotal(window))
            .toList();
    if (totals.isEmpty() || !Reads.staysLarge(scope) || scope.steps().groups()) {
      return Stream.empty();
    }
    Text name = Text.name(totals.get(0).function().name() + " … OVER ()");
    return Waste.of(REMEDY, scope, Cause.SERIAL, "One worker totals every row")
        .at(totals.stream().map(WindowCall::call).toList())
        .because("{} has no PARTITION BY, so every row goes through one worker.", name)
        .saves(0.7, Site.Kind.WINDOW, Site.Kind.SORT)
        .inWords("Compute that total with an aggregate in a step of its own, and join its one row.")
        .fix(writer -> write(scope, totals, writer))
        .weighing(0.5);
  }

  private static RewriteDraft write(Scope scope, List<WindowCall> totals, SqlWriter writer) {
    SelectEditor editor = new SelectEditor(scope, writer);
    SelectEditor.requireRepeatable(List.of(scope.from(), scope.lastOfInput()), scope.script());
    Decline.unless(
        Stream.concat(Stream.of(scope.lastOfInput()), totals.stream().map(WindowCall::call))
                .flatMap(part -> part.columns().stream())
                .allMatch(column -> scope.aliased(column) == null)
            && totals.stream()
                .allMatch(
                    total ->
                        total.call().subqueries().isEmpty()
                            && !scope.script().isVolatile(total.call())),
        "the total is of an alias, a subquery or a random value");
    String step = writer.fresh(scope.sources().get(0), "totals");
    List<Sql> items = new ArrayList<>();
    for (WindowCall total : totals) {
      List<Node> read = total.call().columns();
      String column =
          writer.fresh(
              total.function().name() + "_" + (read.isEmpty() ? "rows" : read.get(0).name()));
      items.add(Sql.of("{} AS {}", Reads.withoutWindow(total), column));
      editor.replaceKeepingName(total.call(), Sql.of("(SELECT {} FROM {})", column, step));
    }
    Sql read =
        writer.addStep(
            scope, step, Sql.of("SELECT{}\n{}", Sql.items(items), InputStep.input(scope)), null);
    Decline.unless(read.equals(Sql.part(step)), "the statement takes no WITH there");
    return RewriteDraft.same(
        "Every worker then adds up its own rows; it reads the input once more.");
  }
}
