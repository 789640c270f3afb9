package planbot.rule.redshift;

import static org.assertj.core.api.Assertions.assertThat;
import static planbot.rule.redshift.Plans.join;
import static planbot.rule.redshift.Plans.joinOn;
import static planbot.rule.redshift.Plans.node;
import static planbot.rule.redshift.Plans.scan;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Diagnosis;
import planbot.diagnosis.Finding;
import planbot.diagnosis.Outcome;
import planbot.diagnosis.Probe;
import planbot.diagnosis.Suggestion;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.service.Pipeline;
import planbot.warehouse.redshift.explain.ExplainText;

class EstimatedRulesTest {
  private static final String FACTS = scan("facts f", 500_000_000);
  private static final String WARNING = "----- Nested Loop Join in the query plan - review -----";

  private static Diagnosis diagnose(String plan, String sql) {
    return Pipeline.diagnose(ExplainText.read(plan, sql));
  }

  private static Cause verdict(String plan) {
    return diagnose(plan, null).verdict().cause();
  }

  private static Finding worst(String plan) {
    return diagnose(plan, null).findings().get(0);
  }

  private static List<String> commands(Finding finding) {
    return finding.probes().stream().filter(probe -> !probe.readOnly()).map(Probe::sql).toList();
  }

  private static String loop(long outer, long inner, String... details) {
    return node(
        "Nested Loop DS_BCAST_INNER",
        outer,
        8,
        List.of(details),
        scan("a", outer),
        scan("b", inner));
  }

  @ParameterizedTest
  @CsvSource({
    "DS_BCAST_INNER,    500000000, 1000000,   BROADCAST",
    "DS_BCAST_INNER,    500000000, 999999,    HEALTHY",
    "DS_DIST_INNER,     500000000, 5000000,   REDISTRIBUTION",
    "DS_DIST_INNER,     500000000, 5000,      HEALTHY",
    "DS_DIST_OUTER,     5000000,   5000,      REDISTRIBUTION",
    "DS_DIST_OUTER,     5000,      500000000, HEALTHY",
    "DS_DIST_BOTH,      600000,    600000,    REDISTRIBUTION",
    "DS_DIST_ALL_INNER, 5000,      5000000,   SERIAL",
    "DS_DIST_ALL_INNER, 5000,      5000,      HEALTHY",
    "DS_DIST_NONE,      500000000, 500000000, HEALTHY"
  })
  void judgesAJoinByTheSideThatMoves(String movement, long outer, long inner, Cause expected) {
    assertThat(verdict(join(movement, scan("a", outer), scan("b", inner)))).isEqualTo(expected);
  }

  @Test
  void copiesASmallTableAndColocatesLargeOnesUnderTheirRealNames() {
    String sql = "select 1 from sales.facts f, \"my schema\".\"user\" u where f.id = u.id";
    assertThat(
            commands(
                diagnose(join("DS_BCAST_INNER", FACTS, scan("\"user\" u", 2_000_000)), sql)
                    .findings()
                    .get(0)))
        .containsExactly("ALTER TABLE \"my schema\".\"user\" ALTER DISTSTYLE ALL;");
    assertThat(commands(worst(join("DS_BCAST_INNER", FACTS, scan("b", 50_000_000)))))
        .containsExactly(
            "ALTER TABLE facts ALTER DISTSTYLE KEY DISTKEY id;\nALTER TABLE b ALTER DISTSTYLE KEY DISTKEY id;");
  }

  @Test
  void guessesNoKeyAndAltersNoInternalTable() {
    String renamed = node("Subquery Scan s", 9_000_000, 20, List.of(), scan("b", 9_000_000));
    Finding behindSubquery = worst(join("DS_DIST_INNER", FACTS, renamed));
    assertThat(behindSubquery.site().sides().get(1).keys())
        .containsExactly(new Site.Key(null, "id", null));
    assertThat(commands(behindSubquery)).isEmpty();
    String twoKeys = "((\"outer\".x = \"inner\".x) AND (\"outer\".y = \"inner\".y))";
    assertThat(commands(worst(joinOn(twoKeys, "DS_BCAST_INNER", FACTS, scan("b", 9_000_000)))))
        .isEmpty();
    assertThat(commands(worst(join("DS_DIST_INNER", FACTS, scan("volt_tt_5f", 2_000_000)))))
        .isEmpty();
  }

