package planbot.rule.redshift;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Finding;
import planbot.diagnosis.Impact;
import planbot.diagnosis.Load;
import planbot.diagnosis.Outcome;
import planbot.diagnosis.PlanStep;
import planbot.diagnosis.Query;
import planbot.diagnosis.Symptom;
import planbot.diagnosis.Units;
import planbot.plan.Run;
import planbot.plan.Site;
import planbot.plan.redshift.Execution;
import planbot.plan.redshift.Movement;
import planbot.plan.redshift.Operator;
import planbot.plan.redshift.Plan;
import planbot.plan.redshift.PlanNode;
import planbot.plan.redshift.RedshiftRun;
import planbot.plan.redshift.Segment;
import planbot.plan.redshift.Step;
import planbot.sql.Script;

/** A run as the rules see it: measured figures where there are any, estimates otherwise. */
public final class Evidence extends Query {
  /** A plan does not say how many copies a broadcast makes. Four is a small cluster. */
  public static final int COPIES = 4;

  /** Nobody is helped by advice on less than five seconds. */
  static final long FLOOR_MS = 5_000;

  /** Removing a step that takes under a tenth of the run would not be noticed. */
  private static final double FLOOR_SHARE = 0.1;

  /** The planner charges this for each row scanned, and a quarter more for each test on it. */
  private static final double COST_PER_ROW = 0.01;

  /** Even a small cluster joins millions of rows a second. */
  private static final double SLOW_ROWS_PER_MS = 100;

  /** No CTE that is worth storing has a larger plan. */
  private static final int MOST_REPEATED_NODES = 100;

  private final RedshiftRun run;
  private final Tables tables;
  private final List<TimedStep> work = new ArrayList<>();
  private final Map<Integer, List<TimedStep>> workByNode = new HashMap<>();

  Evidence(Query query) {
    super(query);
    run = (RedshiftRun) query.run();
    for (Segment segment : segments()) {
      for (Step step : segment.steps()) {
        TimedStep one = new TimedStep(segment, step);
        work.add(one);
        if (step.node() != null) {
          workByNode.computeIfAbsent(step.node().id(), id -> new ArrayList<>()).add(one);
        }
      }
    }
    tables = new Tables(run, work, catalog());
  }

  @Override
  public RedshiftRun run() {
    return run;
  }

  /**
   * The cost is a segment's time, shared among its nodes, or else the planner's estimate of the
   * bytes handled.
   */
  @Override
  public List<Work> work() {
    List<Work> found = new ArrayList<>();
    // Older patches do not say which of two scans of one table a step belongs to.
    boolean timed =
        !work.isEmpty()
            && work(Step.Kind.SCAN).stream()
                .noneMatch(scan -> scan.step().node() == null && scan.step().table() != null);
    for (PlanNode node : plan().nodes()) {
      int nodes = plan().subtree(node).size();
      Size size = nodes > MOST_REPEATED_NODES ? null : size(node);
      if (size != null && (node.is(Operator.Kind.SCAN) || node.op().isJoin())) {

        double scanned =
            (double) requireNonNullElse(rowsRead(node), 0L) * ZoneMapRule.BYTES_PER_ROW;
        found.add(
            new Work(
                PlanStep.of(node, plan()),
                node.op().kind().name() + nodes,
                tables.under(node).stream().map(Table::dotted).toList(),
                timed ? shareOfTime(node) : Math.max(scanned, size.weight())));
      }
    }
    return found;
  }

  @Override
  public Stream<Script.KnownColumn> shownColumns() {
    return new Sites(this).columns();
  }

  @Override
  public @Nullable Impact worth(double cost) {
    if (work.isEmpty()) {
      return matters(null) && new Size(0, cost, false).isLarge() ? Impact.of(null, cost) : null;
    }
    long ms = Math.min(Math.round(cost), requireNonNullElse(workingMs(), Long.MAX_VALUE));
    return matters(ms) ? Impact.lost(ms) : null;
  }

  @Override
  public @Nullable Long rowsJoinedWith(PlanStep scan) {
    PlanNode node = node(scan);
    PlanNode join = node == null ? null : plan().above(node, above -> above.op().isJoin());
    PlanNode inner = join == null ? null : plan().inner(join);
    if (node == null || join == null || inner == null) {
      return null;
    }
    Size other = size(node.id() >= inner.id() ? plan().outer(join) : inner);
    return other == null ? null : other.rows();
  }

  @Override
  public boolean isSlowForItsRows(PlanStep step) {
    PlanNode join = node(step);
    Long ms = join == null ? null : ms(join);
    Size input = join == null ? null : input(join);
    return ms != null && input != null && input.rows() < ms * SLOW_ROWS_PER_MS;
  }

  @Override
  public List<Load> loads() {
    return NodeLoads.of(this);
  }

  @Override
  public @Nullable Symptom ranOutOf() {
    Execution execution = run.execution();
    return execution == null || run.state() != Run.State.FAILED
        ? null
        : Failures.ranOutOf(execution);
  }

