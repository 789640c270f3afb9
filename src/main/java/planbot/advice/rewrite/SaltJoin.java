package planbot.advice.rewrite;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.JoinEditor;
import planbot.advice.probe.ProbeResults;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.KeyCounts;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.diagnosis.Text;
import planbot.locate.Problem;
import planbot.plan.Site;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.Usage;
import planbot.sql.fact.Variety;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * Spreads a hot key over many workers: each row of the large side gets one salt, and the small side
 * is copied once for each salt. The salt is a hash of columns that the query already reads, so it
 * is the same however often the engine computes it, and no more bytes are billed.
 */
public final class SaltJoin extends JoinEditor {
  public static final Remedy REMEDY =
      Remedy.named("salt-join", "Salt the join")
          .about(
              "Spreads each key of the large side over up to 32 workers, and copies the small side as many times. After a probe it spreads and copies only the hot values, 16 to 64 ways by their share.")
          .serves(Strategy.SPREAD)
          .against(Cause.SKEW)
          .at(Site.Kind.JOIN)
          .gains(SaltJoin::benefit)
          .orInWords(
              problem ->
                  ProbeResults.blames(problem, KeyCounts.Kind.values()) && !isSecondBest(problem),
              "Join the rows that have a hot value apart from the rest, and put the two together afterwards.")
          .fits((problem, writer) -> new SaltJoin(problem, writer).draft(HotValues.of(problem)));

  /** Salts collide in a few partitions, so 16 would fall short of an eightfold cut. */
  private static final int MOST_SALTS = 32;

  private static final int FEWEST_SALTS = 4;

  private final Side hot;

  private SaltJoin(Problem problem, SqlWriter writer) {
    super(problem.target(), writer, false);
    hot = target.larger();
  }

  private static Benefit benefit(Problem problem) {
    Decline.unless(!problem.site().broadcast(), "the small side is already copied to every worker");
    KeyCounts counts = ProbeResults.unlessEven(problem);
    if (counts == null) {
      return Benefit.POSSIBLE;
    }
    Decline.unless(
        counts.hot().size() > 1 || !FilterNullKey.suffices(FilterNullKey.NULLS, problem),
        "keeping NULL keys out of the join is enough");
    // It is then for the lesser values, or for a placeholder that has a row on the other side.
    return isSecondBest(problem) ? Benefit.LIKELY : Benefit.DECISIVE;
  }

  private static boolean isSecondBest(Problem problem) {
    return problem.found() == null
        ? FilterNullKey.blamesNoValue(problem)
        : FilterNullKey.suffices(FilterNullKey.NULLS, problem)
            || FilterNullKey.suffices(FilterNullKey.SENTINELS, problem);
  }

  private RewriteDraft draft(@Nullable HotValues only) {
    List<Key> keys = target.keys(hot);
    List<Key> copiedKeys = target.keys(hot.other());
    Decline.unless(
        !join.preserves(hot.other()),
        "the outer join keeps the smaller side's unmatched rows, and each copy would add one");
    Decline.unless(
        join.sources(Side.RIGHT).stream().noneMatch(Source::isLateral),
        "one side is an array of the other");
    Decline.unless(
        script.withInputs(List.of(join.node())).stream().noneMatch(script::isVolatile),
        "an input has a random value");
    int salts = only != null ? only.salts() : salts();
    Node using = join.using();
    Source large = target.keySource(target.input(hot));
    Source carrier = using == null ? null : carrier();
    Source small = target.keySource(target.input(hot.other()));
    Decline.unless(
        only == null || (small != null && (carrier == null || carrier.equals(large))),
        "a side's key comes from several tables");
    small = requireNonNullElse(small, join.sources(hot.other()).get(0));
    Variety variety = variety(hot, carrier);
    Sql hash = spread(variety, salts, carrier != null);
    hash = only == null ? hash : writer.forms().choose(only.spread(keys), hash, 0);
    // Unless the small side's columns are listed, the name stands beside some that are not known.
    boolean listed = using == null && Usage.of(small).exact();
    String salt = writer.freshBeside(listed ? List.of() : scope.sources(), "salt");
    String numbers = writer.fresh("salts");
    Sql test = only == null ? null : only.copied(copiedKeys, keys);
    Sql copies = writer.forms().joinSalts(salts, test, salt, numbers, scope, writer);
    // Tied to the copied side, so that a planner cannot join on the key first and salt afterwards.
    Sql tied = writer.forms().tiedTo(copiedKeys.get(0), writer.forms().numberIn(salt, numbers));
    Sql copiedSalt = widen(hot.other(), small, "salted", copies, Map.of(salt, tied)).get(0);
    hideFromStars(List.of(salt));
    if (using == null || carrier == null) {
      addCondition(Sql.of("{} = {}", copiedSalt, hash));
    } else {
      carry(carrier, hash, salt);
      writer.insert(using, using.end() - 1, ", {}", salt);
    }
    Text by = label(variety);
    Text spread = target.label(hot);
    Text copied = target.label(hot.other());
    if (only == null) {
      String why =
          "Spreads each key of {} over up to {} workers by a hash of {}, at the cost of {} copies of {}.";
      return RewriteDraft.same(why, spread, salts, by, salts, copied);
    }
    int count = only.values().size();
    String what = count == 1 ? "the hot value" : "the " + count + " hot values";
    String why =
        "Spreads {} in {} over {} workers by a hash of {}, and copies only the matching rows of {}.";
    return RewriteDraft.same(why, what, spread, salts, by, copied)
        .saying("Salt only {}, {} ways", what, salts);
  }

  /** The copies may come to twice the large side, and no more. */
  private int salts() {
    Long rows = target.input(hot).rows();
    Long copied = target.input(hot.other()).rows();
    double most = rows == null || copied == null || copied == 0 ? MOST_SALTS : 2.0 * rows / copied;
    Decline.unless(most >= FEWEST_SALTS, "the sides are too close in size to copy one of them");
    return Integer.highestOneBit((int) Math.min(MOST_SALTS, most));
  }

  /** USING takes only columns, so a table of the large side that no join pads carries the salt. */
  private Source carrier() {
    return Decline.ifNone(
        join.sources(hot).stream().filter(it -> !Join.isOptional(it.node(), join.operand(hot))),
        "the large side is a full join");
  }

  private void carry(Source source, Sql hash, String salt) {
    Decline.unless(
        !Usage.of(source, scope.stars()).wholeRow(),
        "the query reads the large side's whole row, which would show the salt");
    scope.stars().stream()
        .filter(star -> !Scope.isBareStar(star) && scope.coveredBy(star).contains(source))
        .forEach(star -> except(star, List.of(salt)));
    Sql salted = Sql.select(List.of("*", Sql.as(hash, salt)), aliased(source));
    standIn(source, Usage.of(source), "salted", salted);
  }
}
