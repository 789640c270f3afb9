package planbot.advice;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import planbot.sql.Dialect;

/**
 * Seeded queries over {@link RandomData} with the waste that the laws look for, and near misses of
 * it.
 */
public final class WastefulQueries {
  private final Random random;
  private final boolean bigQuery;

  public WastefulQueries(Random random, Dialect dialect) {
    this.random = random;
    bigQuery = dialect == Dialect.BIGQUERY;
  }

  private int made;

  /** Some have a placeholder at the head of each condition. */
  public String next() {
    String sql = plain();
    return random.nextInt(5) == 0 ? sql.replaceAll(" (WHERE|ON) ", " $1 1 = 1 AND ") : sql;
  }

  private String plain() {
    return switch (made++ % 39) {
      case 0, 1 -> boundOnOneSide();
      case 2, 3 -> lateFilter();
      case 4 -> groupedWhole();
      case 5, 6 -> siblingAggregates();
      case 7 -> branches();
      case 8 -> totals();
      case 9 -> repeatedExpression();
      case 10 -> correlated();
      case 11, 12 -> unused();
      case 13 -> repeatsRemoved();
      case 14, 15 -> rankedAfterJoins();
      case 16 -> hiddenStart();
      case 17 -> copiedTotals();
      case 18, 19 -> lookedUpAggregates();
      case 20 -> lookups();
      case 21, 27 -> joinedBack();
      case 22 -> pairedByOrder();
      case 23 -> fullJoined();
      case 26 -> hiddenEquality();
      case 29 -> latestByRank();
      case 30 -> recentTotals();
      case 31, 32 -> filteredAfterFullJoin();
      case 33 -> topRows();
      case 34 -> bigQuery ? constantsFirst() : monthByNumber();
      case 35 -> bigQuery ? longSeries() : topRows();
      case 36 -> monthByNumber();
      case 37 -> boundOutsideSubquery();
      case 38 -> chainOfSteps();
      case 25 -> groupedBranches();
      case 24 -> filteredLast();
      default -> others();
    };
  }