  @Override
  public Cause causeOf(Cause waste) {
    return waste == Cause.PRUNING
        ? Cause.ZONE_MAP
        : waste == Cause.SERIAL ? Cause.LARGE_SORT : waste;
  }

  /** Redshift times a segment as a whole, so its steps share that time. */
  double shareOfTime(PlanNode node) {
    return work(node).stream()
        .mapToDouble(
            one ->
                requireNonNullElse(one.segment().ms(), 0L) / (double) one.segment().steps().size())
        .sum();
  }

  public @Nullable PlanNode node(PlanStep step) {
    Long id = step.id();
    return id == null ? null : plan().nodes().get(id.intValue() - 1);
  }

  /** Both sides of a join; null where the plan was cut. */
  @Nullable Size input(PlanNode join) {
    Size outer = size(plan().outer(join));
    Size inner = size(plan().inner(join));
    return outer == null || inner == null ? null : outer.plus(inner);
  }

  public Plan plan() {
    return run.plan();
  }

  public Tables tables() {
    return tables;
  }

  List<Segment> segments() {
    return run.execution() == null ? List.of() : run.execution().segments().rows();
  }

  List<TimedStep> work(Step.Kind kind) {
    return work.stream().filter(one -> one.step().kind() == kind).toList();
  }

  List<TimedStep> work(PlanNode node) {
    return workByNode.getOrDefault(node.id(), List.of());
  }

  /** The step that produced the node's rows: of a two-phase aggregate, the second. */
  @Nullable TimedStep producer(PlanNode node) {
    TimedStep last = null;
    for (TimedStep one : work(node)) {
      last = one.step().kind().carriesOut(node) ? one : last;
    }
    return last;
  }

  /** The longest segment that worked on the node. */
  @Nullable Long ms(PlanNode node) {
    return longest(work(node));
  }

  /**
   * The time of a join that multiplies rows, with that of the sorts, windows and aggregates which
   * then work through them. Any other join has only its own.
   */
  @Nullable Long msWithItsRows(PlanNode join) {
    Size input = input(join);
    Size made = size(join);
    if (ms(join) == null
        || input == null
        || made == null
        || !made.measured()
        || made.rows() < 2 * input.rows()) {
      return ms(join);
    }
    Set<Segment> segments = Collections.newSetFromMap(new IdentityHashMap<>());
    for (PlanNode node = join;
        node != null && (node.equals(join) || !node.op().isJoin());
        node = plan().parent(node)) {
      work(node).forEach(one -> segments.add(one.segment()));
      Size passed = size(node);
      if (passed == null || passed.rows() < made.rows() / 2) {
        break;
      }
    }
    // Segments of one stream overlap.
    long total = segments.stream().mapToLong(segment -> requireNonNullElse(segment.ms(), 0L)).sum();
    return Math.min(total, requireNonNullElse(workingMs(), total));
  }

  static @Nullable Long longest(List<TimedStep> steps) {
    return steps.stream()
        .map(one -> one.segment().ms())
        .filter(Objects::nonNull)
        .max(Long::compare)
        .orElse(null);
  }

  /** The node's output; null where the plan was cut. */
  @Nullable Size size(@Nullable PlanNode node) {
    if (node == null) {
      return null;
    }
    TimedStep producer = producer(node);
    Size measured = producer == null ? null : producer.size();
    if (measured != null) {
      return measured;
    }
    Operator op = node.op();
    boolean passesRowsOn =
        node.is(Operator.Kind.HASH)
            || node.is(Operator.Kind.SORT)
            || op.name().contains("Materialize");
    Size input = passesRowsOn ? size(plan().outer(node)) : null;
    if (input != null && (input.measured() || op.rows() == null)) {
      return input;
    }
    Long rows = op.rows() == null && op.detail("Filter") == null ? rowsRead(node) : op.rows();
    return rows == null
        ? null
        : new Size(rows, (double) rows * requireNonNullElse(op.width(), 0L), false);
  }

  /** What a scan reads before its filter. EXPLAIN does not print it, but the cost gives it away. */
  public @Nullable Long rowsRead(PlanNode scan) {
    Operator op = scan.op();
    if (!scan.is(Operator.Kind.SCAN) || op.cost() == null) {
      return null;
    }
    int tests = Condition.testsIn(requireNonNullElse(op.detail("Filter"), ""));
    long fromCost = Math.round(op.cost() / (COST_PER_ROW * (1 + tests / 4.0)));
    return Math.max(fromCost, requireNonNullElse(op.rows(), 0L));
  }

  /** Time spent running, waits left out; null for a pasted plan. */
  @Nullable Long workingMs() {
    if (run.execution() == null) {
      return null;
    }
    Execution.Times times = run.execution().times();
    Long executing = times.executing();
    if (times.elapsed() == null || (run.state() == Run.State.DONE && executing != null)) {
      return executing;
    }
    return times.elapsed()
        - requireNonNullElse(times.queued(), 0L)
        - requireNonNullElse(times.lockWait(), 0L);
  }

