package planbot.advice.law;

import static java.util.Objects.requireNonNullElse;

import java.time.YearMonth;
import java.util.List;
import java.util.stream.Stream;
import planbot.advice.RewriteDraft;
import planbot.advice.rewrite.SargableRange;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.sql.Binding;
import planbot.sql.Comparison;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Value;
import planbot.sql.fact.Bound;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.write.SqlWriter;

/**
 * A month that is picked by its year and its number, so that at least the whole year is read.
 *
 * <pre>
 * EXTRACT(YEAR FROM t) = 2026 AND EXTRACT(MONTH FROM t) = 3   →   t &gt;= '2026-03-01' AND t &lt; '2026-04-01'
 * </pre>
 */
final class MonthFilter implements Law {
  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(
        query,
        scope ->
            picking("MONTH", scope)
                .flatMap(
                    month ->
                        picking("YEAR", scope)
                            .filter(year -> timeOf(year, scope).equals(timeOf(month, scope)))
                            .limit(1)
                            .flatMap(year -> at(year, month, scope))));
  }

  private static Stream<Comparison> picking(String part, Scope scope) {
    return scope.whereTerms().stream()
        .flatMap(
            term ->
                Bounds.comparisons(term)
                    .map(it -> new Comparison(term, it.left(), it.operator(), it.right())))
        .filter(
            test -> {
              Node call = test.left().bare();
              return test.operator().equals("=")
                  && call.word().matches("EXTRACT|DATE_PART")
                  && call.children().size() == 2
                  && call.value().text().replace("'", "").equalsIgnoreCase(part)
                  && call.child(1).isColumn()
                  && Binding.isConstant(test.right(), scope.script());
            });
  }

  private static Object timeOf(Comparison test, Scope scope) {
    return Value.of(test.left().bare().child(1), scope.script()).identity();
  }

  private static Stream<Waste> at(Comparison year, Comparison month, Scope scope) {
    Node column = month.left().bare().child(1);
    Value time = Value.of(column, scope.script());
    return Descent.from(time).stream()
        .filter(way -> way.isOpen() && !Reads.isSmall(way.stored().source()))
        .map(Descent::stored)
        .filter(stored -> requireNonNullElse(Reads.prunesBy(stored), true))
        .filter(stored -> Bounds.written(time, List.of()).stream().noneMatch(Bound::isLow))
        .limit(1)
        .flatMap(
            stored ->
                Waste.of(SargableRange.REMEDY, scope, Cause.PRUNING, "Filter cannot prune")
                    .at(month.node(), year.node())
                    .because(
                        "The filter on {} picks a month by its number, which skips no other month of the year.",
                        Reads.name(stored))
                    .prunes(stored)
                    .inWords(
                        "Compare the bare column {} with the first day of that month and of the next.",
                        Text.name(column.name()))
                    .fix(writer -> write(year, month, column, writer))
                    .weighing(Reads.prunesBy(stored) != null ? 0.92 : 0.72));
  }

  private static RewriteDraft write(
      Comparison year, Comparison month, Node column, SqlWriter writer) {
    Decline.unless(
        year.right().text().matches("[1-8]\\d{3}")
            && month.right().text().matches("0?[1-9]|1[0-2]"),
        "the year or the month is no plain number");
    YearMonth picked =
        YearMonth.of(Integer.parseInt(year.right().text()), Integer.parseInt(month.right().text()));
    writer.replace(year.node(), "{} >= {}", column, "'" + picked.atDay(1) + "'");
    writer.replace(month.node(), "{} < {}", column, "'" + picked.plusMonths(1).atDay(1) + "'");
    return RewriteDraft.same(
            "The engine can then skip the other months, if the table is {} by {}.",
            writer.dialect().storedBy(),
            Text.name(column.name()))
        .saying("Filter on the bare column {}", Text.name(column.name()));
  }
}
