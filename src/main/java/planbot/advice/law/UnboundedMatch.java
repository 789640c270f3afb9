package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import planbot.advice.rewrite.PruneMergeTarget;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.locate.Target;
import planbot.plan.Site;
import planbot.sql.ColumnLineage;
import planbot.sql.Dml;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.TableDefinition;
import planbot.sql.fact.NameHints;

/** With no plan: a MERGE of recent rows that is matched against all of its target. */
final class UnboundedMatch implements Law {
  @Override
  public Stream<Waste> find(Query query) {
    // A plan shows how much of the target was read, and has a finding of its own for that.
    return query.loads().isEmpty()
        ? Law.each(Dml.in(requireNonNull(query.script())), change -> at(query, change))
        : Stream.empty();
  }

  private static Stream<Waste> at(Query query, Dml change) {
    Scope scope = change.scope();
    Source target = change.target();
    Join join = change.join().orElse(null);
    TableDefinition known = target.definition();
    boolean hasLayout = known != null && known.hasKnownLayout();
    String stored = known == null ? null : known.storage().pruningColumn();
    if (join == null
        || !change.isMerge()
        || join.equalities().isEmpty()
        || Reads.isSmall(target)
        || (hasLayout && (stored == null || NameHints.isTimeOfChange(stored)))
        || join.onTerms().stream().anyMatch(term -> join.equality(term).isEmpty())) {
      return Stream.empty();
    }
    Set<Source> feeding = ColumnLineage.feeding(join.sources(Side.RIGHT));
    ColumnLineage.Column recent =
        TableRead.in(scope.script()).stream()
            .filter(read -> feeding.contains(read.table()))
            .flatMap(read -> read.timeBounds(true))
            .filter(TableRead.TimeBound::moves)
            .map(TableRead.TimeBound::column)
            .findFirst()
            .orElse(null);
    // A row that changed today may be stored under any day.
    if (recent == null
        || change.clauses().stream().anyMatch(Dml.Clause::isForUnmatchedTarget)
        || (!hasLayout && NameHints.isTimeOfChange(recent.name()))) {
      return Stream.empty();
    }
    String column = requireNonNullElse(stored, "");
    return Waste.of(
            PruneMergeTarget.REMEDY, scope, Cause.PRUNING, "Matches all of " + target.label())
        .at(requireNonNull(join.on()), target.node())
        .because(
            "The source keeps to recent rows, but nothing bounds {}, so all of it is read to find their matches.",
            Reads.name(target))
        .prunes(new ColumnLineage.Column(target, column))
        .fixAt(query, new Target(Site.Kind.SCAN, target.node(), scope, List.of()))
        .inWords(
            scope.script().dialect().mergesOnRanges()
                ? "If only recent rows can match, add a range on {} to the match. A row that matched an older one would be stored twice."
                : "If only recent rows can match, use a DELETE and an INSERT, and give the DELETE a range on {}. A row that matched an older one would be stored twice.",
            stored != null
                ? Text.name(stored)
                : Text.of(
                    "the column that the target is {} by", scope.script().dialect().storedBy()))
        .weighing(hasLayout ? 0.75 : 0.55);
  }
}
