package planbot.rule.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static planbot.rule.redshift.Plans.joinOn;
import static planbot.rule.redshift.Plans.node;
import static planbot.rule.redshift.Plans.scan;
import static planbot.warehouse.bigquery.TestJob.lasting;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Diagnosis;
import planbot.diagnosis.LateEvidence;
import planbot.plan.Run;
import planbot.report.AdvisedDiagnosis;
import planbot.report.DiagnosisReport;
import planbot.report.Prose;
import planbot.service.Pipeline;
import planbot.sql.Catalog;
import planbot.sql.Ddl;
import planbot.warehouse.bigquery.TestJob;
import planbot.warehouse.redshift.explain.ExplainText;

/** What the plan, the SQL and the tables show only together. */
class PatternsTest {
  private static final String BIGQUERY_TABLES =
      """
      CREATE TABLE `acme-prod.app.events` (user_id INT64, kind STRING, seen TIMESTAMP, body STRING) PARTITION BY DATE(seen);
      CREATE TABLE `acme-prod.app.users` (id INT64, since TIMESTAMP, until TIMESTAMP, seen TIMESTAMP);
      """;
  private static final String EVENTS = "`acme-prod.app.events`";
  private static final String USERS = "`acme-prod.app.users`";
  private static final String OUT_OF_MEMORY =
      "Resources exceeded during query execution: The query could not be executed in the allotted memory. Peak usage: 120% of limit.";

  record Example(String name, Run run, String tables, Cause verdict, String next, String says) {
    @Override
    public String toString() {
      return name;
    }
  }