  @Test
  void tracesAKeyThroughSeveralTablesWithTheSql() {
    String both = join("DS_DIST_NONE", FACTS, scan("lines l", 9_000_000));
    String plan =
        joinOn("(\"outer\".sku = \"inner\".sku)", "DS_DIST_OUTER", both, scan("p", 9_000_000));
    assertThat(
            diagnose(plan, "select 1 from facts f join lines l using (id) join p on p.sku = l.sku")
                .findings()
                .get(0)
                .site()
                .sides()
                .get(0)
                .keys())
        .containsExactly(new Site.Key("lines", "sku", null));
  }

  @Test
  void blamesTheDeeperStepUnlessItIsMuchSmaller() {
    String big = scan("c", 15_000_000);
    assertThat(
            verdict(
                join("DS_BCAST_INNER", join("DS_DIST_INNER", FACTS, scan("b", 30_000_000)), big)))
        .isEqualTo(Cause.REDISTRIBUTION);
    assertThat(
            verdict(
                join("DS_BCAST_INNER", join("DS_DIST_INNER", FACTS, scan("b", 2_000_000)), big)))
        .isEqualTo(Cause.BROADCAST);
  }

  @Test
  void analyzeComesBeforeDdlButCannotCureALoop() {
    String note = "----- Tables missing statistics: b -----";
    Diagnosis diagnosis =
        diagnose(join("DS_BCAST_INNER", FACTS, scan("b", 2_000_000)) + note, null);
    assertThat(diagnosis.verdict().cause()).isEqualTo(Cause.STALE_STATS);
    assertThat(commands(diagnosis.findings().get(1)))
        .containsExactly("ANALYZE b;", "ALTER TABLE b ALTER DISTSTYLE ALL;");
    assertThat(verdict(loop(5_000, 5_000) + note)).isEqualTo(Cause.NESTED_LOOP);
  }

  @Test
  void aLoopNeedsManyPairsOrRedshiftsWarning() {
    assertThat(verdict(loop(1_000, 1_000))).isEqualTo(Cause.NESTED_LOOP);
    assertThat(verdict(loop(30, 30))).isEqualTo(Cause.HEALTHY);
    assertThat(verdict(loop(30, 30) + WARNING)).isEqualTo(Cause.NESTED_LOOP);
    assertThat(verdict(loop(90_000_000, 1) + WARNING)).isEqualTo(Cause.HEALTHY);
  }

