package planbot.advice.law;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Cause;
import planbot.rule.sql.TriangularJoin;
import planbot.sql.Call;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.SelectSteps;
import planbot.sql.Source;

/** A way from a reader down to a table, by each SELECT's main source. */
record Chain(Node reader, List<Scope> steps, Source table) {
  boolean collapses() {
    return steps.stream().anyMatch(step -> !step.steps().isRowByRow());
  }

  /** Whether it does more than list keys. */
  boolean computes() {
    return steps.stream()
        .map(Scope::steps)
        .anyMatch(step -> !step.aggregates().isEmpty() || !step.windows().isEmpty());
  }

  /** Whether one pass could serve both: they take as many steps, and have the same joins. */
  boolean doesMuchAs(Chain other) {
    return work() == other.work() && work() < 2 && joined().equals(other.joined());
  }

  private long work() {
    return steps.stream().filter(step -> !step.steps().isRowByRow()).count();
  }

  /** The tables and arrays that its steps join the table to. */
  Set<Object> joined() {
    return steps.stream()
        .flatMap(step -> step.sources().stream().filter(source -> !source.equals(mainSource(step))))
        .map(source -> source.isLateral() ? source.node().text() : source.relation())
        .collect(Collectors.toSet());
  }

  /** The names that its first grouping has as keys. */
  Set<String> grain() {
    return steps.stream()
        .filter(step -> step.steps().groups() && step.groupBy() != null)
        .reduce((outer, inner) -> inner)
        .stream()
        .flatMap(step -> step.steps().groupKeys().stream())
        .flatMap(key -> key.columns().stream())
        .map(Node::name)
        .collect(Collectors.toSet());
  }

  /**
   * Whether all that it gives is one row of least and greatest values, which cost little to find.
   */
  boolean isOnlyARange() {
    return steps.stream().map(Scope::steps).anyMatch(SelectSteps::groups)
        && steps.stream().allMatch(Reads::takesOnlyExtremes);
  }

  /** Whether it only groups or ranks the table's rows, by keys on which it is then joined. */
  boolean isJoinedByGroup(Scope scope) {
    Set<String> joined = JoinedKeys.of(new Source(scope, reader));
    return computes()
        && work() == 1
        && steps.stream()
            .allMatch(
                step ->
                    step.sources().size() == 1
                        && (!step.steps().groups() || step.steps().windows().isEmpty()))
        && (scope.script().dialect().countsDistinctOverWindows()
            || steps.stream().allMatch(step -> step.steps().distinctCounts().isEmpty()))
        && aggregates().noneMatch(call -> call.name().matches("APPROX.*|HLL.*"))
        && steps.stream().anyMatch(step -> JoinedKeys.groupsBy(step, joined));
  }

  /**
   * Those that one GROUP BY could stand for. None can for a join on a range, or for a window under
   * a grouping that the others lack.
   */
  static List<Chain> groupable(List<Chain> chains) {
    boolean allAlike = chains.stream().filter(Chain::computes).allMatch(Chain::groupsAndWindows);
    return chains.stream()
        .filter(chain -> allAlike || !chain.groupsAndWindows())
        .filter(
            chain ->
                !chain.joinsOnARange()
                    || chains.stream().allMatch(other -> other.joined().equals(chain.joined())))
        .filter(
            chain ->
                chain.table.scope().script().dialect().mixesSortingAggregates()
                    || chain
                        .aggregates()
                        .noneMatch(call -> call.is("LISTAGG", "MEDIAN", "PERCENTILE_CONT")))
        .toList();
  }

  private Stream<Call> aggregates() {
    return steps.stream().flatMap(step -> step.steps().aggregates().stream());
  }

  private boolean joinsOnARange() {
    return steps.stream()
        .flatMap(step -> step.joins().stream())
        .anyMatch(join -> !TriangularJoin.orders(join).isEmpty());
  }

  private boolean groupsAndWindows() {
    return work() > 1
        && steps.stream().anyMatch(step -> step.steps().groups())
        && steps.stream().anyMatch(step -> !step.steps().windows().isEmpty());
  }

