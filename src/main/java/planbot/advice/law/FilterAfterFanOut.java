package planbot.advice.law;

import java.util.List;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.plan.Site;
import planbot.rule.sql.TriangularJoin;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.SourceFilters;
import planbot.sql.Usage;
import planbot.sql.write.Sql;

/**
 * A join that keeps few of a table's rows, and comes after one that pairs them with many others.
 *
 * <pre>
 * a JOIN b ON … a.day &lt; b.day JOIN kinds ON kinds.id = a.kind AND kinds.wanted
 *   →   (SELECT * FROM a WHERE kind IN (SELECT id FROM kinds WHERE wanted)) a JOIN b …
 * </pre>
 */
final class FilterAfterFanOut implements Law {
  static final Remedy REMEDY =
      Remedy.named("filter-before-join", "Filter before the join that multiplies")
          .about(
              "An inner join to a filtered table comes after one on an inequality, and the plan shows that most pairs are dropped there. `IN` keeps that table's keys first.")
          .serves(Strategy.SHRINK_FIRST)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Law.atJoins(query, FilterAfterFanOut::at);
  }

  private static Stream<Waste> at(Join join) {
    Scope scope = join.scope();
    Source few = join.only(Side.RIGHT);
    Join.Equality equal = join.equalities().size() == 1 ? join.equalities().get(0) : null;
    Source large = equal == null ? null : equal.left().source();
    if (few == null
        || equal == null
        || large == null
        || !join.isInner()
        || join.isOptional()
        || large.isOptional()
        || !equal.left().isColumn()
        || !equal.right().isColumn()
        || !few.isPlain()
        || scope.joins().stream().noneMatch(earlier -> pairs(earlier, large, join))
        || !Reads.mayBeLarge(List.of(large))
        || SourceFilters.movable(few).isEmpty()) {
      return Stream.empty();
    }
    return Waste.of(REMEDY, scope, Cause.EXPLODING_JOIN, "Filters after it multiplies")
        .at(large.node(), few.node())
        .because(
            "Every row of {} is paired with others, and only then does the join to {} drop those that do not match.",
            Reads.name(large),
            Reads.name(few))
        .saves(0.9, Site.Kind.JOIN)
        .onlyIfDroppedAt(Site.Kind.JOIN)
        .inWords(
            "Keep only the rows of {} that match {} first.", Reads.name(large), Reads.name(few))
        .fix(
            writer -> {
              SelectEditor editor = new SelectEditor(scope, writer);
              SelectEditor.requireRepeatable(List.of(few.node()), scope.script());
              Sql keys = Sql.select(List.of(equal.right()), few, SelectEditor.ownFilters(few));
              Usage usage = Usage.of(large);
              List<String> columns = editor.listedColumns(large, usage);
              editor.standIn(
                  large,
                  usage,
                  "wanted",
                  Sql.select(
                      columns.isEmpty() ? List.of("*") : columns,
                      large,
                      List.of(Sql.of("{} IN {}", equal.left(), Sql.nested(keys)))));
              return RewriteDraft.same("Rows that a later join would drop are then never paired.")
                  .saying(
                      "Keep only the rows of {} that match {} first",
                      Reads.name(large),
                      Reads.name(few));
            })
        .weighing(0.8);
  }

  private static boolean pairs(Join earlier, Source large, Join later) {
    return later.operand(Side.LEFT).contains(earlier.node())
        && earlier.node().contains(large.node())
        && earlier.isInner()
        // A range that is closed at both ends, beside a key, leaves few pairs.
        && !TriangularJoin.orders(earlier).isEmpty()
        && (earlier.equalities().isEmpty() || TriangularJoin.orders(earlier).size() == 1);
  }
}
