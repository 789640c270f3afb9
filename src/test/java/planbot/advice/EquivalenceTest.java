package planbot.advice;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import planbot.advice.flow.Together;
import planbot.diagnosis.Probe;
import planbot.diagnosis.Rewrite;
import planbot.diagnosis.Rewrite.Effect;
import planbot.sql.Catalog;
import planbot.sql.Dialect;

/** Runs rewrites against their originals. {@code -Dplanbot.cases=10000} runs more of them. */
class EquivalenceTest {

  private static final int CASES = Integer.getInteger("planbot.cases", 1_100);
  private static final String CONDITIONAL = "(conditional, with the condition met)";
  private static final String HOT_ONLY = "salt-join (only the hot values)";
  private static final int QUERIES_PER_DATA_SET = 6;

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void rewritesKeepRowsColumnsAndTypes(Dialect dialect) throws SQLException {
    Random random = new Random(Long.getLong("planbot.seed", 1));
    RandomQueries queries = new RandomQueries(random, dialect);
    TypedQueries typed = new TypedQueries(random, dialect);
    WastefulQueries wasteful = new WastefulQueries(random, dialect);
    Catalog known = RandomData.catalog(dialect).orElse(TypedData.catalog(dialect));
    Map<String, Integer> compared = new TreeMap<>();
    List<String> faults = new ArrayList<>();
    int refused = 0;
    int made = 0;
    List<String> expected =
        Forced.rewrites().stream()
            .filter(remedy -> remedy.engines().stream().anyMatch(each -> each.dialect() == dialect))
            .map(Remedy::id)
            // MERGE has a test of its own, and DuckDB has no geography.
            .filter(id -> !id.matches("prune-merge-target|within-distance"))
            .toList();
    try (TestEngine engine = new TestEngine(dialect)) {
      engine.execute(RandomData.TABLES + TypedData.tables(dialect));
      while (faults.size() < 3) {
        boolean enough =
            compared.values().stream().mapToInt(n -> n).sum()
                    - compared.getOrDefault(CONDITIONAL, 0)
                >= CASES;
        // Some rewrites fit few of the queries, so they go on until each has been tried.
        if (enough && (compared.keySet().containsAll(expected) || made > 2 * CASES)) {
          break;
        }
        if (made++ % QUERIES_PER_DATA_SET == 0) {
          engine.execute(RandomData.refill(random) + TypedData.refill(random));
        }
        String sql =
            enough && made % 8 < 4
                ? wasteful.next()
                : made % 4 == 0
                    ? typed.next()
                    : made % 4 == 1 || made % 8 == 2 ? wasteful.next() : queries.next();
        TestEngine.Result original;
        try {
          original = engine.query(sql);
        } catch (SQLException invalid) {
          // Such as a full join without an equality, which PostgreSQL refuses.
          refused++;
          continue;
        }
        check(
            engine,
            dialect,
            sql,
            original,
            made % 5 == 0,
            random.nextBoolean() ? known : Catalog.EMPTY,
            compared,
            faults);
      }
    }
    System.out.println(
        dialect + ": " + compared + " from " + made + " queries, " + refused + " refused");
    assertThat(faults).isEmpty();
    assertThat(refused).isLessThan(made / 5);
    assertThat(compared.keySet()).contains(HOT_ONLY).containsAll(expected);
  }

