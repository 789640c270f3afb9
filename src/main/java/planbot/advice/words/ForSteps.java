package planbot.advice.words;

import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import planbot.advice.Remedy;
import planbot.advice.keys.HotKeys;
import planbot.advice.probe.ProbeResults;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Probe;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion;
import planbot.diagnosis.Suggestion.Benefit;
import planbot.diagnosis.Symptom;
import planbot.diagnosis.Text;
import planbot.locate.Problem;
import planbot.locate.Target;
import planbot.locate.Targets;
import planbot.plan.Engine;
import planbot.plan.Site.Kind;
import planbot.plan.redshift.Execution;
import planbot.plan.redshift.RedshiftRun;
import planbot.rule.redshift.Evidence;
import planbot.rule.sql.AsOfJoin;
import planbot.rule.sql.CostlyFunction;
import planbot.sql.TableDefinition;

/**
 * What to do about a costly step where only its author can write the change. None of these repeats
 * a rewrite.
 */
public final class ForSteps {
  private static final Pattern SPLITS =
      Pattern.compile("SPLIT_PART|JSON_EXTRACT_ARRAY_ELEMENT_TEXT|REGEXP_SUBSTR");

  public static final Remedy AS_OF =
      Remedy.named(
              "window-for-as-of",
              "In place of the join, UNION ALL both sides and carry the nearest value along with a window")
          .serves(Strategy.DO_ONCE)
          .against(Symptom.KEY_BESIDE_RANGE)
          .when(problem -> AsOfJoin.fits(problem.target()))
          .gains(Benefit.LIKELY)
          .sentence();

  public static final Remedy RUNNING_TOTAL =
      Remedy.named(
              "running-total",
              "Total the rows for each value of the compared column first, then add those up with a window")
          .serves(Strategy.DO_ONCE)
          .at(Kind.LOOP_JOIN)
          .when(
              problem ->
                  problem.found() != null
                      && !problem.shows(Symptom.TRIANGULAR_JOIN)
                      && AsOfJoin.accumulates(problem.target()))
          .gains(Benefit.POSSIBLE)
          .sentence();

