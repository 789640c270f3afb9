package planbot.advice.rewrite;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.JoinEditor;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.locate.Problem;
import planbot.locate.Target;
import planbot.plan.Site;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Script;
import planbot.sql.Value;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** Turns "equal, or both NULL" into equalities that can be hashed. */
public final class NullSafeEquality extends JoinEditor {
  public static final Remedy REMEDY =
      Remedy.named("null-safe-equality", "Write the null-safe test as equalities")
          .about(
              "`a = b OR (a IS NULL AND b IS NULL)`, or on Redshift `IS NOT DISTINCT FROM`, becomes an equality of the values with NULL replaced, and one of whether each is NULL. Where the type is not known, no constant surely suits it, so the NULLs get a join of their own.")
          .serves(Strategy.JOIN_ON_EQUALITY)
          .when(Problem::comparesManyPairs)
          .at(Site.Kind.LOOP_JOIN, Site.Kind.JOIN)
          .when(
              problem ->
                  problem.isAt(Site.Kind.LOOP_JOIN)
                      || (problem.found() != null && fits(problem.target().join())))
          .gains(problem -> problem.isAt(Site.Kind.LOOP_JOIN), Benefit.LIKELY)
          .edits(NullSafeEquality::edit);

  /** Each doubles the number of joins. */
  private static final int MOST_UNTYPED = 2;

  private NullSafeEquality(Target target, SqlWriter writer) {
    super(target, writer, false);
  }

  /**
   * @param kept of the side that an outer join preserves
   * @param filler null unless both sides are known to take the same constant
   */
  private record Pair(Node term, Node kept, Node other, @Nullable String filler) {
    void fill(SqlWriter writer) {
      Sql any = Sql.of(requireNonNull(filler));
      Sql values = Sql.of("COALESCE({}, {}) = COALESCE({}, {})", kept, any, other, any);
      writer.replaceTerm(term, List.of(values, Sql.equal(Sql.isNull(kept), Sql.isNull(other))));
    }
  }

  public static boolean fits(Join join) {
    return !pairs(join).isEmpty();
  }

  private static RewriteDraft edit(Target target, SqlWriter writer) {
    List<Pair> pairs = pairs(target.join());
    Decline.unless(!pairs.isEmpty(), "the condition does not match NULL with NULL");
    List<Pair> untyped = pairs.stream().filter(pair -> pair.filler == null).toList();
    String why = "The join can then hash on the values, in place of comparing every pair of rows.";
    if (untyped.isEmpty()) {
      pairs.forEach(pair -> pair.fill(writer));
      return RewriteDraft.same(
          why + " The constant is arbitrary: the second equality tells it from NULL.");
    }
    try {
      SqlWriter united = writer.sibling();
      int joins = new NullSafeEquality(target, united).joinApart(pairs, untyped);
      Decline.unless(writer.absorb(united), "its edits overlap");
      return RewriteDraft.same(
          why + " Rows with NULL keys are joined apart, so it reads both sides {} times.", joins);
    } catch (Decline cannotUnite) {
      Decline.unless(writer.dialect().hashesNullSafeTests(), cannotUnite.reason());
      String test = "{} IS NOT DISTINCT FROM {}";
      pairs.forEach(
          it -> writer.replace(it.term, test, Sql.operand(it.kept), Sql.operand(it.other)));
      return RewriteDraft.same(why)
          .changing(
              "Only where a key holds NaN, or a struct with a NULL field: it then matches its like.");
    }
  }

  /** Returns how many branches it made. Each bit of a branch's number is one key that is NULL. */
  private int joinApart(List<Pair> pairs, List<Pair> untyped) {
    Decline.unless(
        !join.type().equals("FULL") && untyped.size() <= MOST_UNTYPED,
        "the columns' types are not known");
    List<Consumer<SqlWriter>> branches = new ArrayList<>();
    for (int nulls : IntStream.range(0, 1 << untyped.size()).toArray()) {
      branches.add(
          branch -> pairs.forEach(it -> narrow(it, nulls & (1 << untyped.indexOf(it)), branch)));
    }
    unite(branches, null);
    return branches.size();
  }

  private void narrow(Pair pair, int isNull, SqlWriter branch) {
    if (pair.filler != null) {
      pair.fill(branch);
      return;
    }
    branch.replace(
        pair.term, isNull != 0 ? Sql.isNull(pair.other) : Sql.equal(pair.kept, pair.other));
    if (isNull != 0 || !join.isInner()) {
      branch.addFilter(scope, isNull != 0 ? Sql.isNull(pair.kept) : Sql.notNull(pair.kept));
    }
  }

  private static List<Pair> pairs(Join join) {
    Script script = join.scope().script();
    Side kept = join.type().equals("RIGHT") ? Side.RIGHT : Side.LEFT;
    List<Pair> pairs = new ArrayList<>();
    for (Node term : join.conditions()) {
      List<Node> options = term.alternatives();
      for (Node option : options.size() <= 2 ? options : List.<Node>of()) {
        Comparison test = Comparison.of(option).orElse(null);
        List<Node> rest = options.get(options.size() - 1 - options.indexOf(option)).conjuncts();
        if (test != null
            && join.straddles(test.left(), test.right())
            && isNullSafe(test, rest, script)
            && !script.isVolatile(term)) {
          Node own = join.sideOf(test.left()) == kept ? test.left() : test.right();
          Node other = own.equals(test.left()) ? test.right() : test.left();
          String filler = Types.of(own, script).anyConstant();
          boolean agree = Objects.equals(filler, Types.of(other, script).anyConstant());
          pairs.add(new Pair(term, own, other, agree ? filler : null));
        }
      }
    }
    return pairs;
  }

  /** {@code rest} are the terms of the other alternative, or the test itself if it has none. */
  private static boolean isNullSafe(Comparison test, List<Node> rest, Script script) {
    if (rest.get(0).bare().equals(test.node())) {
      return test.operator().equals("IS NOT DISTINCT FROM")
          && !script.dialect().hashesNullSafeTests();
    }
    return test.operator().equals("=")
        && rest.stream().allMatch(term -> term.bare().isOperator("IS NULL"))
        && Value.identities(rest.stream().map(term -> term.bare().value()).toList(), script)
            .equals(Value.identities(List.of(test.left(), test.right()), script));
  }
}
