package planbot.advice.storage;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import planbot.advice.Remedy;
import planbot.advice.storage.RedshiftTables.Alteration;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion;
import planbot.diagnosis.Text;
import planbot.diagnosis.Units;
import planbot.locate.Problem;
import planbot.plan.Engine;
import planbot.plan.Site;
import planbot.plan.redshift.Movement;
import planbot.plan.redshift.PlanNode;
import planbot.rule.redshift.Evidence;
import planbot.rule.redshift.Table;

/** Distributes a join's tables by its key, so that matching rows share a slice. */
public final class AlignDistKeys {
  public static final Remedy REMEDY =
      Remedy.named("distkey", "Distribute the tables by the join key")
          .serves(Strategy.LAY_OUT)
          .about(
              "The same `DISTKEY` on both sides. It counts the query's other joins that the change would make move rows, and declines if they are larger.")
          .on(Engine.REDSHIFT)
          .against(Cause.BROADCAST, Cause.REDISTRIBUTION, Cause.SERIAL)
          .at(Site.Kind.JOIN, Site.Kind.SUBQUERY)
          .when(problem -> !CopyToEveryNode.applies(problem))
          .gains(Suggestion.Benefit.LIKELY)
          .runs(AlignDistKeys::suggest);

  private AlignDistKeys() {}

  private static Suggestion suggest(Problem problem) {
    Evidence evidence = RedshiftTables.evidence(problem);
    PlanNode join = RedshiftTables.node(problem);
    List<Site.Side> sides = problem.site().sides();
    int position = evidence.keyToDistributeBy(join, problem.site());
    Decline.unless(position >= 0, "nothing shows which of the join's keys to distribute by");
    List<Alteration> changes = new ArrayList<>();
    List<Text> others = new ArrayList<>();
    for (int i = 0; i < (problem.is(Cause.SERIAL) ? 1 : 2); i++) {
      Site.Key key = sides.get(i).keys().get(position);
      Table table =
          key.table() == null || key.expression() != null
              ? null
              : evidence.tables().named(key.table());
      String column = key.column();
      boolean stays =
          join.op().movement() == (i == 0 ? Movement.DS_DIST_INNER : Movement.DS_DIST_OUTER);
      if (stays || (table != null && column != null && column.equals(table.distKey()))) {
        continue;
      }
      if (table != null
          && column != null
          && table.isLasting()
          && isReadOnce(evidence, join, table)) {
        changes.add(new Alteration(table, Suggestion.Setting.Property.DIST_KEY, column));
      } else if (table != null && column != null && table.isTemporary()) {
        others.add(
            Text.of("create the temporary table with {}", Text.name("DISTKEY(" + column + ")")));
      } else {
        others.add(
            Text.of(
                key.expression() == null
                    ? "store the other side by its join key too"
                    : "store the other side's computed key as a column, which is then its DISTKEY"));
      }
    }
    Decline.unless(
        !changes.isEmpty(), "no side that moves is a lasting table joined on a bare column");
    return RedshiftTables.altering(
        Text.of(
            "Distribute {}{}.",
            Text.list(
                changes.stream()
                    .map(
                        change ->
                            Text.of("{} by {}", change.table().text(), Text.name(change.value())))
                    .toList(),
                2),
            others.isEmpty()
                ? Text.of(", so that matching rows share a slice")
                : Text.of(", and {}", others.get(0))),
        cost(evidence, join, changes, problem.site()),
        changes);
  }

  private static double rowsMoved(Movement movement, Site site) {
    double outer = requireNonNullElse(site.sides().get(0).rows(), 0L);
    double inner = requireNonNullElse(site.sides().get(1).rows(), 0L);
    return switch (movement) {
      case DS_BCAST_INNER -> inner * Evidence.COPIES;
      case DS_DIST_INNER -> inner;
      case DS_DIST_OUTER -> outer;
      default -> outer + inner;
    };
  }

  /** One table on both sides cannot take two keys. */
  private static boolean isReadOnce(Evidence evidence, PlanNode join, Table table) {
    return evidence.plan().subtree(join).stream()
            .filter(node -> table.equals(evidence.tables().of(node)))
            .count()
        == 1;
  }

  private static Text cost(Evidence evidence, PlanNode join, List<Alteration> changes, Site site) {
    List<Text> sentences = new ArrayList<>(List.of(Text.of("A table has one DISTKEY.")));
    double gained = rowsMoved(join.op().movement(), site);
    for (Alteration change : changes) {
      List<Long> broken = evidence.colocatedJoins(change.table(), change.value(), join);
      Decline.unless(
          broken.stream().mapToDouble(Long::doubleValue).sum() <= gained,
          "the query's other joins on the present key would then move more rows than this one does");
      String now = change.table().distKey();
      if (!broken.isEmpty()) {
        sentences.add(
            Text.of(
                "In this query, {} of {} would start to move rows.",
                Units.plural(broken.size(), "other join"),
                change.table().text()));
      } else if (now != null) {
        sentences.add(
            Text.of(
                "No join in this query uses the present key of {}, {}; other queries may.",
                change.table().text(),
                Text.name(now)));
      }
    }
    if (sentences.size() == 1) {
      sentences.add(
          Text.of(
              "This breaks no join in this query. Check other queries' large joins, and that no one value is common."));
    }
    return Text.join(" ", sentences);
  }
}
