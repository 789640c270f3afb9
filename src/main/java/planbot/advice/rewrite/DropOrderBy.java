package planbot.advice.rewrite;

import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.locate.Target;
import planbot.plan.Site;
import planbot.sql.Subquery;
import planbot.sql.fact.Repeatability;
import planbot.sql.write.SqlWriter;

/** Removes a sort that no part of the statement relies on. */
public final class DropOrderBy {
  public static final Remedy REMEDY =
      Remedy.named("drop-order-by", "Drop the ORDER BY")
          .about("For a sort with no `LIMIT` that nothing in the statement relies on.")
          .serves(Strategy.SKIP_NEEDLESS)
          .against(Cause.SPILL, Cause.LARGE_SORT, Cause.HEAVY_COMPUTE, Cause.FAILED)
          .at(Site.Kind.SORT)
          .gains(Benefit.DECISIVE)
          .orInWords(
              problem -> problem.query().script() == null,
              "If that is an ORDER BY whose order nothing needs, drop it. The rows then come in any order.")
          .edits(DropOrderBy::edit);

  private DropOrderBy() {}

  private static RewriteDraft edit(Target target, SqlWriter writer) {
    Subquery sorted = new Subquery(target.script(), target.node().parent());
    Decline.unless(!sorted.isLimited(), "the order decides which rows LIMIT, OFFSET or TOP keeps");
    for (Subquery reader : sorted.downstream()) {
      Decline.unless(!reader.isArray(), "the order is that of an array's elements");
      Decline.unless(
          reader.orderBy() != null || !reader.isLimited(), "an outer LIMIT may rely on this order");
      Decline.unless(
          reader.equals(sorted) || !Repeatability.followsInputOrder(reader),
          "an outer aggregate or window may rely on this order");
    }
    writer.remove(target.node());
    return sorted.isResult()
        ? RewriteDraft.same(
                "Nothing has to sort the whole result. Whoever needs an order can sort as they read, or take the first rows with LIMIT.")
            .changing("The same rows come in no particular order.")
        : RewriteDraft.same(
            "A subquery's order is not kept, so this sort is wasted work; dropping it costs nothing.");
  }
}
