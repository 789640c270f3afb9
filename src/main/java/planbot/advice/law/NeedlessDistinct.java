package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.Conditions;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Probe;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.ColumnLineage;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.SelectSteps;
import planbot.sql.SetOperation;
import planbot.sql.Source;
import planbot.sql.Subquery;
import planbot.sql.fact.Certainty;
import planbot.sql.fact.Needs;
import planbot.sql.fact.UniqueKeys;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** Removing repeats from rows that have none, or whose repeats would not matter. */
final class NeedlessDistinct implements Law {
  static final Remedy UNION =
      Remedy.named("union-all", "Use UNION ALL")
          .about(
              "The results are the same where the branches differ in a constant and each has no repeats, or where a later step ignores repeats. Otherwise that is the condition.")
          .serves(Strategy.SKIP_NEEDLESS)
          .rewritesByLaw();
  static final Remedy DISTINCT =
      Remedy.named("drop-distinct", "Drop the DISTINCT")
          .about(
              "The results are the same where a `GROUP BY` or a ranking has already made the rows distinct, or the next step's aggregates ignore repeats. For a table's `*`, or other rows of 12 columns or more, that is the condition, as it is for a `GROUP BY` of as many with no aggregate.")
          .serves(Strategy.SKIP_NEEDLESS)
          .rewritesByLaw();

  private static final int MANY_COLUMNS = 12;

  @Override
  public Stream<Waste> find(Query query) {
    return Stream.concat(
        Law.each(Subquery.in(requireNonNull(query.script())), NeedlessDistinct::union),
        Law.inScopes(query, scope -> Stream.concat(distinct(scope, query), regrouped(scope))));
  }

  private static Stream<Waste> union(Subquery query) {
    SetOperation union = query.setOperation();
    List<Scope> branches = union == null || !union.isUnion() ? List.of() : union.plainBranches();
    if (union == null
        || union.isUnionAll()
        || branches.stream().allMatch(branch -> branch.steps().groups() && branch.groupBy() == null)
        || !Reads.hasData(branches.stream().flatMap(branch -> branch.sources().stream()).toList())
        || (branches.get(0).outer() != null && query.isCorrelated())) {
      return Stream.empty();
    }
    boolean disjoint = differInAConstant(branches);
    boolean same =
        Needs.ignoresRepeats(query)
            || (disjoint
                && branches.stream()
                    .allMatch(
                        branch ->
                            branch.distinct() != null
                                || UniqueKeys.ofResult(branch) == Certainty.KNOWN));
    // A union of one or two columns is a list of keys, whose repeats are meant to go.
    boolean listsKeys = branches.get(0).items().size() < 3 && branches.get(0).stars().isEmpty();
    if (!same && !disjoint && (listsKeys || reachOneTableTwoWays(branches))) {
      return Stream.empty();
    }
    List<SetOperation.Operator> operators =
        union.operators().stream().filter(SetOperation.Operator::isDistinctUnion).toList();
    return Waste.of(UNION, branches.get(0), Cause.HEAVY_COMPUTE, "UNION compares every row")
        .at(operators.stream().map(operator -> union.nodeOf(operator)).toList())
        .because(
            disjoint
                ? "The branches differ in a constant, so they share no row, yet UNION compares them all."
                : same
                    ? "A later step ignores repeats, so UNION need not remove them."
                    : "UNION compares all the rows of {} branches to remove repeats.",
            same || disjoint ? new Object[0] : new Object[] {branches.size()})
        .of(branches.stream().flatMap(branch -> branch.sources().stream()).toList())
        .saves(0.7, Site.Kind.AGGREGATE, Site.Kind.SORT)
        .fix(
            writer -> {
              SqlWriter all = writer.sibling();
              operators.forEach(operator -> all.replace(union.nodeOf(operator), "UNION ALL"));
              RewriteDraft draft = RewriteDraft.same("The rows then pass straight through.");
              Supplier<Probe> check = absorb(union.node(), all, writer);
              return same
                  ? draft
                  : draft
                      .saying("If no row comes twice, use UNION ALL")
                      .provided(
                          Text.of(
                              disjoint
                                  ? "No branch gives a row twice."
                                  : "No row comes twice, from one branch or from two."),
                          check.get());
            })
        .weighing(same ? 0.6 : disjoint ? 0.5 : Math.min(0.45, 0.25 + 0.03 * branches.size()));
  }

  /** Rows that either of two joins finds are often found by both. */
  private static boolean reachOneTableTwoWays(List<Scope> branches) {
    List<Object> tables =
        branches.stream()
            .filter(branch -> branch.sources().size() > 1)
            .filter(branch -> branch.items().stream().allMatch(item -> item.value().isColumn()))
            .flatMap(branch -> branch.sources().stream().map(Source::relation).distinct())
            .toList();
    return Set.copyOf(tables).size() < tables.size();
  }

  private static boolean differInAConstant(List<Scope> branches) {
    return branches.stream()
            .allMatch(
                branch ->
                    branch.stars().isEmpty()
                        && branch.items().size() == branches.get(0).items().size())
        && IntStream.range(0, branches.get(0).items().size())
            .anyMatch(
                position -> {
                  List<Node> values =
                      branches.stream()
                          .map(branch -> branch.items().get(position).value().bare())
                          .toList();
                  return values.stream()
                          .allMatch(
                              value ->
                                  value
                                      .singleQuoted()
                                      .matches("'[A-Za-z_][\\w -]*\\w'|'[A-Za-z]'|[1-9]\\d*|0"))
                      && values.stream()
                              .map(value -> value.singleQuoted().toLowerCase(Locale.ROOT))
                              .distinct()
                              .count()
                          == values.size();
                });
  }