  private String boundOnOneSide() {
    String start = pick("'2026-03-01'", "TIMESTAMP '2026-03-01 00:00:01'", "'2026-03-01 12:00:00'");
    String bound =
        pick(
            "from_at >= " + start,
            "from_at BETWEEN " + start + " AND '2026-03-15'",
            "CAST(from_at AS DATE) = '2026-03-01'",
            "from_at > " + start + " OR w = 1");
    String span = bigQuery ? "INTERVAL 2 DAY" : "INTERVAL '2 days'";
    String link =
        pick(
            "f.seen_at = d.from_at",
            "f.seen_at >= d.from_at",
            "f.seen_at BETWEEN d.from_at AND d.from_at + " + span,
            "f.seen_at > d.from_at - " + span,
            "CAST(f.seen_at AS DATE) = CAST(d.from_at AS DATE)",
            "f.seen_at < d.from_at");
    String side =
        pick(
                "(SELECT * FROM dims WHERE @)",
                "(SELECT k, MIN(from_at) AS from_at FROM dims WHERE @ GROUP BY k)",
                "(SELECT k, from_at FROM dims WHERE @ UNION ALL SELECT k, to_at FROM dims)",
                "dims")
            .replace("@", bound);
    boolean inWhere = random.nextInt(3) == 0;
    List<String> filters = new ArrayList<>(inWhere ? List.of(link) : List.of());
    if (side.equals("dims")) {
      filters.add("(" + bound + ")");
    }
    return "SELECT d.k, f.id FROM "
        + side
        + " d "
        + pick("JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
        + pick(" facts", " (SELECT * FROM facts)")
        + " f ON f.k = d.k"
        + (inWhere ? "" : " AND " + link)
        + (filters.isEmpty() ? "" : " WHERE " + String.join(" AND ", filters));
  }

  private String lateFilter() {
    String step =
        pick(
            "SELECT k, seen_at, "
                + pick("ROW_NUMBER()", "RANK()", "COUNT(*)")
                + " OVER (PARTITION BY "
                + pick("k", "k, seen_at")
                + " ORDER BY seen_at "
                + pick("DESC NULLS LAST", "DESC", "ASC", "DESC NULLS FIRST")
                + ", id) AS n FROM facts",
            "SELECT k, "
                + pick("MAX", "MAX", "MIN")
                + "(seen_at) AS seen_at, "
                + pick("1", "COUNT(*)")
                + " AS n FROM facts GROUP BY k",
            "SELECT k, CAST(seen_at AS DATE) AS seen_at, SUM(v) AS n FROM facts GROUP BY "
                + pick("1, 2", "ROLLUP (k, CAST(seen_at AS DATE))"),
            "SELECT DISTINCT d.k, f.seen_at, d.w AS n FROM dims d LEFT JOIN facts f ON f.k = d.k");
    return "WITH every AS (SELECT * FROM facts), step AS ("
        + step.replace("facts", pick("facts", "every"))
        + "), passed AS (SELECT * FROM step) SELECT s.k, s.seen_at, s.n, (SELECT COUNT(*) FROM every) AS total FROM "
        + pick("passed s", "step s", "extra e LEFT JOIN passed s ON s.k = e.x")
        + " WHERE s.seen_at "
        + pick(
            ">= '2026-03-01'",
            "> '2026-03-01'",
            "= '2026-03-01'",
            "BETWEEN '2026-03-01' AND '2026-03-08'");
  }

  private String filteredAfterFullJoin() {
    String sides =
        "WITH a AS (SELECT k, seen_at, "
            + pick("v FROM facts", "SUM(v) AS v FROM facts GROUP BY 1, 2")
            + "), b AS (SELECT k, from_at AS seen_at, to_at, w FROM dims), c AS (SELECT to_at AS seen_at, lo FROM dims), ";
    String joined =
        pick(
            "SELECT seen_at, v, w FROM a FULL JOIN b USING (" + pick("k, seen_at", "seen_at") + ")",
            "SELECT * FROM a FULL JOIN b USING (seen_at, k)"
                + pick("", " FULL JOIN c USING (seen_at)"),
            "SELECT COALESCE(a.seen_at, b.seen_at) AS seen_at, v, w FROM a FULL JOIN b ON "
                + pick(
                    "a.seen_at = b.seen_at AND a.k = b.k",
                    "a.seen_at = b.to_at",
                    "a.k = b.k",
                    "b.seen_at = a.seen_at")
                + pick("", " LEFT JOIN extra e ON e.x = a.k"),
            "SELECT COALESCE(c.seen_at, b.seen_at, a.seen_at) AS seen_at, v, w FROM a FULL JOIN b ON a.seen_at = b.seen_at FULL JOIN c ON c.seen_at = "
                + pick("a.seen_at", "COALESCE(a.seen_at, b.seen_at)", "b.to_at"));
    return sides
        + "j AS ("
        + joined
        + ") SELECT seen_at, v, w FROM "
        + pick(
            "j",
            "(SELECT seen_at, v, SUM(w) AS w FROM j GROUP BY 1, 2) s",
            "(SELECT seen_at, v, COUNT(*) OVER () AS w FROM j) s")
        + " WHERE seen_at "
        + pick(
            ">= '2026-03-01'", "> '2026-03-01 00:00:00'", "BETWEEN '2026-03-01' AND '2026-03-08'");
  }

  /** The id breaks every tie. */
  private String topRows() {
    String order = "ORDER BY " + pick("v DESC, id", "name NULLS FIRST, f.id DESC", "id");
    String ranked =
        "SELECT "
            + pick("id, v", "*", "f.name")
            + ", ROW_NUMBER() OVER ("
            + order
            + ") AS place FROM facts f"
            + where();
    return pick(
        "SELECT * FROM ("
            + ranked
            + ") s WHERE "
            + pick("place <= 3", "place < 3", "place = 2", "place > 2", "4 >= place AND place > 1"),
        "WITH s AS ("
            + ranked
            + ") SELECT a.place, b.place AS other FROM s a JOIN s b ON a.place < b.place WHERE a.place <= 2"
            + pick("", " AND b.place < 5"),
        ranked
            + " "
            + pick(order, "ORDER BY place", "ORDER BY place DESC", "ORDER BY f.id")
            + " LIMIT 3"
            + pick("", " OFFSET 1"));
  }

  private String constantsFirst() {
    String key = pick("", "k, ", "f.k, j + 1 AS next_j, ");
    return "SELECT n, "
        + key
        + pick(
            "SUM(v) * n AS scaled",
            "COUNT(*) AS row_total, MAX(v) + COUNT(*) + n AS most",
            "SUM(v * n) AS scaled",
            "SUM(COUNT(*)) OVER (PARTITION BY n) AS all_rows")
        + " FROM facts f"
        + pick(", ", " CROSS JOIN ")
        + "UNNEST(GENERATE_ARRAY(1, 3)) AS n"
        + pick("", " LEFT JOIN extra e ON e.x = f.j")
        + pick(where(), " WHERE v > 99999", " WHERE v > n")
        + " GROUP BY "
        + (key.isEmpty() ? "n" : key.startsWith("k") ? "k, n" : "1, 2, 3");
  }

  private String longSeries() {
    String days =
        "SELECT dim_id, day_kept FROM (SELECT * FROM dims WHERE to_at < '2027-01-01' AND from_at > '2026-01-01') d CROSS JOIN UNNEST(GENERATE_DATE_ARRAY(CAST(from_at AS DATE), CAST(to_at AS DATE))) AS day_kept";
    String filter =
        " WHERE day_kept "
            + pick(
                ">= '2026-03-02'",
                "> DATE '2026-03-01'",
                "= DATE '2026-03-02'",
                "BETWEEN DATE '2026-03-02' AND DATE '2026-03-08'");
    return pick(
        days + filter,
        "SELECT * FROM (SELECT day_kept, "
            + pick("COUNT(*) AS n FROM (@) s GROUP BY 1", "COUNT(*) OVER () AS n FROM (@) s")
                .replace("@", days)
            + ") t"
            + filter);
  }

  private String monthByNumber() {
    return "SELECT id FROM facts WHERE EXTRACT(YEAR FROM seen_at) = "
        + pick("2026", "2025")
        + pick(" AND ", " AND v > 0 AND ", " OR ")
        + "EXTRACT(MONTH FROM seen_at) = "
        + pick("2", "3", "12");
  }

  private String boundOutsideSubquery() {
    String test = "f.k = d.k AND f.seen_at " + pick("=", ">=", "<") + " d.from_at";
    return "SELECT d.dim_id FROM dims d WHERE d.from_at >= '2026-03-01' "
        + pick("AND", "AND", "OR")
        + pick(" EXISTS", " NOT EXISTS")
        + " (SELECT 1 FROM facts f WHERE "
        + test
        + ")";
  }

  /** Each step may make another's work needless, but not both at once. */
  private String chainOfSteps() {
    StringBuilder sql = new StringBuilder("WITH s0 AS (SELECT id, k, j FROM facts)");
    for (int i = 0; i < 4; i++) {
      sql.append(
          ", s%d AS (%s)"
              .formatted(
                  i + 1,
                  pick(
                          "SELECT DISTINCT k AS id, k, j FROM @",
                          "SELECT DISTINCT * FROM @",
                          "SELECT DISTINCT MAX(id) AS id, k, j FROM @ GROUP BY k, j",
                          "SELECT * FROM @ UNION"
                              + (bigQuery ? " DISTINCT " : " ")
                              + "SELECT k, k, j FROM dims",
                          "SELECT DISTINCT s.* FROM @ s LEFT JOIN dims d ON d.k = s.k",
                          "SELECT * FROM @ ORDER BY j")
                      .replace("@", "s" + i)));
    }
    return sql + " SELECT " + pick("*", "DISTINCT k", "COUNT(*) AS n", "MAX(j) AS n") + " FROM s4";
  }

  private String hiddenStart() {
    String age =
        bigQuery
            ? "DATETIME_DIFF(DATETIME '2026-03-09 06:00:00', CAST(seen_at AS DATETIME), @)"
            : "DATEDIFF('@', "
                + pick("seen_at", "CAST(seen_at AS DATE)")
                + ", TIMESTAMP '2026-03-09 06:00:00')";
    String test =
        age.replace("@", bigQuery ? "DAY" : pick("day", "month"))
            + pick(" < 1", " <= 7", " = 8", " > 3");
    return pick(
        "SELECT id FROM facts WHERE " + test,
        "SELECT dim_id FROM dims WHERE to_at >= "
            + pick("'2026-03-01 12:00:00'", "DATE '2026-03-08'"),
        "WITH every AS (SELECT * FROM facts) SELECT a.id FROM (SELECT * FROM every WHERE "
            + test
            + ") a JOIN every b ON b.k = a.k",
        "SELECT d.dim_id, f.id FROM dims d LEFT JOIN facts f ON f.k = d.k AND " + test);
  }

  private String copiedTotals() {
    if (bigQuery && random.nextBoolean()) {
      return "SELECT DISTINCT k, "
          + pick("FIRST_VALUE", "LAST_VALUE")
          + pick("(v IGNORE NULLS)", "(name)")
          + " OVER w AS n, COUNT(*) OVER w AS m FROM facts"
          + where()
          + " WINDOW w AS (PARTITION BY k ORDER BY j"
          + pick("", " DESC")
          + ", id"
          + pick(" ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)", ")");
    }
    String keys = pick("k", "k, j");
    String over = " OVER (" + pick("PARTITION BY " + keys, "PARTITION BY k", "") + ")";
    return "SELECT "
        + pick("DISTINCT " + keys, "DISTINCT " + keys + ", 1 AS one", "id")
        + ", "
        + pick("SUM(v)", "COUNT(*)", "MIN(name)")
        + over
        + " AS n, MAX(v)"
        + over
        + pick("", " + 1", " - v")
        + " AS m FROM facts"
        + pick("", " LEFT JOIN extra e ON e.x = k")
        + where();
  }

  private String lookedUpAggregates() {
    boolean using = random.nextBoolean();
    return "WITH a AS (SELECT k, "
        + pick("COUNT(*)", "SUM(v)")
        + " AS n FROM facts"
        + where()
        + " GROUP BY k), b AS (SELECT t.k, "
        + pick("COUNT(*)", "COUNT(DISTINCT t.j)", "MAX(t.v) - MIN(t.v)")
        + " AS "
        + pick("m", "m", "n")
        + " FROM facts t"
        + where()
        + " GROUP BY 1) SELECT "
        + pick("*", "d.dim_id, a.n, b.k AS matched", "d.dim_id, a.k, a.n", "d.dim_id, a.n, b.*")
        + " FROM dims d "
        + pick("LEFT JOIN", "LEFT JOIN", "JOIN")
        + (using ? " a USING (k)" : " a ON a.k = d.k")
        + pick(" LEFT JOIN", " LEFT JOIN", " JOIN")
        + (using ? " b USING (k)" : " b ON b.k = " + pick("d.k", "d.k", "d.j", "a.k"));
  }

  private String lookups() {
    String join =
        pick(" LEFT JOIN ", " LEFT JOIN ", " LEFT JOIN ", " JOIN ") + pick("facts", "firsts");
    return "WITH firsts AS (SELECT k, j, MIN(v) AS v, MAX(id) AS id FROM facts GROUP BY k, j) SELECT d.dim_id, "
        + pick("a.v, b.v AS other", "a.k, COALESCE(b.id, a.id) AS id", "a.*")
        + " FROM dims d"
        + join
        + " a ON a.k = d.k AND a.j = 1"
        + pick("", " AND a.id < 9")
        + join
        + " b ON "
        + pick("d.k", "d.k", "d.j", "a.k")
        + " = b.k AND "
        + pick("b.j = 2", "(b.j = 1 OR b.v > 0)", "b.id = 3")
        + pick("", " WHERE b.v IS NULL");
  }

  private String joinedBack() {
    String input = pick("s", "s", "facts");
    boolean using = random.nextInt(4) == 0;
    String on =
        using
            ? " USING (k)"
            : " ON g.k = " + pick("r.k", "r.k", "r.k", "r.j") + pick("", "", " AND g.m = r.v");
    boolean second = random.nextInt(3) == 0;
    return (input.equals("s")
            ? "WITH s AS (SELECT f.id, f.k, f.j, f.v FROM facts f LEFT JOIN extra e ON e.x = f.j), "
            : "WITH ")
        + "g AS (SELECT t.k, "
        + pick(
            "MAX(t.v)", "COUNT(*)", "SUM(v) - MIN(v)", "COUNT(DISTINCT j)", "MOD(MAX(v), COUNT(*))")
        + " AS m FROM "
        + input
        + " t"
        + pick("", "", " WHERE v > 0", " WHERE t.j > 0", " WHERE j > 0 AND v < 2")
        + " GROUP BY "
        + pick("1", "t.k", "t.k", "t.k, j")
        + pick("", "", " HAVING COUNT(*) > 1")
        + "), h AS (SELECT j, MIN(id) AS first_id FROM "
        + input
        + " GROUP BY j) SELECT "
        + pick("r.id, g.m", "r.id, g.k, r.v - m AS gap", "id, v", "r.*, g.m", using ? "k, m" : "m")
        + (second ? ", first_id" : "")
        + " FROM "
        + pick(
            input + " r JOIN g",
            input + " r LEFT JOIN g",
            input + " r LEFT JOIN g",
            "g JOIN " + input + " r")
        + on
        + (second ? pick(" JOIN", " LEFT JOIN") + " h ON h.j = r.j" : "")
        + pick("", "", " WHERE r.j > 0", " WHERE g.k IS NULL");
  }

  private String fullJoined() {
    boolean using = random.nextBoolean();
    return "WITH a AS (SELECT k, "
        + pick("COUNT(*)", "SUM(v)")
        + " AS n FROM facts"
        + where()
        + " GROUP BY k), b AS (SELECT t.k, "
        + pick("COUNT(DISTINCT t.j)", "MAX(t.v) - MIN(t.v)")
        + " AS n FROM facts t"
        + where()
        + " GROUP BY 1), c AS (SELECT k, MAX(id) AS last_id FROM facts"
        + where()
        + " GROUP BY k) SELECT "
        + pick(using ? "k" : "COALESCE(a.k, b.k) AS k", "a.k", "b.k")
        + ", a.n, b.n AS m FROM a FULL JOIN b "
        + (using
            ? "USING (k)" + pick("", " FULL JOIN c USING (k)", " LEFT JOIN dims d USING (k)")
            : "ON b.k = a.k" + pick("", " AND a.n > 1"))
        + pick("", " WHERE b.k IS NULL");
  }

  private String hiddenEquality() {
    String other = pick("d.k = f.k", "d.k = f.k AND d.w > 0", "d.j = f.j", "FALSE");
    return "SELECT f.id, d.dim_id FROM facts f "
        + pick("JOIN", "LEFT JOIN")
        + " dims d ON "
        + pick(
                "CASE WHEN f.v > 0 THEN d.k = f.k AND d.j = f.j ELSE @ END",
                "CASE WHEN d.k = f.k THEN @ END",
                "CASE f.j WHEN 1 THEN d.k = f.k WHEN 2 THEN @ END",
                "(d.k = f.k AND f.v > 0) OR (@)",
                "CASE d.k = f.k WHEN FALSE THEN @ ELSE d.k = f.k END")
            .replace("@", other);
  }

  private String filteredLast() {
    return "SELECT "
        + pick("f.id, d.dim_id", "f.*", "COUNT(*) AS n")
        + " FROM facts f "
        + pick("JOIN", "JOIN", "LEFT JOIN")
        + " dims d ON d.k = f.k AND d.w < f.v "
        + pick("JOIN", "JOIN", "LEFT JOIN")
        + " extra e ON e.x = "
        + pick("f.j", "d.j")
        + pick(" AND e.z > 0", " WHERE e.z > 0");
  }

  private String pairedByOrder() {
    String items =
        pick(
            "DISTINCT d.dim_id, f.k",
            "d.dim_id, COUNT(DISTINCT f.k) AS n",
            "d.dim_id, MAX(f.j) AS n",
            "f.k, MAX(d.w) AS n",
            "DISTINCT d.dim_id, f.seen_at");
    return "SELECT "
        + items
        + " FROM dims d "
        + pick("JOIN", "LEFT JOIN", "RIGHT JOIN")
        + " facts f ON "
        + pick("d.from_at >= f.seen_at", "f.v > d.w", "f.j = d.j AND f.seen_at < d.to_at")
        + pick("", " AND f.name = 'a'", " WHERE f.j > 0", " WHERE f.k IS NULL")
        + (items.startsWith("DISTINCT") ? "" : " GROUP BY 1");
  }

  private String latestByRank() {
    String function = pick("RANK", "DENSE_RANK", "ROW_NUMBER");
    String rank =
        function
            + "() OVER (ORDER BY "
            + pick("seen_at DESC", "seen_at", "v DESC", "id DESC")
            + (function.equals("ROW_NUMBER") ? ", id)" : ")");
    return bigQuery && random.nextBoolean()
        ? "SELECT "
            + pick(
                "id, v FROM facts WHERE j > 0 QUALIFY " + rank,
                "id, " + rank + " AS r FROM facts QUALIFY r")
            + " = 1"
        : "SELECT * FROM (SELECT id, "
            + rank
            + " AS r FROM facts"
            + where()
            + ") ranked WHERE r "
            + pick("= 1", "= 1", "<= 2");
  }

  private String recentTotals() {
    return "SELECT k, SUM(CASE WHEN seen_at >= '2026-03-01' THEN v ELSE 0 END) AS n, COUNT(CASE WHEN "
        + pick("seen_at > '2026-02-01'", "v > 0")
        + " THEN 1 END) AS m FROM facts GROUP BY k";
  }

  private String groupedWhole() {
    if (random.nextInt(3) == 0) {
      return "WITH few AS (SELECT k, j, w FROM dims WHERE from_at >= '2026-03-01'), every AS ("
          + pick(
              "SELECT k, j, SUM(v) AS n FROM facts GROUP BY k, j",
              "SELECT k, MAX(j) AS j, SUM(v) AS n FROM facts GROUP BY k",
              "SELECT k, j, COUNT(*) OVER (PARTITION BY " + pick("k", "k, j") + ") AS n FROM facts")
          + ") SELECT few.w, every.n FROM few "
          + pick("JOIN", "LEFT JOIN")
          + " every "
          + pick("USING (k, j)", "ON every.j = few.w AND every.k = few.k")
          + pick("", " WHERE few.w > 0 OR few.j = 1");
    }
    return "WITH few AS (SELECT k, w FROM dims WHERE from_at >= '2026-03-01'), every AS ("
        + pick(
            "SELECT k, SUM(v) AS n FROM facts GROUP BY k",
            "SELECT k, COUNT(*) OVER (PARTITION BY " + pick("k", "k, j", "j") + ") AS n FROM facts")
        + (random.nextInt(3) == 0
            ? ") SELECT n FROM every WHERE k "
                + pick("IN", "IN", "NOT IN")
                + " (SELECT "
                + pick("k", "w", "MAX(k)")
                + " FROM few)"
            : ") SELECT few.w, every.n FROM few "
                + pick("JOIN", "LEFT JOIN", "RIGHT JOIN")
                + " every "
                + pick("USING (k)", "ON every.k = few.k"));
  }

  private String siblingAggregates() {
    String first =
        pick(
            "SELECT DISTINCT k FROM facts" + where(),
            "SELECT k, COUNT(*) AS n FROM facts" + where() + " GROUP BY k");
    String using = pick("USING (k)", "ON b.k = a.k");
    return "WITH a AS ("
        + first
        + "), b AS (SELECT t.k, "
        + pick(
            "COUNT(*)",
            "SUM(t.v)",
            "COUNT(DISTINCT t.j)",
            "MAX(t.v) - MIN(t.v)",
            "STRING_AGG(t.name, ',' ORDER BY t.name)")
        + " AS "
        + pick("m", "n")
        + " FROM facts t"
        + where()
        + " GROUP BY 1), c AS (SELECT k, AVG(amount) AS mean FROM facts"
        + where()
        + " GROUP BY k) SELECT "
        + pick(
            "*",
            "a.k, c.mean, b.k AS matched",
            "a.*, c.mean",
            "a.k, COALESCE(c.mean, 0) AS mean, b.*",
            "a.k, mean")
        + " FROM a "
        + pick("LEFT JOIN", "LEFT JOIN", "JOIN", "FULL JOIN")
        + " b "
        + using
        + pick(" LEFT JOIN", " JOIN", " FULL JOIN")
        + " c "
        + (using.startsWith("ON") ? "ON a.k = c.k" : using);
  }

  private String branches() {
    if (random.nextInt(4) == 0) {
      return "SELECT "
          + pick("*", "f.*")
          + ", 1 AS kind FROM facts f"
          + where()
          + " UNION ALL SELECT "
          + pick("*", "t.*")
          + ", v FROM facts t"
          + where()
          + " UNION ALL SELECT *, 3 FROM facts"
          + where();
    }
    String from = pick(" FROM facts f", " FROM facts f JOIN extra e ON e.x = f.k");
    return "SELECT id, 'key' AS kind, k AS val"
        + from
        + where()
        + " UNION ALL SELECT f.id, 'other', j"
        + from
        + where()
        + pick("", " UNION ALL SELECT id, name, " + pick("v", "NULL") + from + where())
        + pick("", " UNION ALL SELECT dim_id, 'dim', w FROM dims");
  }

  private String groupedBranches() {
    boolean keyed = random.nextBoolean();
    String key = keyed ? "k, " : "";
    String groups = keyed ? " GROUP BY k" : "";
    return "SELECT "
        + key
        + "'rows' AS metric, "
        + pick("COUNT(*)", "MAX(v) - MIN(v)")
        + " AS n FROM facts"
        + where()
        + groups
        + " UNION ALL SELECT "
        + key
        + "'keys', "
        + pick("COUNT(DISTINCT f.j)", "SUM(f.v)", "COUNT(*)")
        + " FROM facts f"
        + where()
        + groups
        + pick("", " UNION ALL SELECT " + key + "'dims', COUNT(*) FROM dims" + groups);
  }

  private String totals() {
    return "SELECT (SELECT COUNT(*) FROM facts"
        + where()
        + ") AS n, (SELECT "
        + pick("SUM(v)", "MAX(v) + 1", "COUNT(name)")
        + " FROM facts"
        + where()
        + ") AS m"
        + pick("", " FROM extra", ", e.* FROM extra e WHERE x < (SELECT MAX(k) FROM facts)");
  }

  private String repeatedExpression() {
    String costly = pick("REGEXP_REPLACE(name, 'a', 'b')", "SUM(v) OVER (PARTITION BY f.k)");
    return ("SELECT f.id, @ AS one, CASE WHEN f.j > 0 THEN @ END AS two, @ IS NULL AS three FROM facts f"
            + pick("", " LEFT JOIN extra e ON e.x = f.k")
            + where())
        .replace("@", costly);
  }

  private String correlated() {
    if (random.nextInt(3) == 0) {
      return "SELECT a.id, (SELECT "
          + pick("COUNT(*)", "MAX(b.v)", "MIN(b.name)", "COUNT(b.j)")
          + " FROM facts b WHERE "
          + pick("b.k = a.k AND ", "a.j = b.j AND ", "")
          + pick("b.v < a.v", "a.v <= b.v", "b.id <= a.id", "b.v < a.j")
          + ") AS n FROM facts a"
          + pick("", " WHERE a.j > 0", " RIGHT JOIN extra e ON e.x = a.k");
    }
    String rows =
        " FROM facts f WHERE "
            + pick("f.k = d.k", "d.k = f.k AND f.j = d.j", "f.k = d.k AND f.v > 0", "f.k < d.k")
            + ")";
    return "SELECT "
        + pick("d.dim_id", "*")
        + ", (SELECT "
        + pick("COUNT(*)", "SUM(f.v)", "COUNT(f.v)")
        + rows
        + " AS n FROM dims d"
        + pick("", " WHERE d.lo < (SELECT MAX(f.v)" + rows);
  }

  private String unused() {
    String joined =
        "SELECT "
            + pick(
                "f.id, f.v, d.w",
                "f.*",
                "f.id, f.v",
                "f.id, f.v, d.*",
                "f.id, f.v, RANK() OVER (ORDER BY f.v) AS w")
            + " FROM facts f LEFT JOIN "
            + pick("dims", "(SELECT k, MAX(w) AS w FROM dims GROUP BY k)")
            + " d "
            + pick("ON d.k = f.k", "USING (k)", "ON d.k = f.k AND d.w > 0")
            + pick("", "", " WHERE d.w IS NULL");
    return "WITH joined AS ("
        + joined
        + ") SELECT "
        + pick("id, v", "DISTINCT v", "COUNT(*) AS n", "*")
        + " FROM "
        + pick("joined", "(SELECT * FROM joined) s");
  }

  private String repeatsRemoved() {
    String union =
        pick("SELECT DISTINCT", "SELECT")
            + " 'fact' AS kind, k, j FROM facts UNION"
            + (bigQuery ? " DISTINCT " : " ")
            + "SELECT DISTINCT "
            + pick("'dim'", "'fact'")
            + ", k, j FROM dims";
    return pick(
        union,
        "SELECT MAX(k) AS most FROM (" + union + ") s",
        "SELECT COUNT(*) AS n FROM (" + union + ") s",
        "SELECT DISTINCT " + pick("k, j", "k") + ", COUNT(*) AS n FROM facts GROUP BY k, j",
        "SELECT DISTINCT s.k, s.n FROM (SELECT k, COUNT(*) AS n FROM facts GROUP BY k) s"
            + pick("", " JOIN extra e ON e.x = s.k"));
  }

  /** It returns only what it sorts by, so that ties change nothing. */
  private String rankedAfterJoins() {
    return "SELECT id, w, z FROM (SELECT f.id, d.w, e.z, ROW_NUMBER() OVER (PARTITION BY f.id ORDER BY "
        + pick("d.w DESC, e.z", "e.z NULLS LAST, d.w", "d.w + e.z, d.w, e.z")
        + ") AS place FROM facts f "
        + pick("JOIN", "LEFT JOIN")
        + " dims d ON d.k = f.k"
        + pick("", " AND d.lo > 0", " AND d.lo < f.v")
        + " LEFT JOIN extra e ON e.x = "
        + pick("f.j", "d.j")
        + pick("", " WHERE d.hi > 0", " WHERE e.z IS NULL")
        + ") s WHERE place = "
        + pick("1", "1", "2");
  }

  private String others() {
    String order = " ORDER BY v " + pick("DESC", "ASC") + ", id)";
    return pick(
        "SELECT MAX(seen_at) AS latest FROM facts",
        "SELECT ROW_NUMBER() OVER (ORDER BY id) AS fact_id, v FROM facts",
        "SELECT c.n, f.k, SUM(f.v) AS total FROM facts f CROSS JOIN (SELECT 1 AS n UNION ALL SELECT 2) c GROUP BY 1, 2",
        !bigQuery
            ? "SELECT MAX(seen_at) AS latest FROM facts WHERE v > 0"
            : "SELECT k, "
                + pick("ARRAY_AGG(name" + order, "ARRAY_REVERSE(ARRAY_AGG(name" + order + ")")
                + "[OFFSET(0)] AS label FROM facts GROUP BY k");
  }

  private String where() {
    return pick(
        "",
        " WHERE v > 0",
        " WHERE name = 'a'",
        " WHERE v > 0 AND j = 1",
        " WHERE j = 1 OR v IS NULL");
  }

  private String pick(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
