package planbot.rule.redshift;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Diagnosis;
import planbot.diagnosis.Finding;
import planbot.plan.redshift.Plan;

/** Puts suspects in the order in which they are worth fixing. */
final class Ranking {
  /** Segments run side by side and share their time, so losses this close are one loss. */
  private static final double SAME_LOSS = 0.7;

  /** Within one loss, causes come before their symptoms. */
  private static final List<Cause> CAUSES_FIRST =
      List.of(
          Cause.BLOCKED,
          Cause.QUEUED,
          Cause.COMPILE,
          Cause.NESTED_LOOP,
          Cause.SERIAL,
          Cause.SKEW,
          Cause.ZONE_MAP,
          Cause.BROADCAST,
          Cause.SPILL,
          Cause.REDISTRIBUTION,
          Cause.LARGE_SORT);

  /** A bad step shapes the plan above it, and estimates are rough: it leads from this share. */
  private static final double DEEPER_SHARE = 0.25;

  /** What the planner chose from its statistics, and might not choose again. */
  private static final Set<Cause> PLANNERS_CHOICE =
      EnumSet.of(
          Cause.BROADCAST, Cause.REDISTRIBUTION, Cause.SERIAL, Cause.SPILL, Cause.LARGE_SORT);

  private Ranking() {}

  static List<Finding> worst(List<Suspect> suspects, Evidence evidence) {
    List<Suspect> rest = new ArrayList<>(suspects);
    Suspect statistics =
        rest.stream().filter(s -> s.cause() == Cause.STALE_STATS).findFirst().orElse(null);
    rest.removeIf(suspect -> suspect.cause() == Cause.STALE_STATS);
    List<Suspect> order = new ArrayList<>();
    while (!rest.isEmpty() && order.size() < Diagnosis.MOST_FINDINGS) {
      Suspect next = next(rest, evidence.plan());
      rest.remove(next);
      if (statistics != null && restsOnBadStatistics(next, evidence)) {
        order.add(statistics);
        statistics = null;
      }
      order.add(next);
    }
    if (statistics != null) {
      order.add(statistics);
    }
    return order.stream().limit(Diagnosis.MOST_FINDINGS).map(Suspect::finding).toList();
  }

  private static boolean restsOnBadStatistics(Suspect suspect, Evidence evidence) {
    return PLANNERS_CHOICE.contains(suspect.cause())
        && suspect.node() != null
        && StatisticsRule.misled(evidence, suspect.node());
  }

  private static Suspect next(List<Suspect> suspects, Plan plan) {
    long most = suspects.stream().mapToLong(Ranking::lost).max().orElseThrow();
    if (most >= 0) {
      return suspects.stream()
          .filter(suspect -> lost(suspect) >= SAME_LOSS * most)
          .min(
              Comparator.comparingInt((Suspect suspect) -> CAUSES_FIRST.indexOf(suspect.cause()))
                  .thenComparingLong(suspect -> -lost(suspect)))
          .orElseThrow();
    }
    Suspect heaviest = Collections.max(suspects, Comparator.comparingDouble(Suspect::bytes));
    Suspect deepest = heaviest;
    for (Suspect suspect :
        suspects.stream().sorted(Comparator.comparingDouble(s -> -s.bytes())).toList()) {
      if (suspect.bytes() >= DEEPER_SHARE * heaviest.bytes()
          && suspect.node() != null
          && deepest.node() != null
          && plan.isBeneath(suspect.node(), deepest.node())) {
        deepest = suspect;
      }
    }
    return deepest;
  }

  private static long lost(Suspect suspect) {
    return requireNonNullElse(suspect.lostMs(), -1L);
  }
}
