package planbot.advice.rewrite;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.JoinEditor;
import planbot.advice.probe.ProbeResults;
import planbot.advice.probe.ProbedRows;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.KeyCounts;
import planbot.diagnosis.KeyCounts.Kind;
import planbot.diagnosis.Rewrite;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.diagnosis.Text;
import planbot.locate.Problem;
import planbot.locate.Target;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Source;
import planbot.sql.Type;
import planbot.sql.Usage;
import planbot.sql.Value;
import planbot.sql.fact.Nulls;
import planbot.sql.fact.Types;
import planbot.sql.fact.Variety;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** Keeps rows whose key is NULL, or a placeholder, out of a join that they cannot match. */
public final class FilterNullKey extends JoinEditor {
  public static final Remedy NULLS =
      named("filter-null-key", "Stop NULL keys from piling up", Kind.NULL)
          .about(
              "A NULL key matches nothing, so its rows can be dropped before an inner join, or go around an outer one. Among several joins they are spread by a hash.")
          .gains(FilterNullKey::benefit)
          .fits((problem, writer) -> new FilterNullKey(problem, writer).nulls());

  public static final Remedy SENTINELS =
      named("filter-sentinel-key", "Stop placeholder keys from piling up", Kind.PLACEHOLDER)
          .about(
              "The same for `''`, 0, -1 and `unknown`, where no row of the other side has such a key. After a probe, only the placeholders that it found.")
          .gains(FilterNullKey::sentinelBenefit)
          .fits((problem, writer) -> new FilterNullKey(problem, writer).sentinels());

  /** Nothing is copied for them, so there can be many. */
  private static final int NULL_SALTS = 256;

  private final @Nullable KeyCounts counts;
  private final Side side;
  private boolean spreads;

  private FilterNullKey(Problem problem, SqlWriter writer) {
    super(problem.target(), writer, false);
    counts = ProbeResults.counts(problem);
    side = target.larger();
  }

  /** A join that is found and cannot be filtered gets no words, since salting then has its turn. */
  private static Remedy.Builder named(String id, String title, Kind kind) {
    String key = kind == Kind.NULL ? "a NULL key" : "a placeholder that matches nothing";
    String words =
        "Keep the rows with %s out of the join. After an outer join, add them back with UNION ALL.";
    return Remedy.named(id, title)
        .serves(Strategy.SPREAD)
        .against(Cause.SKEW)
        .at(Site.Kind.JOIN)
        .orInWords(
            it -> it.found() == null && blamesNoValue(it) && blamesNulls(it) == (kind == Kind.NULL),
            words.formatted(key));
  }

  /** Whether this one of the two is the whole fix, and neither a trial nor a dry run refutes it. */
  static boolean suffices(Remedy remedy, Problem problem) {
    try {
      Rewrite rewrite =
          remedy.benefit().apply(problem) == Benefit.DECISIVE
              ? remedy.action().apply(problem).rewrite()
              : null;
      return rewrite != null
          && problem.query().lateEvidence().against(rewrite, problem.query().dialect()) == null;
    } catch (Decline notThisOne) {
      return false;
    }
  }

  private static boolean blamesNulls(Problem problem) {
    return ProbeResults.blames(problem, Kind.NULL);
  }

  /** The placeholders' filter takes the NULLs too. */
  static boolean blamesNoValue(Problem problem) {
    return ProbeResults.blames(problem, Kind.NULL, Kind.PLACEHOLDER);
  }

  private static Benefit sentinelBenefit(Problem problem) {
    KeyCounts counts = ProbeResults.unlessEven(problem);
    Decline.unless(
        counts == null || !counts.hot(Kind.PLACEHOLDER).isEmpty(),
        "the probe found no hot placeholder");
    return blamesNoValue(problem) && !problem.site().broadcast()
        ? Benefit.DECISIVE
        : Benefit.POSSIBLE;
  }

  private static Benefit benefit(Problem problem) {
    Target target = problem.target();
    Decline.unless(
        !problem.site().broadcast(),
        "the large side is not shuffled by its key, so NULLs do not pile up");
    KeyCounts counts = ProbeResults.unlessEven(problem);
    Decline.unless(
        counts == null || !counts.hot(Kind.NULL).isEmpty(),
        "the probe found few NULL keys, or none");
    List<Key> keys = target.input(target.larger()).keys();
    Predicate<Key> never = key -> key.node() != null && Nulls.never(key.node(), target.script());
    Decline.unless(
        counts != null || keys.isEmpty() || !keys.stream().allMatch(never),
        "the key cannot be NULL");
    return blamesNulls(problem) ? Benefit.DECISIVE : Benefit.POSSIBLE;
  }

  private RewriteDraft nulls() {
    List<Key> keys = Key.distinct(target.keys(side));
    Text fate =
        keepOut(keys.stream().map(Sql::notNull).toList(), keys.stream().map(Sql::isNull).toList());
    String known = spreads ? "Spread the rows with a NULL key" : "Keep NULL keys out of the join";
    String perhaps = spreads ? "spread its rows" : "keep it out of the join";
    return RewriteDraft.same(
            "A NULL key never matches, so those rows of {} {}{}.",
            target.label(side),
            fate,
            counts != null ? "" : ", and helps only if the hot key is NULL")
        .saying(counts != null ? known : "If the hot key is NULL, " + perhaps);
  }