  public static final List<Remedy> ALL =
      List.of(
          Remedy.named(
                  "split-files",
                  "Split the input into files of 1 MB to 1 GB once compressed, a multiple of the slices in number")
              .serves(Strategy.SPREAD)
              .against(Symptom.ONE_LARGE_FILE)
              .gains(Benefit.DECISIVE)
              .sentence(),
          Remedy.named(
                  "uneven-input", "Look for one very large file, partition or row in its input")
              .against(Symptom.UNEVEN_INPUT)
              .gains(Benefit.TELLING)
              .sentence(),
          Remedy.named(
                  "unnest-array",
                  "Unnest an array in place of the table of numbers: SPLIT_TO_ARRAY or JSON_PARSE makes one, and FROM can list its elements")
              .serves(Strategy.SHRINK_FIRST)
              .on(Engine.REDSHIFT)
              .at(Kind.LOOP_JOIN)
              .when(ForSteps::splitsByNumbers)
              .gains(Benefit.LIKELY)
              .sentence(),
          Remedy.named(
                  "restore-condition",
                  "Give the join its ON condition, which changes the results, or shrink both sides if every pair is meant")
              .serves(Strategy.JOIN_ON_EQUALITY)
              .at(Kind.LOOP_JOIN)
              .when(ForSteps::hasNoCondition)
              .gains(Benefit.LIKELY)
              .sentence(),
          Remedy.named(
                  "add-equality",
                  "Add an equality that the join's condition already implies. Any other changes the results")
              .serves(Strategy.JOIN_ON_EQUALITY)
              .at(Kind.LOOP_JOIN)
              .when(problem -> !hasNoCondition(problem) && !splitsByNumbers(problem))
              .gains(Benefit.POSSIBLE)
              .sentence(),
          RUNNING_TOTAL,
          Remedy.named(
                  "split-or-subquery",
                  "Give each alternative of the OR a subquery of its own, so that each has an equality")
              .serves(Strategy.JOIN_ON_EQUALITY)
              .at(Kind.SUBQUERY)
              .when(ForSteps::isTiedByOr)
              .gains(Benefit.LIKELY)
              .sentence(),
          Remedy.named(
                  "complete-key",
                  "If the key is not meant to repeat, add the columns that it lacks. The repeated rows then leave the results")
              .serves(Strategy.JOIN_ON_EQUALITY)
              .against(Cause.EXPLODING_JOIN)
              .against(Symptom.PLAIN, Symptom.HIDDEN_FAN_OUT)
              .at(Kind.JOIN)
              .sentence(),
          Remedy.named(
                  "hot-value-apart",
                  "If one key value has most of the rows, as NULL or '' often does, handle it apart, or filter it out if the results can lose its rows")
              .serves(Strategy.SPREAD)
              .about(
                  "Lists the rows of the commonest key values, so that they can be handled apart.")
              .when(problem -> problem.is(Cause.SKEW) || problem.shows(Symptom.OUT_OF_MEMORY))
              .at(Kind.AGGREGATE, Kind.WINDOW)
              .when(problem -> !isSerial(problem))
              .gains(Benefit.POSSIBLE)
              .runs(HotKeys::handleApart),
          Remedy.named(
                  "no-hot-key",
                  "See whether the next run is uneven too. If it is, look for a few very large rows, such as long strings or arrays")
              .about("After a probe has found no hot key. One slow worker can be chance.")
              .when(ProbeResults::foundNothing)
              .gains(Benefit.TELLING)
              .sentence(),
          Remedy.named(
                  "partition-window",
                  "Aggregate before the window. A PARTITION BY would spread it too, but changes the results: numbers and totals then start again in each partition")
              .serves(Strategy.SPREAD)
              .at(Kind.WINDOW)
              .when(ForSteps::isSerial)
              .gains(Benefit.LIKELY)
              .sentence(),
          Remedy.named(
                  "no-offset",
                  "Do not page by position: filter from the last value seen, or use APPROX_QUANTILES if an estimated percentile will do")
              .serves(Strategy.SKIP_NEEDLESS)
              .on(Engine.BIGQUERY)
              .against(Symptom.LARGE_OFFSET)
              .gains(Benefit.LIKELY)
              .sentence(),
          Remedy.named(
                  "call-less", "Filter before the function runs, or store its result in a column")
              .serves(Strategy.DO_ONCE)
              .at(Kind.FUNCTION)
              .gains(Benefit.LIKELY)
              .says(ForSteps::callLess),
          AS_OF,
          Remedy.named(
                  "convert-other-side",
                  "Convert the other side of the join instead, and leave the sort key bare")
              .serves(Strategy.READ_LESS)
              .against(Symptom.JOINS_ON_CONVERTED_KEY)
              .gains(Benefit.DECISIVE)
              .sentence(),
          Remedy.named(
                  "constant-bounds",
                  "Work out the bounds first, and compare the column with constants")
              .serves(Strategy.READ_LESS)
              .against(Symptom.BOUND_FROM_SUBQUERY)
              .gains(Benefit.DECISIVE)
              .sentence(),
          Remedy.named(
                  "partition-target", "Store the target by a time column that the match can bound")
              .serves(Strategy.LAY_OUT)
              .against(Symptom.WHOLE_TARGET)
              .when(ForSteps::hasNoOrder)
              .gains(Benefit.LIKELY)
              .sentence(),
          Remedy.named(
                  "send-less",
                  "Filter or aggregate the side that is sent before the join, and keep only the columns that it needs")
              .serves(Strategy.SHRINK_FIRST)
              .against(Cause.BROADCAST, Cause.REDISTRIBUTION)
              .at(Kind.JOIN)
              .sentence(),
          Remedy.named("more-memory", "Give the query more memory")
              .about(
                  "More of its queue's slots under manual WLM; a higher priority or base capacity otherwise.")
              .on(Engine.REDSHIFT)
              .against(Cause.SPILL, Cause.LARGE_SORT)
              .runs(ForSteps::moreMemory),
          Remedy.named(
                  "quieter-shuffle",
                  "Run fewer large queries at once, or add slots: shuffle memory comes with them")
              .on(Engine.BIGQUERY)
              .against(Cause.SPILL)
              .when(problem -> !problem.shows(Symptom.OUT_OF_MEMORY, Symptom.LARGE_OFFSET))
              .sentence(),
          Remedy.named("guard-loops", "Guard the queue with a monitoring rule")
              .about("A WLM rule that aborts a query whose nested loop gives over 1M rows.")
              .on(Engine.REDSHIFT)
              .against(Cause.NESTED_LOOP)
              .at(Kind.LOOP_JOIN)
              .runs(problem -> guardLoops()));