  /** Whether losing this much is worth a finding. An unknown loss is, unless the run was quick. */
  boolean matters(@Nullable Long lostMs) {
    Long working = workingMs();
    if (lostMs == null) {
      return working == null || working >= FLOOR_MS || run.state() == Run.State.FAILED;
    }
    return lostMs >= FLOOR_MS && (working == null || lostMs >= FLOOR_SHARE * working);
  }

  /** "Its segment ran for 4m of the query's 5m.", where that was measured. */
  void sayTime(Finding.Builder draft, @Nullable Long ms) {
    Long elapsed = run.elapsedMs();
    if (ms != null && elapsed != null) {
      draft.says(
          "That part ran for {} of the query's {}.", Units.duration(ms), Units.duration(elapsed));
    }
  }

  void sayTimeWithItsRows(Finding.Builder draft, PlanNode join) {
    Long own = ms(join);
    Long all = msWithItsRows(join);
    sayTime(draft, own);
    if (own != null && all != null && all > own * (1 + FLOOR_SHARE)) {
      draft.says("With the steps that then work through its rows, it is {}.", Units.duration(all));
    }
  }

  /** Clear, unless there was no plan to look at. */
  Outcome clearByPlan(String template, Object... values) {
    return plan().nodes().isEmpty()
        ? Outcome.unknown("{}", requireNonNullElse(run.planGap(), "Redshift has recorded no plan."))
        : Outcome.clear(template, values);
  }

  /** Why a check that needs measured steps cannot tell. */
  Outcome unmeasured() {
    if (run.execution() == null) {
      return Outcome.unknown(
          run.estimate() != null
              ? "Only a run shows this."
              : "EXPLAIN does not show this; a query id would.");
    }
    String gap = run.execution().segments().gap();
    return Outcome.unknown(
        "{}", requireNonNullElse(gap, "Redshift has recorded no figure for it."));
  }

  /** Whether the statement is a COPY from files. */
  boolean isLoad() {
    Script script = script();
    return script != null && script.has("COPY");
  }

  /**
   * Of a join's keys, the position of the one that Redshift or a table already distributes by; else
   * -1.
   */
  public int keyToDistributeBy(PlanNode join, Site site) {
    List<Site.Key> outer = site.sides().get(0).keys();
    List<Site.Key> inner = site.sides().get(1).keys();
    for (int i = 0; i < outer.size() && outer.size() == inner.size(); i++) {
      if (outer.size() == 1
          || distributesBy(outer.get(i), join.op().detail("Outer Dist Key"))
          || distributesBy(inner.get(i), join.op().detail("Inner Dist Key"))) {
        return i;
      }
    }
    return -1;
  }

  private boolean distributesBy(Site.Key key, @Nullable String planned) {
    String column = key.column();
    return column != null
        && (Condition.keys(planned).stream().anyMatch(each -> column.equals(each.column()))
            || (key.table() != null && column.equals(tables.named(key.table()).distKey())));
  }

  /**
   * The rows of a table that each other join leaves in place today, by a key other than this
   * column.
   */
  public List<Long> colocatedJoins(Table table, String column, PlanNode except) {
    List<Long> rows = new ArrayList<>();
    for (PlanNode join : plan().nodes()) {
      Movement movement = join.op().movement();
      boolean byKey =
          movement == Movement.DS_DIST_NONE
              || movement == Movement.DS_DIST_INNER
              || movement == Movement.DS_DIST_OUTER;
      List<Site.Side> sides =
          byKey && !join.equals(except) ? new Sites(this).join(join).sides() : List.of();
      for (int i = 0; i < sides.size(); i++) {
        boolean stays = i == 0 ? !movement.redistributesOuter() : !movement.redistributesInner();
        List<String> keys =
            sides.get(i).keys().stream()
                .filter(key -> table.dotted().equals(key.table()))
                .map(Site.Key::column)
                .toList();
        if (stays && !keys.isEmpty() && !keys.contains(column)) {
          rows.add(requireNonNullElse(sides.get(i).rows(), 0L));
        }
      }
    }
    return rows;
  }

  /** Whether a loop's condition has an OR, for advice without the SQL. */
  public boolean joinsOnOr(PlanStep step) {
    return Condition.hasOr(joinFilter(step));
  }

  public boolean joinsOnNothing(PlanStep step) {
    return node(step) != null && joinFilter(step).isEmpty();
  }

  public boolean joinsOnRange(PlanStep step) {
    return Condition.allOf(joinFilter(step)).stream().filter(Condition::isRange).count() > 1;
  }

  private String joinFilter(PlanStep step) {
    PlanNode node = node(step);
    return node == null ? "" : requireNonNullElse(node.op().detail("Join Filter"), "");
  }
}