  static Stream<Example> examples() {
    return Stream.of(
        bigQuery(
            "no partition filter",
            bigScan("SELECT kind FROM " + EVENTS + " WHERE kind = 'x'"),
            Cause.PRUNING,
            "partition-filter",
            "seen"),
        bigQuery(
            "a bound from a subquery",
            bigScan(
                "SELECT kind FROM "
                    + EVENTS
                    + " WHERE seen > (SELECT MAX(seen) FROM "
                    + USERS
                    + ")"),
            Cause.PRUNING,
            null,
            "subquery"),
        bigQuery(
            "a wildcard",
            costlyScan(
                "SELECT kind FROM `acme-prod.app.events_*` WHERE kind = 'x'",
                "acme-prod.app.events_*"),
            Cause.PRUNING,
            "partition-filter",
            "_TABLE_SUFFIX"),
        bigQuery(
            "a regular expression",
            lasting(400)
                .sql(
                    "SELECT REGEXP_EXTRACT(body, r'a+'), REGEXP_EXTRACT(body, r'b+') FROM "
                        + EVENTS
                        + " WHERE seen > '2027-01-01'")
                .stage("Input", 0, 400)
                .step("READ", "$1:body", "FROM acme-prod.app.events")
                .step("COMPUTE", "$2 := regexp_extract($1, 'a+')")
                .phase("compute", 350, 390),
            Cause.HEAVY_COMPUTE,
            null,
            "REGEXP_EXTRACT, which runs 2 times"),
        bigQuery(
            "an equality beside a range",
            lasting(900)
                .sql(
                    "SELECT e.kind FROM "
                        + EVENTS
                        + " e JOIN "
                        + USERS
                        + " u ON e.user_id = u.id AND e.seen BETWEEN u.since AND u.until")
                .twoScans()
                .join(2, 900)
                .phase("compute", 800, 880),
            Cause.EXPLODING_JOIN,
            "bucket-range-join",
            "Only e.user_id is hashed"),
        bigQuery(
            "a window with no partition",
            lasting(60)
                .sql("SELECT kind,\nROW_NUMBER() OVER (ORDER BY seen) AS n FROM " + EVENTS)
                .failed("resourcesExceeded", OUT_OF_MEMORY),
            Cause.FAILED,
            null,
            "ROW_NUMBER() has no PARTITION BY"),
        bigQuery(
            "several suspects",
            lasting(60)
                .sql(
                    "SELECT RANK() OVER (ORDER BY n) FROM\n(SELECT ROW_NUMBER() OVER (ORDER BY seen) AS n FROM "
                        + EVENTS
                        + ")")
                .failed("resourcesExceeded", OUT_OF_MEMORY),
            Cause.FAILED,
            null,
            "2 fit, at lines 1 and 2"),
        bigQuery(
            "a repeated source key",
            lasting(60)
                .sql(
                    "MERGE "
                        + USERS
                        + " t USING "
                        + EVENTS
                        + " s ON t.id = s.user_id WHEN MATCHED THEN UPDATE SET seen = s.seen")
                .failed(
                    "invalidQuery",
                    "UPDATE/MERGE must match at most one source row for each target row"),
            Cause.FAILED,
            "key-uniqueness",
            "s.user_id"),
        bigQuery(
            "a query too complex to plan",
            lasting(60)
                .sql(
                    "WITH a AS (SELECT id FROM "
                        + USERS
                        + " GROUP BY 1), b AS (SELECT id FROM a JOIN a a2 USING (id)) SELECT id FROM b JOIN b b2 USING (id)")
                .failed(
                    "resourcesExceeded",
                    "Resources exceeded during query execution: Not enough resources for query planning - too many subqueries or query is too complex."),
            Cause.FAILED,
            "materialize-cte",
            "The planner expands"),
        bigQuery(
            "a target that cannot be bounded by an edit",
            bigScan("DELETE " + EVENTS + " WHERE user_id IN (SELECT id FROM `acme-prod.app.gone`)"),
            Cause.PRUNING,
            "prune-merge-target",
            "add a range on seen"),
        bigQuery(
            "a MERGE that deletes what it does not match",
            bigScan(
                "MERGE "
                    + EVENTS
                    + " t USING "
                    + USERS
                    + " s ON t.user_id = s.id WHEN NOT MATCHED BY SOURCE THEN DELETE"),
            Cause.PRUNING,
            "prune-merge-target",
            "both ON and WHEN NOT MATCHED BY SOURCE"),
        bigQuery(
            "a filter that prunes beside one that does not",
            bigScan(
                "SELECT kind FROM "
                    + EVENTS
                    + " WHERE EXTRACT(YEAR FROM seen) = 2026 AND EXTRACT(HOUR FROM seen) = 3"),
            Cause.PRUNING,
            "partition-filter",
            "One filter on seen prunes, but another"),
        bigQuery(
            "a skewed EXISTS",
            skewed(
                "SELECT kind FROM "
                    + EVENTS
                    + " e WHERE kind = 'x'\nAND EXISTS (SELECT 1 FROM "
                    + USERS
                    + " u WHERE u.id = e.user_id)"),
            Cause.SKEW,
            "hot-keys",
            "line 2"),
        bigQuery(
            "a skewed join that counts its large side",
            skewed(
                "SELECT u.since, COUNT(*) FROM "
                    + EVENTS
                    + " e JOIN "
                    + USERS
                    + " u ON u.id = e.user_id GROUP BY 1"),
            Cause.SKEW,
            "hot-keys",
            "line 1"),
        bigQuery(
            "a skewed join to a dimension that only filters",
            skewed(
                "SELECT e.kind FROM "
                    + EVENTS
                    + " e JOIN "
                    + USERS
                    + " u ON u.id = e.user_id WHERE u.until IS NULL"),
            Cause.SKEW,
            "hot-keys",
            "line 1"),
        redshift(
            "unqualified columns that the plan places",
            "SELECT 1 FROM orders JOIN rates USING (id) WHERE placed BETWEEN since AND until",
            node(
                "Hash Join DS_DIST_NONE",
                900_000_000_000L,
                20,
                List.of(
                    "Hash Cond: (\"outer\".id = \"inner\".id)",
                    "Join Filter: ((\"outer\".placed >= \"inner\".since) AND (\"outer\".placed <= \"inner\".until))"),
                scan("orders", 90_000_000),
                node("Hash", 9_000_000, 20, List.of(), scan("rates", 9_000_000))),
            "",
            Cause.EXPLODING_JOIN,
            "bucket-range-join",
            "MIN(placed)"),
        redshift(
            "an as-of join",
            "SELECT o.id, MAX(r.at) FROM orders o JOIN rates r ON r.id = o.id AND r.at <= o.at GROUP BY 1",
            node(
                "Hash Join DS_DIST_NONE",
                900_000_000_000L,
                20,
                List.of("Hash Cond: (\"outer\".id = \"inner\".id)"),
                scan("orders o", 90_000_000),
                node("Hash", 9_000_000, 20, List.of(), scan("rates r", 9_000_000))),
            "",
            Cause.EXPLODING_JOIN,
            "window-for-as-of",
            "whole history"),
        redshift(
            "a subquery in the select list",
            "SELECT b.id,\n(SELECT COUNT(*) FROM orders o WHERE o.at < b.at) FROM buyers b",
            """
            XN Seq Scan on buyers b  (cost=0.00..2000000000.00 rows=20000 width=16)
              SubPlan
                ->  XN Aggregate  (cost=100000.00..100000.00 rows=1 width=0)
                      ->  XN Seq Scan on orders o  (cost=0.00..90000.00 rows=2400000 width=0)
                            Filter: ("at" < $0)
            """,
            "",
            Cause.NESTED_LOOP,
            "uncorrelate",
            "line 2"),
        redshift(
            "a triangular join",
            "SELECT a.id, SUM(b.amount) FROM orders a JOIN orders b ON b.id <= a.id GROUP BY a.id",
            node(
                "HashAggregate",
                9_000_000,
                20,
                List.of(),
                node(
                    "Nested Loop DS_BCAST_INNER",
                    27_000_000_000_000L,
                    20,
                    List.of("Join Filter: (\"inner\".id <= \"outer\".id)"),
                    scan("orders a", 9_000_000),
                    scan("orders b", 9_000_000))),
            "",
            Cause.NESTED_LOOP,
            "self-join-to-window",
            "line 1"),
        redshift(
            "a join that only filters",
            "SELECT DISTINCT o.id FROM orders o JOIN clicks c ON c.id = o.id",
            node(
                "Unique",
                9_000_000,
                20,
                List.of(),
                node(
                    "Hash Join DS_DIST_NONE",
                    90_000_000_000L,
                    20,
                    List.of("Hash Cond: (\"outer\".id = \"inner\".id)"),
                    scan("clicks c", 900_000_000),
                    node("Hash", 90_000_000, 20, List.of(), scan("orders o", 90_000_000)))),
            "",
            Cause.EXPLODING_JOIN,
            "join-to-exists",
            "EXISTS"),
        redshift(
            "a key that other joins rest on",
            "SELECT 1 FROM orders o JOIN lines l ON l.order_id = o.order_id JOIN buyers b ON b.id = o.id",
            joinOn(
                "(\"outer\".id = \"inner\".id)",
                "DS_BCAST_INNER",
                joinOn(
                    "(\"outer\".order_id = \"inner\".order_id)",
                    "DS_DIST_NONE",
                    scan("lines l", 900_000_000),
                    scan("orders o", 400_000_000)),
                scan("buyers b", 90_000_000)),
            """
            CREATE TABLE s.orders (order_id INT, id INT) DISTKEY (order_id);
            CREATE TABLE s.lines (order_id INT) DISTKEY (order_id);
            CREATE TABLE s.buyers (id INT) DISTSTYLE EVEN;
            """,
            Cause.BROADCAST,
            "send-less",
            "s.buyers"));
  }

