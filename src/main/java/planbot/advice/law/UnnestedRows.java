package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Stream;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.advice.rewrite.JoinToExists;
import planbot.advice.rewrite.PreAggregate;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.Usage;
import planbot.sql.fact.NameHints;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** An UNNEST that repeats a row for each element, only for a later step to make it one again. */
final class UnnestedRows implements Law {
  @Override
  public Stream<Waste> find(Query query) {
    return query.dialect().hasRowValues() ? Law.atJoins(query, UnnestedRows::at) : Stream.empty();
  }

  private static Stream<Waste> at(Join join) {
    Scope scope = join.scope();
    Source array = join.only(Side.RIGHT);
    if (array == null
        || !array.isLateral()
        || array.qualifier() == null
        || !scope.steps().collapses()
        || !Reads.mayBeLarge(scope.sources())) {
      return Stream.empty();
    }
    Text name =
        Text.name(
            array.node().columns().isEmpty()
                ? array.node().name()
                : array.node().columns().get(0).name());
    return Stream.of(onlyFilters(join, array, name), multiplies(array, name), regroups(array, name))
        .flatMap(found -> found)
        .limit(1);
  }

  private static Stream<Waste> onlyFilters(Join join, Source array, Text name) {
    Scope scope = join.scope();
    List<Node> tests = scope.whereTerms().stream().filter(term -> names(term, array)).toList();
    List<Node> own = Stream.concat(Stream.of(array.node()), tests.stream()).toList();
    Usage rest = Usage.of(array, own);
    // A bare name may be a field of the element, unless the query names those with its alias.
    if (!join.isInner()
        || join.on() != null
        || join.using() != null
        || tests.isEmpty()
        || !scope.steps().ignoresDuplicates()
        || rest.wholeRow()
        || !rest.columns().isEmpty()
        || (!rest.exact() && scope.sources().size() > 2)) {
      return Stream.empty();
    }
    return Waste.of(
            JoinToExists.REMEDY,
            scope,
            Cause.EXPLODING_JOIN,
            "UNNEST repeats the rows that it filters")
        .at(own)
        .because(
            "The elements of {} only filter, and a row is repeated for each that passes.", name)
        .saves(0.4, Site.Kind.JOIN, Site.Kind.AGGREGATE)
        .inWords("Filter with EXISTS over {} in place of the UNNEST.", name)
        .fix(
            writer ->
                exists(join, array, tests, rest, writer)
                    .saying("Filter with EXISTS over {} in place of the UNNEST", name))
        .weighing(0.45);
  }

  private static RewriteDraft exists(
      Join join, Source array, List<Node> tests, Usage rest, SqlWriter writer) {
    Scope scope = join.scope();
    SelectEditor unused = new SelectEditor(scope, writer);
    Decline.unless(rest.exact(), "some columns do not say which table they come from");
    Decline.unless(
        !join.isInParentheses()
            && !join.isOptional()
            && !array.hasOptions()
            && tests.stream().noneMatch(scope.script()::isVolatile),
        "the array has an offset or a random test, or is under an outer join");
    writer.remove(join);
    writer.removeTerms(tests);
    writer.addFilter(scope, Sql.exists(array, tests));
    return RewriteDraft.same("Each row then stops at its first such element, and is not repeated.");
  }

  /** Two arrays of one row, each aggregated on its own. */
  private static Stream<Waste> multiplies(Source array, Text name) {
    Scope scope = array.scope();
    Source other =
        scope.sources().subList(0, scope.sources().indexOf(array)).stream()
            .filter(
                each -> each.isLateral() && !names(array.node(), each) && isOnlyAggregated(each))
            .filter(
                each ->
                    scope.whereTerms().stream()
                        .noneMatch(term -> names(term, each) && names(term, array)))
            .filter(
                each ->
                    scope.steps().aggregates().stream()
                        .noneMatch(call -> names(call.node(), each) && names(call.node(), array)))
            .findFirst()
            .orElse(null);
    return other == null || !isOnlyAggregated(array)
        ? Stream.empty()
        : Waste.of(
                PreAggregate.REMEDY, scope, Cause.EXPLODING_JOIN, "Two arrays multiply one another")
            .at(array.node(), other.node())
            .because(
                "Every element of {} is paired with every element of another array of its row, and no aggregate needs the pairs.",
                name)
            .saves(0.7, Site.Kind.JOIN, Site.Kind.AGGREGATE)
            .inWords(
                "Aggregate each array on its own, and put the results together. If the pairs inflated a sum or a count, that changes, and so does a row with an empty array.")
            .weighing(0.65);
  }

  /** The groups are the rows that the array came from. */
  private static Stream<Waste> regroups(Source array, Text name) {
    Scope scope = array.scope();
    Source table = scope.sources().get(0);
    List<Node> keys = scope.groupBy() == null ? List.of() : scope.steps().groupKeys();
    boolean byRow =
        keys.stream()
            .anyMatch(key -> key.isColumn() && NameHints.isOwnId(table.label(), key.name()));
    return !byRow
            || Reads.isWorkedOut(table)
            || scope.sources().size() > 2
            || !scope.steps().aggregates().stream()
                .allMatch(call -> call.is("ANY_VALUE") || names(call.node(), array))
            || !isOnlyAggregated(array)
        ? Stream.empty()
        : Waste.of(
                PreAggregate.REMEDY,
                scope,
                Cause.HEAVY_COMPUTE,
                "Groups what an UNNEST has just split")
            .at(array.node(), requireNonNull(scope.groupBy()))
            .because(
                "Each row of {} is repeated for the elements of {}, and the repeats are moved between workers to be grouped again.",
                Reads.name(table),
                name)
            .saves(0.6, Site.Kind.AGGREGATE)
            .inWords(
                "If each group is one row of {}, aggregate {} in a subquery of the select list, and drop the GROUP BY. A row with an empty array then stays.",
                Reads.name(table),
                name)
            .weighing(0.45);
  }

  private static boolean isOnlyAggregated(Source array) {
    Scope scope = array.scope();
    return scope.steps().aggregates().stream().map(Call::node).anyMatch(call -> names(call, array))
        && (scope.groupBy() == null
            || scope.steps().groupKeys().stream().noneMatch(key -> names(key, array)));
  }

  /** Whether it surely reads the element. */
  private static boolean names(Node part, Source array) {
    return Binding.surelyReads(part, array)
        || (part.path().size() > 1 && array.answersTo(part.name(0)));
  }
}