  private static void check(
      TestEngine engine,
      Dialect dialect,
      String sql,
      TestEngine.Result original,
      boolean withProbes,
      Catalog catalog,
      Map<String, Integer> compared,
      List<String> faults) {
    List<Forced.Attempt> attempts = new ArrayList<>(Forced.everywhere(sql, dialect, catalog));
    attempts.addAll(Forced.withLargerRightSide(sql, dialect, catalog));
    attempts.addAll(Together.everyPlace(Forced.query(sql, dialect, catalog)));
    attempts.addAll(Forced.fitted(sql, dialect, catalog, new Random(sql.hashCode())));
    String running = sql;
    try {
      for (Forced.Attempt attempt : attempts) {
        Rewrite rewrite = attempt.rewrite();
        if (rewrite == null) {
          assertThat(attempt.reason()).as(sql).doesNotContain("the result would", "edits overlap");
          continue;
        }
        boolean holds = rewrite.effect() == Effect.SAME;
        if (rewrite.effect() == Effect.CONDITIONAL) {
          running = rewrite.conditionCheck().sql();
          if (rewrite.conditionCheck().id().equals("computable") && fails(engine, running)) {
            continue;
          }
          holds = isZero(engine, running);
        }
        running = rewrite.sql();
        TestEngine.Result result = engine.query(running);
        if (!rewrite.id().equals("key-from-row")) {
          assertThat(result.columns()).isEqualTo(original.columns());
        }
        compared.putIfAbsent(rewrite.id(), 0);
        if (holds) {
          running = rewrite.sql();
          assertThat(result.rows()).isEqualTo(original.rows());
          compared.merge(
              rewrite.effect() != Effect.SAME
                  ? CONDITIONAL
                  : rewrite.why().plain().contains("copies only") ? HOT_ONLY : rewrite.id(),
              1,
              Integer::sum);
        }
        if (holds && withProbes && rewrite.comparison() != null) {
          running = rewrite.comparison().sql();
          assertThat(agrees(engine, running, original) || sql.contains("AVG")).isTrue();
        }
      }
      for (Probe probe : withProbes ? Forced.probes(sql, dialect) : List.<Probe>of()) {
        running = probe.sql();
        engine.query(running);
      }
    } catch (SQLException | AssertionError | RuntimeException e) {
      faults.add("\n" + sql + "\n-- became\n" + running + "\n-- " + e + "\n");
    }
  }

  /** With no rows to compare, a comparison must not say that none differ. */
  private static boolean agrees(TestEngine engine, String comparison, TestEngine.Result original)
      throws SQLException {
    String row = engine.query(comparison).rows().get(0);
    return original.rows().isEmpty() ? row.equals("null|0") : row.matches("0\\|[1-9]\\d*");
  }

  private static boolean fails(TestEngine engine, String sql) {
    try {
      engine.query(sql);
      return false;
    } catch (SQLException e) {
      return true;
    }
  }

  private static boolean isZero(TestEngine engine, String sql) throws SQLException {
    return engine.query(sql).rows().equals(List.of("0"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      ~SELECT id FROM facts f JOIN dims d ON seen_at BETWEEN from_at AND to_at~ | \
      ~SELECT id FROM facts f JOIN dims d ON seen_at BETWEEN from_at AND to_at AND DATE_TRUNC('month', seen_at) = DATE_TRUNC('month', from_at)~
      ~SELECT id, w FROM facts f LEFT JOIN dims d ON f.k = d.k~ | \
      ~SELECT id, w FROM facts f LEFT JOIN dims d ON f.k = d.k WHERE f.k IS NOT NULL~
      ~SELECT id, w FROM facts f FULL JOIN dims d ON f.k = d.k~ | \
      ~SELECT id, w FROM facts f FULL JOIN (dims d CROSS JOIN (SELECT 0 AS s UNION ALL SELECT 1) n) ON f.k = d.k AND s = id % 2~
      ~SELECT id, w FROM facts f JOIN dims d ON f.k = d.k~ | \
      ~SELECT id, w FROM facts f JOIN (dims d CROSS JOIN (SELECT 0 AS s UNION ALL SELECT 1) n) ON f.k = d.k AND s = ABS(v % 2)~
      """)
  void theSameDataCatchesWrongTextbookForms(String original, String wrong) throws SQLException {
    Random random = new Random(1);
    int caught = 0;
    try (TestEngine engine = new TestEngine(Dialect.REDSHIFT)) {
      engine.execute(RandomData.TABLES);
      for (int i = 0; i < 20; i++) {
        engine.execute(RandomData.refill(random));
        caught += engine.query(original).equals(engine.query(wrong)) ? 0 : 1;
      }
    }
    assertThat(caught).isGreaterThan(3);
  }

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void theComparisonQuerySeesALostDuplicate(Dialect dialect) throws SQLException {
    try (TestEngine engine = new TestEngine(dialect)) {
      engine.execute(
          RandomData.TABLES
              + "INSERT INTO extra VALUES (0, 1), (2, 1); INSERT INTO dims (k) VALUES (0), (2)");
      for (String items : List.of("e.z", "e.*")) {
        Rewrite unmet =
            Forced.rewrite(
                "filter-sentinel-key",
                "SELECT " + items + " FROM extra e JOIN dims d ON e.x = d.k",
                dialect);
        assertThat(isZero(engine, unmet.conditionCheck().sql())).isFalse();
        assertThat(engine.query(unmet.comparison().sql()).rows())
            .containsExactly(items.equals("e.*") && dialect == Dialect.REDSHIFT ? "2|2" : "1|2");
      }
    }
  }
}