  private ForSteps() {}

  private static Text callLess(Problem problem) {
    Target call = problem.found();
    String name = call == null ? "" : call.node().word();
    if (call != null && CostlyFunction.joinsByIt(call)) {
      return Text.of(
          name.startsWith("ST_")
              ? "Cluster the larger table by its geography, and give large polygons fewer points with ST_SIMPLIFY, which can change matches at their edges."
              : "Give the join an equality too, so that the function sees fewer pairs.");
    }
    if (name.contains("JSON")) {
      return Text.of(
          "Parse each document once: store its fields as columns, or the column as the JSON type.");
    }
    if (name.contains("REGEXP")) {
      return Text.of(
          "Rule most rows out first with LIKE or STRPOS, or store the expression's result in a column.");
    }
    return Text.of(
        "Call the function once for each distinct input, after the filters, or store its result in a column.");
  }

  private static boolean hasNoCondition(Problem problem) {
    Target target = problem.found();
    return target == null
        ? problem.query() instanceof Evidence plan && plan.joinsOnNothing(problem.step())
        : target.join().conditions().isEmpty() && !target.join().hasUnplacedColumns();
  }

  public static boolean isTiedByOr(Problem problem) {
    Target target = problem.found();
    return target != null
        && target.script().scopes().stream()
            .filter(inner -> target.node().contains(inner.node()))
            .flatMap(inner -> inner.whereTerms().stream())
            .anyMatch(
                term ->
                    term.bare().isOr()
                        && term.alternatives().stream().allMatch(target.scope()::isReadBy));
  }

  private static boolean isSerial(Problem problem) {
    Target target = problem.found();
    return target == null
        ? problem.isAt(Kind.WINDOW)
            && problem.site().sides().get(0).keys().isEmpty()
            && !problem.site().sides().get(0).tables().isEmpty()
        : Targets.runsOnOneWorker(target);
  }

  private static boolean hasNoOrder(Problem problem) {
    TableDefinition table = problem.target().source().definition();
    return table != null && table.hasKnownLayout() && table.storage().pruningColumn() == null;
  }

  /** The old way to turn a list into rows: one side's number picks a part of the other's text. */
  private static boolean splitsByNumbers(Problem problem) {
    Target target = problem.found();
    return target != null
        && target.scope().steps().calls().stream()
            .anyMatch(
                call ->
                    SPLITS.matcher(call.name()).matches()
                        && call.arguments().stream()
                                .map(target.join()::sideOf)
                                .filter(Objects::nonNull)
                                .distinct()
                                .count()
                            == 2);
  }

  private static Suggestion moreMemory(Problem problem) {
    Execution execution = ((RedshiftRun) problem.query().run()).execution();
    Boolean manual = execution == null ? null : execution.wlm().manual();
    if (Boolean.FALSE.equals(manual)) {
      return Suggestion.saying(
          "Give it more memory: raise its priority, or on Serverless the base capacity.");
    }
    return Suggestion.saying(
            manual == null
                ? "Give it more memory: more slots under manual WLM, or else a higher priority."
                : "Give the session more of its queue's memory.")
        .running(
            Probe.command(
                Text.of(
                    "Before the query, under manual WLM: take three slots, if the queue has as many."),
                "SET wlm_query_slot_count TO 3;"));
  }

  private static Suggestion guardLoops() {
    return Suggestion.saying("Guard the queue with a monitoring rule.")
        .running(
            Probe.command(
                Text.of("Not SQL: add this to the queue's rules in the WLM configuration."),
                """
            {"rule_name": "abort_nested_loops", "action": "abort",
             "predicate": [{"metric_name": "nested_loop_join_row_count", "operator": ">", "value": 1000000}]}"""));
  }
}
