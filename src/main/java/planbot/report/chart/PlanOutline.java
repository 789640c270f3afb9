package planbot.report.chart;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import planbot.plan.redshift.Operator;
import planbot.plan.redshift.Plan;
import planbot.plan.redshift.PlanNode;

/** The few nodes of a plan that fit on a phone, each under its nearest shown ancestor. */
final class PlanOutline {
  private static final int MOST_ROWS = 14;

  /**
   * One shown node.
   *
   * @param parent the index of the row above it in the tree; -1 for a root
   */
  record Row(PlanNode node, int parent, int depth) {}

  private PlanOutline() {}

  /** Takes the blamed nodes worst first. */
  static List<Row> of(Plan plan, List<PlanNode> blamed, ToLongFunction<PlanNode> rows) {
    Set<Integer> shown =
        byImportance(plan, blamed, rows)
            .map(PlanNode::id)
            .distinct()
            .limit(MOST_ROWS)
            .collect(Collectors.toCollection(TreeSet::new));
    List<Row> outline = new ArrayList<>();
    Map<Integer, Integer> indexById = new HashMap<>();
    for (int id : shown) {
      PlanNode node = plan.nodes().get(id - 1);
      PlanNode above = plan.above(node, ancestor -> shown.contains(ancestor.id()));
      int parent = above == null ? -1 : indexById.getOrDefault(above.id(), -1);
      indexById.put(id, outline.size());
      outline.add(new Row(node, parent, parent < 0 ? 0 : outline.get(parent).depth() + 1));
    }
    return outline;
  }

  /**
   * The culprits and what feeds them, the top, then the largest joins that move rows, and so on.
   */
  private static Stream<PlanNode> byImportance(
      Plan plan, List<PlanNode> blamed, ToLongFunction<PlanNode> rows) {
    Comparator<PlanNode> largestFirst = Comparator.comparingLong(rows).reversed();
    Stream<PlanNode> sources =
        blamed.stream()
            .flatMap(node -> plan.children(node).stream().limit(2))
            .flatMap(
                input -> Stream.concat(largestScan(plan, input, largestFirst), unlessHash(input)));
    Stream<PlanNode> rest =
        plan.nodes().stream()
            .sorted(Comparator.comparingInt(PlanOutline::rank).thenComparing(largestFirst));
    return Stream.of(blamed.stream(), plan.roots().stream().limit(1), sources, rest)
        .flatMap(Function.identity());
  }

  private static Stream<PlanNode> largestScan(Plan plan, PlanNode top, Comparator<PlanNode> order) {
    return plan.subtree(top).stream().filter(node -> node.op().table() != null).min(order).stream();
  }

  private static Stream<PlanNode> unlessHash(PlanNode node) {
    return node.is(Operator.Kind.HASH) ? Stream.empty() : Stream.of(node);
  }

  private static int rank(PlanNode node) {
    Operator op = node.op();
    if (op.movement().movesRows()) {
      return 0;
    }
    return switch (op.kind()) {
      case JOIN, NESTED_LOOP, SCAN, APPEND -> 1;
      case AGGREGATE, SORT, WINDOW -> 2;
      default -> 3;
    };
  }
}