  @Test
  void aLoopsFixFollowsItsCondition() {
    assertThat(worst(loop(9_000, 9_000)).suggestions().get(0).text().plain())
        .contains("its ON condition");
    assertThat(
            worst(
                    loop(
                        9_000,
                        9_000,
                        "Join Filter: ((\"outer\".x = \"inner\".x) OR (\"outer\".y = \"inner\".y))"))
                .suggestions()
                .get(0)
                .text()
                .plain())
        .contains("Split the OR");
    Finding range =
        worst(
            loop(
                9_000,
                9_000,
                "Join Filter: ((\"outer\".t >= \"inner\".lo) AND (\"outer\".t < \"inner\".hi) AND (\"outer\".s <> ' OR '::text))"));
    assertThat(range.suggestions().get(0).text().plain()).contains("Bucket the range");
    assertThat(range.site().kind()).isEqualTo(Site.Kind.LOOP_JOIN);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          (date(sold_at) = '2026-03-01'::date)                            | ZONE_MAP
          ((sold_at)::date >= '2026-03-01'::date)                         | ZONE_MAP
          ("date_part"('year'::text, sold_at) = 2026)                     | ZONE_MAP
          ((sold_at)::text ~~ '2026-03%'::text)                           | ZONE_MAP
          (sold_at > ($0 - '7 days'::interval))                           | ZONE_MAP
          (sold_at > $0)                                                  | HEALTHY
          ((day_code)::text ~~ '2026-03%'::text)                          | HEALTHY
          (sold_at >= date_trunc('day'::text, getdate()))                 | HEALTHY
          (lower((name)::text) = 'date(x)'::text)                         | HEALTHY
          ((date(sold_at) = '2026-03-01'::date) AND (sold_at > '2026-02-28'::date)) | HEALTHY
          """)
  void findsFiltersThatDefeatZoneMaps(String filter, Cause expected) {
    // A plan casts every VARCHAR to text, so only the SQL tells which cast was written.
    String sql =
        filter.contains("~~")
            ? "select 1 from t where %s like '2026-03%%'"
                .formatted(filter.contains("sold_at") ? "sold_at::text" : "day_code")
            : null;
    assertThat(diagnose(scan("t", 50_000_000, "Filter: " + filter), sql).verdict().cause())
        .isEqualTo(expected);
    assertThat(verdict(scan("t", 50_000, "Filter: " + filter))).isEqualTo(Cause.HEALTHY);
  }

  @Test
  void aSortIsLargeByWhatItMustHold() {
    String sort = node("Sort", 20_000_000, 100, List.of("Sort Key: f.x"), FACTS);
    assertThat(worst(sort).site().sides().get(0).keys())
        .containsExactly(new Site.Key("facts", "x", null));
    assertThat(verdict(node("Limit", 10, 100, List.of(), sort))).isEqualTo(Cause.HEALTHY);
    String gathered = node("Network", 6_000_000, 20, List.of("Send to slice 0"), FACTS);
    assertThat(verdict(node("Sort", 6_000_000, 20, List.of(), FACTS))).isEqualTo(Cause.HEALTHY);
    assertThat(
            worst(node("Sort", 6_000_000, 20, List.of(), gathered))
                .suggestions()
                .get(0)
                .text()
                .plain())
        .contains("PARTITION BY");
  }

  @Test
  void whatAPlanCannotShowIsUnknown() {
    Diagnosis diagnosis =
        diagnose("-> XN Hash Join DS_BCAST_INNER  (cost=0.00..1.00 rows=9 width=4)", null);
    assertThat(diagnosis.checklist())
        .filteredOn(check -> check.outcome().kind() == Outcome.Kind.UNKNOWN)
        .extracting(check -> check.rule().check())
        .containsExactly(
            Cause.QUEUED,
            Cause.BLOCKED,
            Cause.COMPILE,
            Cause.BROADCAST,
            Cause.EXPLODING_JOIN,
            Cause.SPILL,
            Cause.SKEW);
    assertThat(diagnosis.notes().get(0).plain()).contains("estimates");
  }

  @Test
  void literalsAppearOnlyInPartsThatGetMasked() {
    String filtered = scan("a", 90_000_000, "Filter: (date(at) = 'secret'::date)");
    String plan =
        node(
            "Nested Loop DS_BCAST_INNER",
            9,
            8,
            List.of("Join Filter: (\"outer\".x > 'secret'::text)"),
            filtered,
            scan("b", 9));
    List<Finding> findings = diagnose(plan, null).findings();
    assertThat(findings).hasSize(2);
    for (Finding finding : findings) {
      assertThat(
              Stream.concat(
                      finding.evidence().stream(),
                      finding.suggestions().stream().map(Suggestion::text))
                  .flatMap(text -> text.parts().stream()))
          .filteredOn(part -> part.value().contains("secret"))
          .extracting(Text.Part::kind)
          .containsOnly(Text.Kind.SQL);
      assertThat(finding.title() + finding.probes()).doesNotContain("secret");
    }
  }
}
