package planbot.advice.rewrite;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.JoinEditor;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.locate.Problem;
import planbot.plan.Site;
import planbot.rule.redshift.Evidence;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.fact.Fallibility;
import planbot.sql.fact.Repeatability;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** Turns a join on {@code a OR b} into one hash join for each alternative. */
public final class SplitOrJoin extends JoinEditor {
  public static final Remedy REMEDY =
      Remedy.named("split-or-join", "Split the OR into one join for each alternative")
          .about(
              "For a join on up to six alternatives, each with an equality, or on `IN` with as many of the other side's values.")
          .serves(Strategy.JOIN_ON_EQUALITY)
          .when(Problem::comparesManyPairs)
          .at(Site.Kind.LOOP_JOIN)
          .gains(Benefit.DECISIVE)
          .orInWords(
              problem ->
                  problem.found() == null
                      && problem.query() instanceof Evidence plan
                      && plan.joinsOnOr(problem.step()),
              "Split the OR into one join for each branch, under UNION ALL. Leave out of each the pairs that an earlier one matched.")
          .fits((problem, writer) -> new SplitOrJoin(problem, writer).draft());

  /** Each alternative reads both sides once more. */
  private static final int MOST_ALTERNATIVES = 6;

  private SplitOrJoin(Problem problem, SqlWriter writer) {
    super(problem.target(), writer, false);
  }

  /** One way to match, as a term that can stand beside others under AND. */
  private record Option(Sql sql, Optional<Join.Equality> key) {}

  /** The condition whose every alternative has an equality between the sides. */
  public static Optional<Node> either(Join join) {
    return join.conditions().stream().filter(term -> options(join, term).size() > 1).findFirst();
  }

  private RewriteDraft draft() {
    Node either =
        Decline.ifNone(
            either(join).stream(),
            "the condition is not an OR with an equality in each alternative");
    List<Option> options = options(join, either);
    Decline.unless(options.size() <= MOST_ALTERNATIVES, "the OR has too many alternatives");
    Decline.unless(
        !join.preserves(Side.RIGHT), "it is a right or full join; write it as a left join");
    // An earlier alternative may be what keeps a later one from the rows that it fails on.
    Decline.unless(
        either.alternatives().stream().skip(1).noneMatch(it -> Fallibility.canFail(it, script)),
        "an alternative can fail on rows that an earlier one takes");
    List<Consumer<SqlWriter>> branches = new ArrayList<>();
    List<Sql> untaken = new ArrayList<>();
    for (Option option : options) {
      List<Sql> terms = Stream.concat(Stream.of(option.sql), untaken.stream()).toList();
      Consumer<SqlWriter> matched = branch -> branch.replaceTerm(either, terms);
      branches.add(
          join.isInner()
              ? matched
              : matched.andThen(it -> it.replace(join.keyword(), "INNER JOIN")));
      // An alternative that is NULL did not take the row either.
      untaken.add(Sql.of("NOT COALESCE({}, FALSE)", option.sql));
    }
    if (!join.isInner()) {
      branches.add(unmatched(either, options));
    }
    unite(branches, null);
    return RewriteDraft.same(
        "Each alternative becomes a hash join instead of comparing every pair of rows; it reads both sides {} times.",
        branches.size());
  }

  /** The left rows that no alternative matches, padded with NULLs. */
  private Consumer<SqlWriter> unmatched(Node either, List<Option> options) {
    Option probed =
        Decline.ifNone(
            options.stream().filter(option -> option.key.orElseThrow().right().isColumn()),
            "no alternative compares a plain column of the right side");
    Node right = join.operand(Side.RIGHT);
    Decline.unless(
        join.onTerms().stream().allMatch(term -> term.subqueries().isEmpty()),
        "the condition has a subquery");
    Decline.unless(
        Repeatability.canCorrelate(right, script),
        "Redshift refuses a correlated subquery over a window");
    return branch -> {
      branch.replace(either, probed.sql);
      branch.addFilter(scope, Sql.isNull(probed.key.orElseThrow().right()));
      for (Option option : options.stream().filter(each -> !each.equals(probed)).toList()) {
        List<?> terms =
            join.conditions().stream().map(it -> it.equals(either) ? option.sql : it).toList();
        branch.addFilter(scope, Sql.of("NOT {}", Sql.exists(right, terms)));
      }
    };
  }

  /** Empty unless each has an equality between the sides. */
  private static List<Option> options(Join join, Node term) {
    List<Option> options = new ArrayList<>();
    for (Comparison in : Comparison.of(term).stream().toList()) {
      in.listed()
          .forEach(
              it ->
                  options.add(new Option(Sql.equal(in.left(), it), join.equality(in.left(), it))));
    }
    for (Node option : options.isEmpty() ? term.alternatives() : List.<Node>of()) {
      Stream<Join.Equality> keys =
          option.conjuncts().stream().flatMap(it -> join.equality(it).stream());
      options.add(new Option(Sql.part(option.bare()), keys.findFirst()));
    }
    return options.stream().allMatch(option -> option.key.isPresent()) ? options : List.of();
  }
}
