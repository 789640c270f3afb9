package planbot.rule.redshift;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Builds EXPLAIN text for tests, inputs inside their operators. */
public final class Plans {
  private Plans() {}

  public static String scan(String table, long rows, String... details) {
    return node("Seq Scan on " + table, rows, 20, List.of(details));
  }

  /** A hash join on {@code id}. */
  public static String join(String movement, String outer, String inner) {
    return joinOn("(\"outer\".id = \"inner\".id)", movement, outer, inner);
  }

  public static String joinOn(String condition, String movement, String outer, String inner) {
    String hash = node("Hash", rows(inner), 20, List.of(), inner);
    return node(
        "Hash Join " + movement, rows(outer), 20, List.of("Hash Cond: " + condition), outer, hash);
  }

  public static String node(
      String operator, long rows, int width, List<String> details, String... inputs) {
    StringBuilder text =
        new StringBuilder(
            "XN %s  (cost=0.00..%d.00 rows=%d width=%d)\n"
                .formatted(operator, rows / 100, rows, width));
    details.forEach(detail -> text.append("  ").append(detail).append('\n'));
    for (String input : inputs) {
      text.append("  ->  ").append(input.indent(6).stripLeading());
    }
    return text.toString();
  }

  /** A union of three-table joins, with a large broadcast in the middle one. */
  public static String wide(int branches) {
    String[] inputs = new String[branches];
    for (int i = 0; i < branches; i++) {
      String inner =
          scan("customer_profile_snapshots_" + i, i == branches / 2 ? 80_000_000 : 900L + i);
      String first = join("DS_BCAST_INNER", scan("events_" + i, 5_000_000L + i * 100_000L), inner);
      inputs[i] =
          node(
              "Subquery Scan s" + i,
              5_000_000,
              20,
              List.of(),
              join("DS_DIST_ALL_NONE", first, scan("dates", 365)));
    }
    return node("Append", 5_000_000L * branches, 20, List.of(), inputs);
  }

  private static long rows(String plan) {
    Matcher rows = Pattern.compile("rows=(\\d+)").matcher(plan);
    return rows.find() ? Long.parseLong(rows.group(1)) : 0;
  }
}
