package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.sql.Dml;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;

/** A script that goes through one table again and again, where one statement could do it all. */
final class RepeatedStatements implements Law {
  static final Remedy REMEDY =
      Remedy.named("one-statement", "Do it in one statement")
          .about(
              "For a loop that queries a table in each pass, updates of one table that follow one another, or statements that each add up the same table.")
          .serves(Strategy.DO_ONCE)
          .saysByLaw();

  private static final int MANY = 3;

  @Override
  public Stream<Waste> find(Query query) {
    Script script = requireNonNull(query.script());
    return script.statements().size() < MANY
        ? Stream.empty()
        : Stream.of(loops(script), updates(script), totals(script)).flatMap(Function.identity());
  }

  /** A loop over a query's rows. Other loops wait for something, or go step by step on purpose. */
  private static Stream<Waste> loops(Script script) {
    List<Waste> found = new ArrayList<>();
    Node loop = null;
    for (Node statement : script.statements()) {
      Source read =
          loop == null || !statement.word().equals("INSERT") ? null : largeRead(statement, script);
      if (loop != null && read != null) {
        Waste.of(REMEDY, read.scope(), Cause.REPEATED_WORK, "Runs a query in a loop")
            .at(loop, read.node())
            .because(
                "Each pass of the loop is a job of its own, and reads {} again.", Reads.name(read))
            .inWords(
                "If no pass needs an earlier one's rows, join the loop's values to {}, and insert them all at once.",
                Reads.name(read))
            .weighing(0.48)
            .forEach(found::add);
      }
      boolean ends = read != null || statement.text().matches("(?i)END\\s+FOR.*");
      loop = statement.word().equals("FOR") ? statement : ends ? null : loop;
    }
    return found.stream();
  }

  private static Stream<Waste> updates(Script script) {
    List<List<Dml>> runs = new ArrayList<>();
    Object last = null;
    for (Node statement : script.statements()) {
      Dml update =
          statement.word().equals("UPDATE")
              ? Dml.of(script.scopeOf(statement)).orElseThrow()
              : null;
      Object table = update == null ? null : update.target().relation();
      if (update != null) {
        if (!Objects.equals(table, last)) {
          runs.add(new ArrayList<>());
        }
        runs.get(runs.size() - 1).add(update);
      }
      last = table;
    }
    return runs.stream()
        .filter(run -> run.size() >= MANY && !Reads.isSmall(run.get(0).target()))
        .flatMap(
            run -> {
              Source target = run.get(0).target();
              return Waste.of(
                      REMEDY,
                      target.scope(),
                      Cause.REPEATED_WORK,
                      "Updates " + target.label() + " " + run.size() + " times")
                  .at(run.stream().map(each -> each.target().node()).toList())
                  .because(
                      "Each UPDATE reads {} again, and writes every row that it changes anew.",
                      Reads.name(target))
                  .inWords(
                      "Set all those columns of {} in one statement, with a CASE for each condition. Mind an update that reads what an earlier one wrote.",
                      Reads.name(target))
                  .weighing(Math.min(0.7, 0.35 + 0.05 * run.size()));
            });
  }

  /** Statements that group one table alike, which the script itself does not change. */
  private static Stream<Waste> totals(Script script) {
    List<String> written = Dml.written(script);
    Map<Object, Map<Node, Source>> byGrouping = new LinkedHashMap<>();
    for (Scope scope : script.scopes()) {
      Source table = scope.sources().size() == 1 ? scope.sources().get(0) : null;
      if (table != null
          && table.isStored()
          && !Reads.isSmall(table)
          && scope.steps().groups()
          && !Reads.takesOnlyExtremes(scope)
          && scope.outer() == null
          && scope.script().equals(script)
          && written.stream().noneMatch(table::isCalled)) {
        Set<String> keys =
            (scope.groupBy() == null ? Stream.<Node>empty() : scope.steps().groupKeys().stream())
                .filter(key -> !key.columns().isEmpty())
                .map(key -> Reads.shapeAtTable(key, script))
                .collect(Collectors.toSet());
        byGrouping
            .computeIfAbsent(List.of(table.relation(), keys), unused -> new LinkedHashMap<>())
            .putIfAbsent(Script.statementOf(table.node()), table);
      }
    }
    return byGrouping.values().stream()
        .filter(reads -> reads.size() >= MANY)
        .map(reads -> List.copyOf(reads.values()))
        .flatMap(
            reads ->
                Waste.of(
                        REMEDY,
                        reads.get(0).scope(),
                        Cause.REPEATED_WORK,
                        "Reads " + reads.get(0).label() + " " + reads.size() + " times")
                    .at(reads.stream().map(Source::node).toList())
                    .of(reads)
                    .because(
                        "{} statements each group {} in the same way.",
                        reads.size(),
                        Reads.name(reads.get(0)))
                    .inWords(
                        "Compute all their totals in one pass over {}, with conditional aggregates, into a temporary table.",
                        Reads.name(reads.get(0)))
                    .weighing(Math.min(0.6, 0.3 + 0.04 * reads.size())));
  }

  private static @Nullable Source largeRead(Node statement, Script script) {
    return script.tables().stream()
        .filter(
            table -> statement.contains(table.node()) && table.isStored() && !Reads.isSmall(table))
        .findFirst()
        .orElse(null);
  }
}