  private static Stream<Waste> regrouped(Scope scope) {
    Node groupBy = scope.groupBy();
    return groupBy == null
            || scope.steps().hasSubtotals()
            || !Reads.hasData(scope.sources())
            || scope.sources().size() > 1
            || UniqueKeys.ofInput(scope, scope.steps().groupKeys()) != Certainty.KNOWN
        ? Stream.empty()
        : Waste.of(DISTINCT, scope, Cause.HEAVY_COMPUTE, "Groups rows that are grouped already")
            .at(groupBy)
            .because(
                "{} has one row for each of those keys, so every group of {} is one row.",
                Reads.name(scope.sources().get(0)),
                Reads.name(scope))
            .saves(0.4, Site.Kind.AGGREGATE)
            .inWords(
                "Drop the GROUP BY in {}, and use the columns in place of their aggregates.",
                Reads.name(scope))
            .weighing(0.42);
  }

  private static Stream<Waste> distinct(Scope scope, Query query) {
    Node distinct = onlyRemovesRepeats(scope) ? scope.groupBy() : scope.distinct();
    if (distinct == null
        || (scope.steps().groups() && scope.groupBy() == null)
        || scope.sources().stream().anyMatch(Source::isLateral)
        || !Reads.hasData(scope.sources())) {
      return Stream.empty();
    }
    boolean isGroupBy = distinct.equals(scope.groupBy());
    boolean isRedone = !isGroupBy && isRedone(scope);
    boolean same = isRedone || (!isGroupBy && UniqueKeys.ofResult(scope) == Certainty.KNOWN);
    String words = isGroupBy ? "GROUP BY" : "DISTINCT";
    // A few columns are a list of values, and a window's copies are meant to go.
    if (!same
        && (!isWide(scope) || holdsCopies(scope) || scope.outer() != null || scope.isLimited())) {
      return Stream.empty();
    }
    boolean joins =
        ColumnLineage.feeding(scope.sources()).stream()
            .anyMatch(source -> source.scope().sources().size() > 1);
    // Whoever asks for one table's distinct rows expects repeats, so only a run can make a case.
    if (!same && !joins && !isGroupBy && !Reads.hasRun(query)) {
      return Stream.empty();
    }
    return Waste.of(
            DISTINCT,
            scope,
            Cause.HEAVY_COMPUTE,
            words + (isRedone ? " twice over" : same ? " over distinct rows" : " over wide rows"))
        .at(distinct)
        .because(
            isRedone
                ? "The next step removes the repeats of {} anyway, so its rows are grouped twice."
                : same
                    ? "The rows of {} are already distinct, and DISTINCT compares them all again."
                    : words + " in {} moves and compares every column of its wide rows.",
            Reads.name(scope))
        .saves(0.4, Site.Kind.AGGREGATE)
        .fix(
            writer -> {
              SqlWriter all = writer.sibling();
              all.remove(distinct);
              RewriteDraft draft =
                  RewriteDraft.same("The rows are then not grouped to remove repeats.");
              Supplier<Probe> check = absorb(scope.node(), all, writer);
              return same
                  ? draft
                  : draft
                      .saying("If no row comes twice, drop the {}", words)
                      .provided(
                          Text.of(
                              "No row comes twice."
                                  + (joins ? " If a join repeats rows, mend that join." : "")),
                          check.get());
            })
        .weighing(same && !isRedone ? 0.4 : 0.33);
  }

  /** Whether its rows go straight into one grouping that ignores repeats, with no join between. */
  private static boolean isRedone(Scope scope) {
    List<Source> readers = scope.readers();
    return readers.size() == 1
        && !scope.isLimited()
        && !requireNonNull(scope.query()).isShared()
        && readers.get(0).scope().script().equals(scope.script())
        && readers.get(0).scope().sources().equals(readers)
        && readers.get(0).scope().steps().ignoresDuplicates()
        // A later DISTINCT may be dropped by the same fix, for the sake of this one.
        && !readers.get(0).scope().steps().aggregates().isEmpty()
        && Reads.staysLarge(scope);
  }

  /** Whether it, or a step that feeds it, copies a window's value to each row of a group. */
  private static boolean holdsCopies(Scope scope) {
    return ColumnLineage.feeding(scope.sources()).stream()
        .flatMap(source -> source.scope().steps().windows().stream())
        .anyMatch(window -> window.scope().equals(scope) || !window.ranks());
  }

  /** A GROUP BY of every column is another way to write DISTINCT. */
  private static boolean onlyRemovesRepeats(Scope scope) {
    SelectSteps steps = scope.steps();
    return scope.groupBy() != null
        && scope.distinct() == null
        && scope.having() == null
        && steps.aggregates().isEmpty()
        && !steps.hasSubtotals()
        && !steps.callsUserFunctions();
  }

  private static boolean isWide(Scope scope) {
    Outputs outputs = Outputs.of(scope);
    return !outputs.complete() || outputs.names().size() >= MANY_COLUMNS;
  }

  /** Takes over the edits, and gives a query that counts the rows which they let through. */
  private static Supplier<Probe> absorb(Node query, SqlWriter edited, SqlWriter writer) {
    Decline.unless(writer.absorb(edited), "its edits overlap");
    return () ->
        Conditions.check(
            "no-repeats",
            Text.of("Rows that are removed as repeats today."),
            Sql.of(
                "SELECT\n\t(SELECT COUNT(*) FROM {} AS every_row)\n\t- (SELECT COUNT(*) FROM {} AS distinct_rows) AS repeats",
                Sql.nested(edited.copyFor(writer, query, query.start(), query.end())),
                Sql.nested(query)),
            List.of(query),
            writer);
  }
}
