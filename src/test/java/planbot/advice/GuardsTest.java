package planbot.advice;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import planbot.advice.rewrite.BucketRangeJoin;
import planbot.diagnosis.Query;
import planbot.diagnosis.Rewrite;
import planbot.locate.Target;
import planbot.locate.Targets;
import planbot.plan.Site;
import planbot.sql.Catalog;
import planbot.sql.Dialect;
import planbot.sql.Edits;
import planbot.sql.Node;
import planbot.sql.Script;
import planbot.sql.fact.Rebinding;

/**
 * What the engines in tests cannot show: vendors' syntax, and places where a rewrite must decline.
 */
class GuardsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      salt-join | BIGQUERY | SELECT a.v FROM a FULL JOIN b ON a.k = b.k | unmatched rows
      salt-join | BIGQUERY | SELECT a.v FROM (SELECT k, RAND() v FROM t) a JOIN b ON a.k = b.k | random
      salt-join | REDSHIFT | SELECT COUNT(*) FROM a JOIN b ON a.k = b.k | nothing to spread
      salt-join | REDSHIFT | SELECT *, a.v FROM a JOIN b USING (k) | added column
      salt-join | REDSHIFT | SELECT a.v FROM a, b WHERE a.k = b.k AND a.j = b.j(+) | (+)
      filter-null-key | BIGQUERY | SELECT (SELECT 1 FROM a JOIN b ON a.k = b.k AND b.j = o.j) FROM o | outer query
      filter-null-key | BIGQUERY | SELECT a.v FROM (SELECT * FROM t LIMIT 9) a LEFT JOIN b ON a.k = b.k | twice
      shrink-join-side | BIGQUERY | SELECT b._PARTITIONTIME AS p FROM a JOIN b ON a.k = b.k AND b.v > 1 | pseudo-column
      filter-null-key | BIGQUERY | WITH RECURSIVE r AS (SELECT 1 k UNION ALL SELECT b.j FROM r JOIN b ON r.k = b.k) SELECT * FROM r | recursive
      shrink-join-side | REDSHIFT | SELECT s.b.v FROM a LEFT JOIN s.b ON a.k = b.k AND b.v > 1 | schema
      pre-aggregate | BIGQUERY | SELECT b.g, STRING_AGG(a.v) FROM a JOIN b ON a.k = b.k GROUP BY 1 | two steps
      pre-aggregate | BIGQUERY | SELECT b.g, lib.total(a.v) FROM a JOIN b ON a.k = b.k GROUP BY ALL | user-defined
      dedupe-join-side | BIGQUERY | SELECT a.v FROM a JOIN b ON a.k = b.k AND a.d >= b.since | already chooses
      array-agg-dedup | BIGQUERY | SELECT * FROM t QUALIFY RANK() OVER (PARTITION BY k ORDER BY v) = 1 | not ROW_NUMBER
      array-agg-dedup | BIGQUERY | WITH r AS (SELECT *, ROW_NUMBER() OVER (ORDER BY v) n FROM t) SELECT * FROM r WHERE n = 1 UNION ALL SELECT * FROM r | numbered 1
      drop-order-by | BIGQUERY | SELECT ARRAY(SELECT v FROM t ORDER BY v) | array
      drop-order-by | BIGQUERY | WITH s AS (SELECT v FROM t ORDER BY v) SELECT STRING_AGG(v) FROM s | aggregate
      drop-order-by | REDSHIFT | SELECT * FROM (SELECT TOP 3 v FROM t ORDER BY v) s | TOP
      drop-order-by | REDSHIFT | SELECT * FROM (SELECT v FROM t ORDER BY v) s LIMIT 3 | outer LIMIT
      sargable-range | REDSHIFT | SELECT 1 FROM t WHERE DATE_TRUNC('month', d) = '2026-03-15' | no filter
      sargable-range | BIGQUERY | SELECT 1 FROM t WHERE TIMESTAMP_TRUNC(d, DAY, 'Asia/Tokyo') = '2026-03-15' | no filter
      sargable-range | REDSHIFT | SELECT 1 FROM t WHERE d::varchar(4) LIKE '2026-03%' | no filter
      bucket-range-join | REDSHIFT | SELECT 1 FROM a JOIN b ON a.lo < b.hi AND a.hi < b.lo | both directions
      """)
  void declines(String id, Dialect dialect, String sql, String reason) {
    assertThat(Forced.first(id, sql, dialect).reason()).contains(reason);
  }

  @Test
  void noProbeRunsAFullJoinThatHasNoEquality() {
    String sql = "SELECT 1 FROM a FULL JOIN b ON a.k %s b.k JOIN c ON c.j = b.j";

    assertThat(Forced.probes(sql.formatted("="), Dialect.REDSHIFT))
        .anyMatch(probe -> probe.sql().contains("FULL JOIN"));
    assertThat(Forced.probes(sql.formatted("<"), Dialect.REDSHIFT))
        .noneMatch(probe -> probe.sql().contains("FULL JOIN"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      salt-join | BIGQUERY | SELECT a.planbot_salt FROM a JOIN b ON a.k = b.k | b.salt =
      salt-join | BIGQUERY | SELECT * REPLACE (1 AS v) FROM a JOIN b ON a.k = b.k | * EXCEPT (salt_for_a) REPLACE
      salt-join | BIGQUERY | SELECT * FROM `p.d.a` JOIN `p.d.b` USING (k) | `p.d.a` AS a_row
      salt-join | BIGQUERY | MERGE t USING (SELECT a.v FROM a JOIN b ON a.k = b.k) s ON FALSE WHEN NOT MATCHED THEN INSERT ROW | USING (WITH b_salted AS
      salt-join | REDSHIFT | INSERT INTO t SELECT "A"."Id" FROM a "A" JOIN a b ON "A".k = b.j | FNV_HASH("A"."Id")
      filter-null-key | REDSHIFT | SELECT 1 FROM a JOIN b ON(a.k=b.k)WHERE a.v=1 | IS NOT NULL WHERE
      shrink-join-side | BIGQUERY | SELECT i FROM a JOIN b ON a.k = b.k, b.items i WHERE b.v > 1 | SELECT k, items FROM b WHERE b.v > 1
      shrink-join-side | BIGQUERY | SELECT a.v FROM a JOIN b ON a.k = b.k WHERE b.v > 1 AND EXISTS (SELECT 1 FROM c WHERE c.j = b.j) | SELECT k, j FROM b
      shrink-join-side | BIGQUERY | SELECT tier.tier FROM a JOIN d.tier ON a.k = tier.k WHERE tier.v > 1 | SELECT tier.tier, k FROM d.tier
      shrink-join-side | BIGQUERY | SELECT anyones FROM a JOIN b ON a.k = b.k WHERE b.v > 1 | SELECT * FROM b
      split-or-join | BIGQUERY | SELECT DATE_TRUNC(a.d, MONTH) m, lib.total(b.v) t FROM a JOIN b ON a.k = b.k OR a.j = b.j GROUP BY m | SELECT a.d, b.v FROM a
      array-agg-dedup | BIGQUERY | SELECT * FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v NULLS LAST) = 1 | ORDER BY v IS NULL, v LIMIT 1
      """)
  void writes(String id, Dialect dialect, String sql, String expected) {
    assertThat(Forced.rewrite(id, sql, dialect).sql().replaceAll("\\s+", " ")).contains(expected);
  }

  @Test
  void commentsAndLineEndingsSurvive() {
    String sql =
        "/* dbt */ SELECT a.v -- one\r\nFROM a\r\nJOIN b ON a.k = b.k -- two\r\nWHERE b.v > 1 -- three\r\n  AND a.v > 1;";
    for (Forced.Attempt attempt : Forced.everywhere(sql, Dialect.BIGQUERY)) {
      if (attempt.rewrite() != null) {
        assertThat(attempt.rewrite().sql())
            .contains("/* dbt */", "-- one\r\n", "-- two\r\n", "-- three\r\n")
            .doesNotContainPattern("[^\r]\n");
      }
    }
  }

  @Test
  void dedupingKeepsOneRowForEachKey() throws java.sql.SQLException {
    String sql = "SELECT e.x FROM extra e LEFT JOIN dims d ON d.k = e.x";
    try (TestEngine engine = new TestEngine(Dialect.BIGQUERY)) {
      engine.execute(
          RandomData.TABLES
              + "INSERT INTO extra (x) VALUES (1), (2); INSERT INTO dims (k) VALUES (1), (1)");
      assertThat(
              engine.query(Forced.rewrite("dedupe-join-side", sql, Dialect.BIGQUERY).sql()).rows())
          .containsExactly("1", "2");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
"""
SELECT DISTINCT l.n FROM limits l | CONDITIONAL
SELECT MAX(l.n) FROM limits l | SAME
SELECT l.n FROM limits l LIMIT 1 | SAME
""")
  void anotherPlanMayReachASubqueryOfSeveralRows(String subquery, Rewrite.Effect effect) {
    String sql =
        "SELECT b.g, SUM(a.v) AS v FROM a JOIN b ON a.k = b.k WHERE b.n > ("
            + subquery
            + ") GROUP BY 1";

    assertThat(Forced.rewrite("pre-aggregate", sql, Dialect.REDSHIFT).effect()).isEqualTo(effect);
  }

  @Test
  void amongSeveralJoinsNullKeysAreSpreadAndNoJoinIsRepeated() {
    String sql =
        "SELECT a.id, b.v, c.v AS w FROM a LEFT JOIN b ON a.k = b.k LEFT JOIN c ON c.j = b.j";

    assertThat(Forced.everywhere(sql, Dialect.BIGQUERY))
        .filteredOn(it -> it.rewrite() != null && it.rewrite().id().equals("filter-null-key"))
        .extracting(it -> it.rewrite().sql().replaceAll("\\s+", " "))
        .anyMatch(it -> it.contains("a.k IS NULL, FARM_FINGERPRINT(TO_JSON_STRING(a.id)) & 255, 0"))
        .noneMatch(it -> it.contains("UNION") || it.contains("FALSE"));
  }

  @Test
  void aColumnThatIsJoinedToTheKeyIsNoSalt() {
    String sql = "SELECT a.seen_at, t.id, c.v FROM a JOIN t ON t.id = a.id JOIN c ON c.id = t.id";

    assertThat(Forced.everywhere(sql, Dialect.REDSHIFT))
        .filteredOn(it -> it.rewrite() != null && it.rewrite().id().equals("salt-join"))
        .isNotEmpty()
        .noneMatch(it -> it.rewrite().sql().matches("(?s).*FNV_HASH\\(\\w\\.id\\).*"));
  }

  @Test
  void manyRangesMeetSpansFirstAndAFewDoNot() {
    Query query =
        Forced.query(
            "SELECT e.id FROM e JOIN r ON CAST(e.n AS BIGINT) BETWEEN CAST(r.low AS BIGINT) AND CAST(r.high AS BIGINT)",
            Dialect.BIGQUERY,
            Catalog.EMPTY);
    Target join = Targets.of(Site.Kind.LOOP_JOIN, query.script()).get(0);

    assertThat(
            Forced.attempt(BucketRangeJoin.REMEDY, query, Forced.sized(join, 9_000_000, 400_000))
                .rewrite()
                .sql())
        .contains("e_spans");
    assertThat(
            Forced.attempt(BucketRangeJoin.REMEDY, query, Forced.sized(join, 9_000_000, 400))
                .rewrite()
                .sql())
        .contains("e_buckets")
        .doesNotContain("spans");
  }

  @Test
  void aKeyThatOnlyUsingNamesIsNotTestedWhereUsingIsGone() {
    String sql =
        "SELECT COALESCE(c.v, 0) AS v, b.* FROM a LEFT JOIN b USING (k) LEFT JOIN c USING (k)";

    assertThat(Forced.everywhere(sql, Dialect.REDSHIFT))
        .filteredOn(attempt -> attempt.rewrite() != null)
        .noneMatch(attempt -> attempt.rewrite().sql().matches("(?s).*[ (]k IS NULL.*"));
  }

  @Test
  void aColumnBesideFirstValuesMustBeTheSameThroughoutItsPartition() {
    Rewrite rewrite =
        Forced.rewrite(
            "row-number-dedup",
            "SELECT DISTINCT k, label, FIRST_VALUE(a) OVER w AS a, FIRST_VALUE(b) OVER w = 'x' AS is_x FROM t WINDOW w AS (PARTITION BY k ORDER BY ts)",
            Dialect.BIGQUERY);

    assertThat(rewrite.caveat().plain()).isEqualTo("The rows of a partition agree on label.");
    assertThat(rewrite.sql()).contains("b = 'x' AS is_x");
  }

  @Test
  void aBrokenEditIsFoundInTheMiddleOfAVeryLongStatement() {
    String sql =
        IntStream.range(1, 1_000)
            .mapToObj(i -> ", t" + i + " AS (SELECT k FROM t" + (i - 1) + ")")
            .collect(Collectors.joining("", "WITH t0 AS (SELECT 1 AS k)", " SELECT k FROM t999"));
    Script script = Script.parse(sql, Dialect.BIGQUERY);
    Node column = script.columns().get(500);

    assertThat(Rebinding.fault(script, new Edits(sql).replace(column, "k + 1 AS k"), true))
        .isNull();
    assertThat(Rebinding.fault(script, new Edits(sql).replace(column, "gone AS k"), true))
        .contains("nothing defines");
  }
}