  @ParameterizedTest
  @MethodSource("examples")
  void namesTheCauseAndItsRemedy(Example example) {
    Diagnosis diagnosis = diagnose(example.run, example.tables);
    String report = Prose.TEXT.print(DiagnosisReport.of(AdvisedDiagnosis.of(diagnosis, null)));

    assertThat(diagnosis.verdict().cause()).as(report).isEqualTo(example.verdict);
    assertThat(report).contains(example.says);
    if (example.next != null) {
      assertThat(diagnosis.verdict().next().id()).as(report).isEqualTo(example.next);
    }
  }

  @Test
  void aProbeDoesNotRunTheSubqueryThatWasSlow() {
    TestJob job =
        skewed(
            "SELECT kind FROM "
                + EVENTS
                + " e WHERE kind = 'x' AND e.user_id IN (SELECT id FROM "
                + USERS
                + ")");

    assertThat(diagnose(job.run(), BIGQUERY_TABLES).verdict().next().probe().sql())
        .contains("kind = 'x'")
        .doesNotContain(USERS);
  }

  @Test
  void aSeriesOfDaysIsBucketedByMonth() {
    TestJob job =
        lasting(60)
            .sql(
                "SELECT d FROM UNNEST(GENERATE_DATE_ARRAY('2020-01-01', '2027-01-01')) d JOIN plans p ON d BETWEEN p.since AND p.until")
            .failed("billingTierLimitExceeded", "Query exceeded resource limits.");

    assertThat(diagnose(job.run(), "").verdict().next().rewrite().sql())
        .contains("DATE_TRUNC(CAST(d AS DATE), MONTH)");
  }

  @Test
  void aPatternThatCostNoTimeIsNoFinding() {
    TestJob job =
        lasting(4)
            .sql(
                "SELECT COUNT(DISTINCT kind), COUNT(DISTINCT body), COUNT(DISTINCT seen) FROM "
                    + EVENTS
                    + " WHERE user_id NOT IN (SELECT id FROM "
                    + USERS
                    + ")")
            .twoScans()
            .join(2, 4);

    assertThat(diagnose(job.run(), BIGQUERY_TABLES).findings()).isEmpty();
  }

  private static TestJob skewed(String sql) {
    return lasting(900).sql(sql).twoScans().join(2, 900).phase("compute", 5, 880);
  }

  private static TestJob bigScan(String sql) {
    return costlyScan(sql, "acme-prod.app.events");
  }

  private static TestJob costlyScan(String sql, String table) {
    return lasting(600)
        .sql(sql)
        .bytes(9e12)
        .stage("Input", 0, 600)
        .step("READ", "$1:kind", "FROM " + table, "WHERE equal($1, 'x')")
        .workers(20_000, 20_000)
        .rows(4e10, 1e5)
        .phase("read", 40, 60)
        .figure("slotMs", 8e8);
  }

  private static Example bigQuery(
      String name, TestJob job, Cause verdict, String next, String says) {
    return new Example(name, job.run(), BIGQUERY_TABLES, verdict, next, says);
  }

  private static Example redshift(
      String name,
      String sql,
      String plan,
      String tables,
      Cause verdict,
      String next,
      String says) {
    return new Example(name, ExplainText.read(plan, sql), tables, verdict, next, says);
  }

  private static Diagnosis diagnose(Run run, String tables) {
    return Pipeline.diagnose(
        run, LateEvidence.NOTHING.with(Catalog.of(Ddl.read(tables, run.engine().dialect()))));
  }
}