  /** Joins the rows that pass all of one list. Returns what becomes of the others, and its cost. */
  private Text keepOut(List<Sql> present, List<Sql> absent) {
    Decline.unless(join.conditions().stream().noneMatch(script::isVolatile), "the key is random");
    if (!join.preserves(side)) {
      present.forEach(this::addCondition);
      return Text.of("can go before they pile onto one worker; it costs nothing");
    }
    Sql unmatched = Sql.join(" OR ", absent);
    Source other = join.only(Side.RIGHT);
    boolean goesAround = other != null && canDoWithout(other);
    Variety by = variety(side, null);
    // A union repeats every other join, and has no type for a column that a later one reads.
    spreads = !goesAround || (scope.joins().size() > 1 && by.exists() && canSpellOut());
    if (!spreads) {
      Consumer<SqlWriter> through = branch -> present.forEach(it -> branch.addFilter(scope, it));
      Consumer<SqlWriter> around = branch -> branch.remove(join);
      unite(List.of(through, around.andThen(branch -> branch.addFilter(scope, unmatched))), other);
      return Text.of(
          "go around the join instead of piling onto one worker; it reads that side twice");
    }
    Decline.unless(
        canSpellOut(),
        "USING hides which side a column comes from; list them, each with its table");
    Sql own = writer.forms().choose(unmatched, spread(by, NULL_SALTS, false), 0);
    Sql others = writer.forms().choose(Sql.isNull(target.keys(side.other()).get(0)), -1, 0);
    writer.addToCondition(join, Sql.of("{} = {}", own, others));
    return Text.of("are spread over the workers by a hash of {}; it copies nothing", label(by));
  }

  /** Whether the join has an ON, or one can take the place of its USING. */
  private boolean canSpellOut() {
    return join.on() != null
        || (!scope.reliesOnMerged(join)
            && join.equalities().stream()
                .allMatch(it -> it.left().isQualified() && it.right().isQualified()));
  }

  /** Whether NULL can be written for each column of a left join, which only later clauses read. */
  private boolean canDoWithout(Source other) {
    List<Node> own = Stream.ofNullable(join.on()).toList();
    Usage inInput = Usage.of(other, scope.laterClauses(), own);
    List<Node> tests = new ArrayList<>(scope.steps().subqueries());
    tests.addAll(scope.whereTerms());
    scope.joins().stream().filter(it -> !it.equals(join)).forEach(it -> tests.addAll(it.onTerms()));
    // WHERE sees the rows after later joins, where a bare name is unique only if they merge it too.
    boolean findsKey =
        target.keys(side).stream().allMatch(Key::isQualified)
            || scope.joins().stream()
                .filter(it -> it.node().contains(join.node()))
                .allMatch(it -> it.merged().containsAll(join.merged()));
    return findsKey
        && join.type().equals("LEFT")
        && !join.isInParentheses()
        && !join.isOptional()
        && Usage.of(other, own).exact()
        && join.merged().containsAll(inInput.columns().keySet())
        && tests.stream().noneMatch(part -> Binding.mayRead(part, other))
        && (scope.stars().isEmpty() || repeatsWhole(other));
  }

  private RewriteDraft sentinels() {
    boolean outer = join.preserves(side);
    Decline.unless(target.keys(side).size() == 1, "the key has several columns");
    // Reading that side twice is worth it only for a placeholder that is known to be hot.
    Decline.unless(!outer || counts != null, "the outer join must keep those rows");
    Key key = target.keys(side).get(0);
    Type type = Types.of(Value.of(key, script));
    Decline.unless(
        !type.isKnown() || type.isNumber() || type == Type.TEXT,
        "a key of that type has no such placeholder");
    List<KeyCounts.Value> found = counts == null ? List.of() : counts.hot(Kind.PLACEHOLDER);
    Stream<String> values =
        found.isEmpty()
            ? Stream.of("", "0", "-1", "unknown")
            : found.stream().map(it -> it.parts().get(0));
    Sql placeholders = Sql.list(values.map(value -> Names.string(value, dialect)).toList());
    Sql text = type == Type.TEXT ? Sql.operand(key) : writer.forms().asText(key);
    Sql isPlaceholder = Sql.of("{} IN ({})", text, placeholders);
    Text fate =
        keepOut(
            List.of(Sql.of("{} NOT IN ({})", text, placeholders)),
            List.of(Sql.isNull(key), isPlaceholder));
    ProbedRows hot = ProbedRows.of(target, target.input(side)).everyRowThatMatters();
    ProbedRows other = ProbedRows.of(target, target.input(side.other())).everyRowThatMatters();
    Sql otherKey = Sql.operand(target.keys(side.other()).get(0));
    Sql matched =
        Sql.of("{} IN (\nSELECT {}\n{})", otherKey, key, hot.from(writer.text(isPlaceholder)));
    RewriteDraft draft =
        RewriteDraft.same(
                found.isEmpty()
                    ? "Placeholder keys (empty, 0, -1, unknown) in {} {}, and helps only if the hot key is one of them."
                    : "Those rows of {} {}.",
                target.label(side),
                fate)
            .provided(
                Text.of("No row of {} has such a key.", target.label(side.other())),
                ProbedRows.probe(
                    "sentinel-matches",
                    Text.of("Rows that a placeholder key matches. It must be 0."),
                    List.of(hot, other),
                    "SELECT COUNT(*) AS matching_rows\n" + other.from(writer.text(matched))));
    Text named = Text.list(found.stream().map(ProbeResults::name).toList(), 3);
    return found.isEmpty()
        ? draft.saying("If the hot key is a placeholder, keep it out of the join")
        : draft.saying(spreads ? "Spread the rows of {}" : "Keep {} out of the join", named);
  }
}
