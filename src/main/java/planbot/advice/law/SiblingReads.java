package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.rule.sql.TriangularJoin;
import planbot.sql.Binding;
import planbot.sql.Join;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.SetOperation;
import planbot.sql.Source;
import planbot.sql.Subquery;
import planbot.sql.Usage;
import planbot.sql.fact.UniqueKeys;

/** One table read several times for results that are then put together again. */
public final class SiblingReads implements Law {
  public static final Remedy REMEDY =
      Remedy.named("read-once", "Read it once")
          .about(
              "Aggregates of one input that are joined back on their keys, or are scalar subqueries, become one pass with conditional aggregates. `UNION ALL` branches over one input become one pass that repeats each row. Other sibling reads get the same idea in words.")
          .serves(Strategy.DO_ONCE)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Stream.of(
            Law.inScopes(query, SiblingReads::joined),
            // A SELECT of nothing but totals has no FROM.
            Law.each(
                Subquery.in(requireNonNull(query.script())).stream()
                    .flatMap(each -> each.selects().stream())
                    .distinct()
                    .toList(),
                SiblingReads::scalar),
            Law.each(Subquery.in(requireNonNull(query.script())), SiblingReads::united),
            twins(requireNonNull(query.script())))
        .flatMap(Function.identity());
  }

  private static Stream<Waste> joined(Scope scope) {
    List<Source> sources = scope.sources().stream().filter(Source::isPlain).toList();
    return Chain.siblings(
            sources.size() < 2
                ? Stream.empty()
                : sources.stream().map(source -> Chain.of(source.node(), List.of(), source)))
        .map(
            chains ->
                chains.stream().allMatch(Chain::isOnlyARange)
                    ? chains
                    : chains.stream().filter(chain -> !chain.isOnlyARange()).toList())
        .filter(chains -> chains.size() > 1)
        .flatMap(chains -> joined(scope, chains));
  }

  private static Stream<Waste> joined(Scope scope, List<Chain> chains) {
    List<Source> reads = chains.stream().map(chain -> new Source(scope, chain.reader())).toList();
    List<Source> lookups =
        reads.stream().filter(read -> Reads.joinOf(read) != null && read.isNamed()).toList();
    if (!JoinedKeys.lookUpOneValue(reads)) {
      return Stream.empty();
    }
    long collapsed = chains.stream().filter(Chain::computes).count();
    Waste.Builder waste = Chain.waste(scope, chains, "joins the results back together");
    Text table = Reads.name(chains.get(0).table());
    if (lookups.size() > 1 && MergeLookups.fits(lookups)) {
      return waste
          .inWords(
              "Read {} once, group it by the join's keys with one conditional aggregate for each lookup, and join that.",
              table)
          .fix(writer -> MergeLookups.write(lookups, writer))
          .weighing(Chain.weight(chains) - (lookups.size() > 2 ? 0 : 0.2));
    }
    if (collapsed > 0
        && chains.stream().allMatch(Chain::collapses)
        && Chain.joinAlike(chains)
        && reads.stream()
            .filter(read -> Reads.joinOf(read) != null)
            .noneMatch(SiblingReads::isJoinedLoosely)
        && (JoinedKeys.agree(reads) || Chain.filterAlike(chains))) {
      List<Chain> groupable = Chain.groupable(chains);
      if (groupable.size() < chains.size()) {
        return groupable.size() < 2 ? Stream.empty() : joined(scope, groupable);
      }
      return waste
          .inWords(Chain.oneGrouping(chains), table)
          .fix(writer -> MergeAggregates.joined(scope, reads, writer))
          .weighing(Chain.weight(chains));
    }
    if (chains.size() == 2 && JoinedKeys.agree(reads) && isOnlyACopy(chains, reads.get(1))) {
      return waste
          .inWords(
              "Compute the columns of {} in the other read, and drop the join. If the key repeats, the join multiplies rows today, and the results change.",
              Reads.name(reads.get(1)))
          .weighing(0.6);
    }
    // A window with no keys would put every row on one worker.
    if (!JoinedKeys.agree(reads) || reads.stream().anyMatch(UniqueKeys::isOneRow)) {
      return Stream.empty();
    }
    if (collapsed > 0) {
      return joinedBack(scope, chains);
    }
    return chains.size() < 3
            || lookups.stream().anyMatch(SiblingReads::isJoinedLoosely)
            // One grouping has one set of keys.
            || lookups.stream()
                    .map(read -> requireNonNull(Reads.joinOf(read)).equalities().size())
                    .distinct()
                    .count()
                > 1
            || chains.stream().anyMatch(chain -> !chain.joined().isEmpty())
        ? Stream.empty()
        : waste
            .inWords(
                "Read {} once, and group it by the join's keys with one conditional aggregate for each of those reads.",
                table)
            .weighing(Chain.weight(chains));
  }

  /** A table's rows, and the reads that only give each of them its group's values. */
  private static Stream<Waste> joinedBack(Scope scope, List<Chain> all) {
    Chain own =
        all.stream()
            .filter(chain -> !chain.isJoinedByGroup(scope))
            .min(Comparator.comparingInt(chain -> chain.steps().size()))
            .orElse(all.get(0));
    List<Chain> totals =
        all.stream().filter(chain -> !chain.equals(own) && chain.isJoinedByGroup(scope)).toList();
    if (totals.isEmpty()) {
      return Stream.empty();
    }
    List<Chain> chains =
        all.stream().filter(chain -> chain.equals(own) || totals.contains(chain)).toList();
    Source rows = new Source(scope, own.reader());
    // Where a stored table is joined to itself in place, a second read costs less than a sort.
    boolean gains = Reads.isWorkedOut(rows) || scope.script().dialect().shufflesEveryJoin();
    return Chain.waste(scope, chains, "joins the results back together")
        .inWords(
            "Read {} once, and compute what is joined back with a window over the join's keys.",
            Reads.name(own.table()))
        .fix(
            writer ->
                JoinBackToWindow.write(
                    rows,
                    totals.stream().map(chain -> new Source(scope, chain.reader())).toList(),
                    writer))
        .weighing(Chain.weight(chains) - (gains ? 0.1 : 0.3));
  }

  /**
   * Whether the second of two reads has every row that the first has, and is joined on its key
   * alone.
   */
  private static boolean isOnlyACopy(List<Chain> chains, Source second) {
    Join join = Reads.joinOf(second);
    List<Scope> steps = chains.get(1).steps();
    return join != null
        && !join.equalities().isEmpty()
        && join.conditions().size() <= join.equalities().size()
        && !JoinedKeys.wantPairs(join, new Source(second.scope(), chains.get(0).reader()), second)
        && !steps.isEmpty()
        && chains.stream()
            .flatMap(chain -> chain.steps().stream())
            .noneMatch(step -> step.steps().collapses() || step.qualify() != null)
        && steps.stream()
            .allMatch(
                step ->
                    step.sources().size() == 1
                        && (!step.isFiltered()
                            || (step.equals(chains.get(1).table().scope())
                                && Chain.filterAlike(chains))));
  }

  /** No grouping can stand in for a join on a range or on alternatives. */
  private static boolean isJoinedLoosely(Source read) {
    Join join = requireNonNull(Reads.joinOf(read));
    return !TriangularJoin.orders(join).isEmpty()
        || join.onTerms().stream()
            .anyMatch(term -> term.bare().isOr() && !Binding.readsOnly(term, read));
  }

  private static Stream<Waste> scalar(Scope scope) {
    List<Node> all = scope.node().subqueries();
    List<Scope> totals =
        all.stream()
            .map(node -> requireNonNull(Subquery.of(node, scope.script())))
            .filter(
                inner ->
                    all.size() > 1
                        && inner.isScalar()
                        && inner.select() != null
                        && !inner.isCorrelated())
            .map(inner -> inner.selects().get(0))
            .filter(select -> !select.sources().isEmpty() && select.steps().groups())
            .toList();
    return Chain.siblings(
            totals.stream()
                .map(select -> Chain.of(select.node(), List.of(select), select.sources().get(0))))
        .flatMap(
            chains ->
                Chain.waste(scope, chains, "takes one total from each")
                    .inWords(
                        "Compute those totals in one pass over {}, with conditional aggregates.",
                        Reads.name(chains.get(0).table()))
                    .fix(
                        writer ->
                            MergeAggregates.scalar(
                                scope,
                                chains.stream().map(chain -> chain.steps().get(0)).toList(),
                                writer))
                    .weighing(
                        chains.stream().allMatch(chain -> Reads.isWatermark(chain.steps().get(0)))
                            ? 0
                            : Chain.weight(chains) - 0.1));
  }

  private static Stream<Waste> united(Subquery query) {
    SetOperation union = query.setOperation();
    List<Scope> branches =
        union == null || !union.isUnion()
            ? List.of()
            : union.plainBranches().stream().filter(branch -> !branch.sources().isEmpty()).toList();
    return Chain.siblings(
            branches.stream()
                .map(branch -> Chain.of(branch.node(), List.of(branch), Chain.mainSource(branch))))
        .filter(
            chains ->
                chains.size() > 2
                    ? Chain.joinAlike(chains)
                    : chains.get(0).doesMuchAs(chains.get(1)))
        .flatMap(
            chains ->
                Chain.waste(chains.get(0).steps().get(0), chains, "unites the results")
                    .inWords(
                        chains.stream().allMatch(chain -> !chain.grain().isEmpty())
                                && chains.stream().map(Chain::grain).distinct().count() > 1
                            ? "Read {} once, and group it by GROUPING SETS, with one set for each branch."
                            : "Read {} once, and give each row one copy for each branch that it belongs to.",
                        Reads.name(chains.get(0).table()))
                    .fix(
                        writer ->
                            MergeBranches.write(
                                requireNonNull(union),
                                chains.stream().map(chain -> chain.steps().get(0)).toList(),
                                writer))
                    // Two scans of a stored table cost little more than one.
                    .weighing(
                        Chain.weight(chains)
                            - (chains.size() > 2 || Reads.isWorkedOut(chains.get(0).table())
                                ? 0
                                : 0.2)));
  }

  /**
   * Steps that take the same columns from one table by different filters, wherever their rows go
   * next.
   */
  private static Stream<Waste> twins(Script script) {
    Map<Object, List<Chain>> alike = new LinkedHashMap<>();
    for (Scope scope : script.scopes()) {
      Source table = scope.sources().size() == 1 ? scope.sources().get(0) : null;
      if (table != null
          && Reads.isLargeTable(table)
          && scope.isFiltered()
          && scope.stars().isEmpty()
          && scope.outer() == null
          && scope.items().size() > 1
          && !scope.readers().isEmpty()
          && scope.query() != null
          && requireNonNull(scope.query()).setOperation() == null) {
        alike
            .computeIfAbsent(
                List.of(table.relation(), Usage.of(table, List.of()).columns().keySet()),
                unused -> new ArrayList<>())
            .add(new Chain(scope.node(), List.of(scope), table));
      }
    }
    return alike.values().stream()
        .filter(chains -> chains.size() > 1 && !Chain.filterAlike(chains))
        .flatMap(
            chains ->
                Chain.waste(chains.get(0).steps().get(0), chains, "")
                    .because(
                        "{} each read the same columns of {}, by their own filters.",
                        Text.list(
                            chains.stream()
                                .map(chain -> Reads.name(chain.steps().get(0)))
                                .distinct()
                                .toList(),
                            3),
                        Reads.name(chains.get(0).table()))
                    .inWords(
                        "Read {} once, with a column that says which of those filters a row passes, and use it once.",
                        Reads.name(chains.get(0).table()))
                    .weighing(Math.min(0.48, 0.32 + 0.04 * chains.size())));
  }
}
