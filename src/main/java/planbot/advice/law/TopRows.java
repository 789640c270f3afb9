package planbot.advice.law;

import java.util.List;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.Usage;
import planbot.sql.WindowCall;
import planbot.sql.fact.FirstRows;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * A row number over all rows, of which only the first few are kept.
 *
 * <pre>
 * FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY v) &lt;= 9   →   FROM (SELECT * FROM t ORDER BY v LIMIT 9) …
 * </pre>
 */
final class TopRows implements Law {
  static final Remedy REMEDY =
      Remedy.named("limit-before-window", "Take the top rows before they are numbered")
          .about(
              "A `ROW_NUMBER` with no `PARTITION BY`, of which a filter or a `LIMIT` in the same order keeps 10,000 or fewer.")
          .serves(Strategy.SHRINK_FIRST)
          .rewritesByLaw();

  private static final long MOST_KEPT = 10_000;

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, TopRows::in);
  }

  private static Stream<Waste> in(Scope scope) {
    List<WindowCall> windows = scope.steps().windows();
    WindowCall window = windows.size() == 1 ? windows.get(0) : null;
    if (window == null
        || !window.function().is("ROW_NUMBER")
        || !window.partitionKeys().isEmpty()
        || window.sortKeys().isEmpty()
        || scope.steps().groups()
        || scope.distinct() != null
        || !Reads.staysLarge(scope)) {
      return Stream.empty();
    }
    Long kept = FirstRows.mostKept(window);
    if (kept == null || kept < 1 || kept > MOST_KEPT) {
      return Stream.empty();
    }
    Text rows = Text.of(kept == 1 ? "row" : kept + " rows");
    return Waste.of(REMEDY, scope, Cause.SERIAL, "One worker numbers every row")
        .at(window.call(), scope.from())
        .because("Every row is sorted on one worker, to keep the first {}.", rows)
        .saves(0.9, Site.Kind.WINDOW, Site.Kind.SORT)
        .inWords("Take the first {} with ORDER BY and LIMIT, before the window.", rows)
        .fix(
            writer ->
                write(window, kept, writer)
                    .saying("Take the first {} with LIMIT, before the window", rows))
        .weighing(0.65);
  }

  private static RewriteDraft write(WindowCall window, long kept, SqlWriter writer) {
    Scope scope = window.scope();
    SelectEditor editor = new SelectEditor(scope, writer);
    Source source = scope.sources().get(0);
    Decline.unless(
        scope.sources().size() == 1
            && !scope.usesAliasIn(scope.lastOfInput())
            && window.keys().stream()
                .allMatch(key -> !key.columns().isEmpty() && !scope.usesAliasIn(key)),
        "its rows come from a join, or are sorted or filtered by an alias");
    Decline.unless(!scope.script().isVolatile(window.call()), "the order is random");
    Usage usage = Usage.of(source, scope.whereTerms());
    List<String> columns = editor.listedColumns(source, usage);
    Sql top =
        Sql.of(
            "{}\n{}\nLIMIT {}",
            Sql.select(columns.isEmpty() ? List.of("*") : columns, source, scope.whereTerms()),
            Sql.window(List.of(), window.sortKeys()),
            kept);
    writer.removeTerms(scope.whereTerms());
    editor.standIn(source, usage, "top", top);
    return RewriteDraft.same(
        "Each worker then keeps only its own top rows; ties are still broken arbitrarily.");
  }
}