  /** How one pass gives what several groupings do, with a place for the table's name. */
  static String oneGrouping(List<Chain> chains) {
    List<Set<String>> grains =
        chains.stream()
            .filter(chain -> chain.steps.stream().anyMatch(step -> step.steps().groups()))
            .map(Chain::grain)
            .distinct()
            .toList();
    if (grains.size() < 2
        && filterAlike(chains)
        && chains.stream().allMatch(chain -> chain.steps.size() == 1 && chain.joined().isEmpty())) {
      return "Read {} once, and compute the values of all those reads in one step.";
    }
    return grains.size() < 2
        ? "Read {} once, and group it with one conditional aggregate for each of those reads. Mind that a key which one of them lacked was NULL, not 0."
        : grains.stream().anyMatch(finest -> grains.stream().allMatch(finest::containsAll))
                && chains.stream()
                    .flatMap(chain -> chain.steps.stream())
                    .allMatch(step -> step.steps().distinctCounts().isEmpty())
            ? "Read {} once, group it by the finest of those keys, and add the coarser totals up from that."
            : "Read {} once, and group it by GROUPING SETS, with one set for each of those reads.";
  }

  /** Whether any two join the table to the same others. */
  static boolean joinAlike(List<Chain> chains) {
    return chains.stream().map(Chain::joined).distinct().count() < chains.size();
  }

  static boolean filterAlike(List<Chain> chains) {
    return chains.stream().map(Chain::filter).distinct().count() == 1;
  }

  private List<String> filter() {
    return table.scope().whereTerms().stream()
        .map(term -> Reads.shapeAtTable(term, table.scope().script()))
        .toList();
  }

  /** The first that is not a calendar or a list of constants. */
  static Source mainSource(Scope scope) {
    return scope
        .script()
        .memory(MainSources.class, () -> new MainSources(new HashMap<>()))
        .byScope
        .computeIfAbsent(scope, Chain::firstLarge);
  }

  private record MainSources(Map<Scope, Source> byScope) {}

  private static Source firstLarge(Scope scope) {
    return scope.sources().stream()
        .filter(source -> Reads.mayBeLarge(List.of(source)))
        .findFirst()
        .orElse(scope.sources().get(0));
  }

  static @Nullable Chain of(Node reader, List<Scope> above, Source start) {
    List<Scope> steps = new ArrayList<>(above);
    Source source = start;
    for (Scope inner = source.select();
        inner != null && !inner.sources().isEmpty() && !steps.contains(inner) && steps.size() < 50;
        inner = source.select()) {
      steps.add(inner);
      source = mainSource(inner);
    }
    return source.isNamed() && Reads.hasData(List.of(source)) && !Reads.isSmall(source)
        ? new Chain(reader, steps, source)
        : null;
  }

  /** Those that end at one table, without the steps that they all share. */
  static Stream<List<Chain>> siblings(Stream<@Nullable Chain> chains) {
    Map<Object, List<Chain>> byTable = new LinkedHashMap<>();
    chains.forEach(
        chain -> {
          if (chain != null) {
            byTable.computeIfAbsent(chain.table.relation(), unused -> new ArrayList<>()).add(chain);
          }
        });
    return byTable.values().stream().filter(same -> same.size() > 1).map(Chain::apart);
  }

  private static List<Chain> apart(List<Chain> chains) {
    Scope shared =
        chains.get(0).steps.stream()
            .filter(step -> chains.stream().allMatch(chain -> chain.steps.contains(step)))
            .findFirst()
            .orElse(null);
    return shared == null
        ? chains
        : chains.stream()
            .map(
                chain -> {
                  List<Scope> own = chain.steps.subList(0, chain.steps.indexOf(shared));
                  Source input =
                      shared.readers().stream()
                          .filter(
                              reader ->
                                  own.isEmpty()
                                      ? reader.node().equals(chain.reader)
                                      : reader.scope().equals(own.get(own.size() - 1)))
                          .findFirst()
                          .orElse(chain.table);
                  return new Chain(chain.reader, own, input);
                })
            .toList();
  }

  static Waste.Builder waste(Scope scope, List<Chain> chains, String then) {
    Source table = chains.get(0).table;
    return Waste.of(
            SiblingReads.REMEDY,
            scope,
            Cause.REPEATED_WORK,
            "Reads " + table.label() + " " + chains.size() + " times")
        .at(chains.get(1).table.node())
        .at(
            chains.stream()
                .flatMap(
                    chain ->
                        Stream.concat(
                            Stream.of(chain.reader), chain.steps.stream().map(Scope::node)))
                .toList())
        .because(
            "{} goes through {} {} times, and {}.",
            Reads.name(scope),
            Reads.name(table),
            chains.size(),
            then)
        .of(List.of(table))
        .saves(1 - 1.5 / (chains.size() + 0.5));
  }

  static double weight(List<Chain> chains) {
    return Math.min(0.85, 0.45 + 0.08 * chains.size());
  }
}
