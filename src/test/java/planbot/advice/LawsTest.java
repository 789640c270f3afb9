package planbot.advice;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import planbot.advice.law.Laws;
import planbot.app.Cli;
import planbot.diagnosis.Query;
import planbot.service.TypedSql;
import planbot.sql.Catalog;
import planbot.sql.Ddl;
import planbot.sql.Dialect;

class LawsTest {
  private static final String ORDERS =
      "CREATE TABLE shop.orders (order_id INT64, customer_id INT64, status STRING, total INT64, created_at TIMESTAMP, shipped_at TIMESTAMP) PARTITION BY DATE(created_at)";

  private static final Pattern TABLE = Pattern.compile("\\bshop\\.(\\w+)(?![\\w(*])");

  static List<LawCases.Case> cases() {
    return LawCases.ALL;
  }

  @ParameterizedTest
  @MethodSource("cases")
  void findsTheWasteAndNotItsNearMiss(LawCases.Case given) {
    assertThat(found(given.sql())).contains(given.id());
    assertThat(given.nearMiss()).isNotEqualTo(given.sql());
    assertThat(found(given.nearMiss())).doesNotContain(given.id());
  }

  /** A dbt model names each table in a CTE first, and a placeholder often opens a condition. */
  @ParameterizedTest
  @MethodSource("cases")
  void findsItHoweverTheQueryIsDressed(LawCases.Case given) {
    String sql = given.sql();
    String imports =
        TABLE
            .matcher(sql)
            .results()
            .map(table -> "all_%s AS (SELECT * FROM %s)".formatted(table.group(1), table.group()))
            .distinct()
            .collect(Collectors.joining(", "));
    String body = TABLE.matcher(sql).replaceAll("all_$1");

    assertThat(found(sql.replaceAll("\\b(WHERE|ON) (?![^()]*\\bOR\\b)", "$1 1 = 1 AND ")))
        .contains(given.id());
    if (sql.matches("(?s)(SELECT|WITH)[^;]*") && !imports.isEmpty()) {
      assertThat(
              found(
                  "WITH "
                      + imports
                      + body.replaceFirst("^(WITH )?", body.startsWith("WITH") ? ", " : " ")))
          .contains(given.id());
    }
  }

  @Test
  void withNoSizesItListsWasteAndCallsNothingAFault() {
    Cli answer = check(LawCases.ALL.get(4).sql());
    JsonNode first = answer.json().at("/findings/0/suggestions/0");
    assertThat(first.path("id").asText()).isEqualTo("read-once");
    assertThat(first.path("strategy").asText()).isEqualTo("do_once");
    assertThat(first.path("lines").toString()).contains("3", "6");
    assertThat(first.has("saves")).isFalse();
    assertThat(answer.json().path("verdict").asText()).isEqualTo("no_plan");
  }

  @Test
  void aScriptMayOpenWithABlockButProseIsNotOne() {
    String sql = LawCases.ALL.get(4).sql();

    assertThat(found("IF TRUE THEN " + sql + "; END IF;")).contains("read-once");
    assertThat(TypedSql.isStatement("If you select from orders it is slow")).isFalse();
  }

  @Test
  void oneFixEditsEveryPlaceWithTheFault() {
    JsonNode rewrites =
        check(
                "SELECT c.id FROM shop.customers c WHERE c.id NOT IN (SELECT o.customer_id FROM shop.orders o) AND c.id NOT IN (SELECT e.customer_id FROM shop.events e)")
            .json()
            .at("/findings/0/rewrites");
    assertThat(rewrites).hasSize(1);
    assertThat(rewrites.at("/0/sql").asText())
        .doesNotContain("NOT IN")
        .containsPattern("(?s)NOT EXISTS.*NOT EXISTS");
  }

  @Test
  void aDistinctIsNotDroppedForTheSakeOfOneThatGoesToo() {
    String sql =
        firstRewrite(
            "WITH a AS (SELECT DISTINCT sku, day FROM shop.sales) SELECT DISTINCT * FROM a");

    assertThat(sql).containsOnlyOnce("DISTINCT");
  }

  @Test
  void anIdIsNotHashedFromSortKeysThatMayTie() {
    String numbered = "SELECT ROW_NUMBER() OVER (ORDER BY %s) AS line_key, %s FROM shop.orders%s";

    assertThat(firstRewrite(numbered.formatted("customer_id", "sku, 1 AS one", "")))
        .contains("STRUCT(customer_id, sku)");
    assertThat(firstRewrite(numbered.formatted("order_id", "sku", "")))
        .contains("STRUCT(order_id)");
    assertThat(firstRewrite(numbered.formatted("day", "sku, SUM(n) AS n", " GROUP BY day, sku")))
        .contains("STRUCT(day, sku)");
    String wide = numbered.formatted("customer_id", "a, b, c, d, e, f, g, h, i", "");
    assertThat(found(wide)).contains("key-from-row");
    assertThat(firstRewrite(wide)).isEmpty();
  }

  @Test
  void aKeyOfSeveralColumnsIsKeptWhole() {
    assertThat(
            firstRewrite(
                """
                WITH spend AS (SELECT shop_id, customer_id, SUM(total) AS spent FROM shop.orders GROUP BY 1, 2)
                SELECT c.name, s.spent FROM shop.customers c LEFT JOIN spend s USING (shop_id, customer_id)
                WHERE c.joined_on >= '2026-03-01'"""))
        .contains("EXISTS", "c.shop_id = orders.shop_id", "c.customer_id = orders.customer_id");
  }

  @Test
  void readsThatNoOneGroupingCanServeAreLeftApart() {
    String joined =
        "WITH a AS (SELECT k, COUNT(DISTINCT x) AS n FROM shop.events GROUP BY 1), b AS (%s) SELECT a.*, b.m FROM a LEFT JOIN b ON b.k = a.k";
    String listed = "SELECT k, %s(x, ',') AS m FROM shop.events GROUP BY 1";
    String median =
        "SELECT k, m FROM (SELECT k, PERCENTILE_CONT(x, 0.5) OVER (PARTITION BY k) AS m FROM shop.events) GROUP BY 1, 2";

    assertThat(firstRewrite(joined.formatted(listed.formatted("STRING_AGG"))))
        .containsOnlyOnce("shop.events")
        .contains("a.k, a.n, a.m");
    assertThat(found(joined.formatted(median))).doesNotContain("read-once");
    assertThat(check(joined.formatted(listed.formatted("LISTAGG")), "redshift").out())
        .contains("no_plan")
        .doesNotContain("read-once");
  }

  @Test
  void thePresentRowsOfAHistoryAreNotGivenAStart() {
    String sql =
        "SELECT h.name, SUM(o.total) AS spent FROM shop.account_history h JOIN shop.payments o ON o.account_id = h.account_id WHERE o.paid_at > CURRENT_TIMESTAMP() - INTERVAL 3 DAY AND h.%s GROUP BY 1";

    assertThat(found(sql.formatted("is_paying"))).contains("partition-filter");
    assertThat(found(sql.formatted("is_current"))).doesNotContain("partition-filter");
  }

  @Test
  void aSortForAReaderIsLeftAndAStoredOneIsNot() {
    String sorted = "SELECT order_id, total FROM shop.orders ORDER BY created_at";

    assertThat(ids(sorted)).isEmpty();
    assertThat(ids("CREATE TABLE shop.copy AS " + sorted)).contains("drop-order-by");
    assertThat(ids("DELETE FROM shop.log WHERE TRUE; " + sorted)).isEmpty();
  }

  @Test
  void aUnionOfTwoWaysToOneTableIsMeantToRemoveRepeats() {
    String sql =
        "SELECT o.id, o.day, o.total FROM shop.sales o JOIN shop.cards c ON c.card = o.card UNION DISTINCT SELECT o.id, o.day, o.total FROM shop.%s o JOIN shop.emails e ON e.email = o.email";

    assertThat(found(sql.formatted("refunds"))).contains("union-all");
    assertThat(found(sql.formatted("sales"))).doesNotContain("union-all");
  }

  @Test
  void aSelfJoinThatPairsRowsIsNotToldToUseAWindow() {
    String sql =
        "SELECT a.reading, b.reading AS other FROM shop.events a JOIN shop.events b ON b.visit = a.visit";

    assertThat(found(sql + " WHERE a.kind = 1 AND b.kind = 2")).contains("read-once");
    assertThat(found(sql)).doesNotContain("read-once");
    assertThat(found(sql + " AND STARTS_WITH(b.path, a.path) WHERE a.kind = 1 AND b.kind = 2"))
        .doesNotContain("read-once");
  }

  @Test
  void aChildsJoinToItsParentIsNotACopyWhateverTheKeysAreCalled() {
    String sql =
        """
        WITH a AS (SELECT %s AS link, kind FROM shop.events),
        b AS (SELECT event_id AS link, UPPER(touch) AS touch FROM shop.events)
        SELECT a.kind, b.touch FROM a LEFT JOIN b ON a.link = b.link""";

    assertThat(found(sql.formatted("event_id"))).contains("read-once");
    assertThat(found(sql.formatted("parent_id"))).doesNotContain("read-once");
  }

  @Test
  void aHistogramIsNotGroupedByTheValueThatItSorts() {
    JsonNode finding =
        check(
                """
                WITH bins AS (SELECT n AS low, n + 10 AS high FROM UNNEST(GENERATE_ARRAY(0, 990, 10)) AS n)
                SELECT low, COUNTIF(o.total >= low AND o.total < high) AS n
                FROM shop.orders o CROSS JOIN bins GROUP BY low""")
            .json()
            .at("/findings/0");

    assertThat(finding.at("/suggestions/0/text").asText()).contains("each row's range");
    assertThat(finding.path("rewrites")).isEmpty();
  }

  @Test
  void aRewriteKeepsTheCapitalsOfAColumnsName() {
    assertThat(
            firstRewrite(
                """
                WITH a AS (SELECT ShopId, SUM(Total) AS Paid FROM shop.orders WHERE Status = 1 GROUP BY 1),
                b AS (SELECT ShopId, SUM(Total) AS Owed FROM shop.orders GROUP BY 1)
                SELECT * FROM a JOIN b USING (ShopId)"""))
        .contains("AS Paid", "AS Owed")
        .doesNotContain("shopid");
  }

  private static List<String> ids(String sql) {
    return check(sql).json().path("findings").findValuesAsText("id");
  }

  private static String firstRewrite(String sql) {
    return check(sql).json().at("/findings/0/rewrites/0/sql").asText().replaceAll("\\s+", " ");
  }

  @Test
  void aFilterOnAGroupsFirstTimeIsNotCopiedToTheRead() {
    JsonNode finding =
        check(
                "SELECT * FROM (SELECT session_id, MIN(day) AS began FROM shop.events GROUP BY 1) WHERE began >= CURRENT_DATE() - 3")
            .json()
            .at("/findings/0");

    assertThat(finding.at("/suggestions/0/id").asText()).isEqualTo("filter-earlier");
    assertThat(finding.at("/suggestions/0/text").asText()).contains("loses its old rows");
    assertThat(finding.path("rewrites")).isEmpty();
  }

  @Test
  void totalsThatAreJoinedBackBecomeWindowsUnderTheSharedFilter() {
    String sql =
        firstRewrite(
            """
              WITH latest AS (
                SELECT customer_id, MAX(created_at) AS last_at FROM shop.orders
                WHERE created_at >= '2026-03-01' AND status = 'paid' GROUP BY 1
              )
              SELECT o.order_id FROM shop.orders o
              JOIN latest l ON l.customer_id = o.customer_id AND l.last_at = o.created_at
              WHERE o.created_at >= '2026-03-01'""");
    assertThat(sql)
        .doesNotContain("JOIN")
        .contains("CASE WHEN status = 'paid' THEN created_at END ) OVER (PARTITION BY customer_id)")
        .contains("FROM shop.orders WHERE created_at >= '2026-03-01' )");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      read-once | SELECT a.n, b.first_at FROM (SELECT customer_id, COUNT(*) AS n FROM shop.orders GROUP BY 1) a CROSS JOIN (SELECT MIN(created_at) AS first_at FROM shop.orders) b
      read-once | WITH a AS (SELECT id FROM shop.calls), b AS (SELECT id FROM shop.mails), c AS (SELECT id FROM shop.chats) SELECT p.id FROM shop.people p JOIN a USING (id) UNION ALL SELECT p.id FROM shop.people p JOIN b USING (id) UNION ALL SELECT p.id FROM shop.people p JOIN c USING (id)
      approx-count-distinct | SELECT order_id, COUNT(DISTINCT sku) AS skus, COUNT(DISTINCT brand) AS brands FROM shop.lines GROUP BY 1
      carry-bound | SELECT a.x, b.y FROM shop.a a JOIN shop.b b ON b.tenant = a.tenant WHERE a.tenant = '2026-01-01'
      drop-distinct | WITH s AS (SELECT k, FIRST_VALUE(v) OVER (PARTITION BY k ORDER BY t) AS v FROM shop.events) SELECT DISTINCT * FROM s LEFT JOIN shop.kinds USING (k)
      partition-filter | SELECT a.x, SUM(b.y) AS y FROM shop.a a JOIN shop.b b ON b.tenant = a.tenant WHERE a.tenant = '2026-01-01' GROUP BY 1
      pre-aggregate | CREATE TEMP TABLE everyone AS (SELECT COUNT(*) AS n FROM shop.people); SELECT p.city, COUNT(*) / MAX(e.n) AS part FROM shop.people p CROSS JOIN everyone e GROUP BY 1
      drop-distinct | SELECT DISTINCT SUM(total) AS total FROM shop.sales
      read-once | SELECT id FROM shop.sales WHERE buyer IN (SELECT id FROM shop.people WHERE age > 9) OR seller IN (SELECT id FROM shop.people WHERE is_new)
      drop-distinct | SELECT DISTINCT * FROM shop.events
      drop-distinct | SELECT DISTINCT a, b, c, d, e, f, g, h, i, j, k, l FROM shop.events
      pre-aggregate | SELECT a, b, c, d, e, f, g, e.h, MAX(CASE WHEN r.since < e.h THEN 1 END) AS m FROM (SELECT a, b, c, d, e, f, g, h FROM shop.events) e CROSS JOIN shop.rules r GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
      drop-unused-window | WITH s AS (SELECT LAG(a) OVER (PARTITION BY k ORDER BY t) AS a, LAG(b) OVER (PARTITION BY k ORDER BY t) AS b FROM shop.events) SELECT a FROM s
      window-for-as-of | SELECT a.id, ARRAY_AGG(b.v ORDER BY b.t) AS every FROM shop.a a JOIN shop.b b ON b.k = a.k AND b.t <= a.t GROUP BY 1
      """)
  void adviceThatWouldGainNothingIsLeftOut(String id, String sql) {
    assertThat(found(sql)).doesNotContain(id);
  }

  @Test
  void aPlainQueryShowsNoWaste() {
    assertThat(
            found(
                "SELECT c.tier, o.total FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id WHERE o.created_at >= '2026-03-01'"))
        .isEmpty();
  }

  private static Cli check(String sql) {
    return check(sql, "bigquery");
  }

  private static Cli check(String sql, String dialect) {
    return Cli.piped(
        sql.getBytes(StandardCharsets.UTF_8),
        "check",
        "-",
        "--dialect",
        dialect,
        "--format",
        "json");
  }

  private static List<String> found(String sql) {
    Query query =
        Forced.query(sql, Dialect.BIGQUERY, Catalog.of(Ddl.read(ORDERS, Dialect.BIGQUERY)));
    return Laws.ALL.stream()
        .flatMap(law -> law.find(query))
        .filter(waste -> waste.weight() >= 0.25)
        .map(waste -> waste.remedy().id())
        .toList();
  }

  @Test
  void aStatementThatIsNotSearchedIsNotCalledClear() {
    String answer =
        check("SELECT 0 AS n FROM shop.orders" + " UNION ALL SELECT 1 FROM shop.orders".repeat(500))
            .out();
    assertThat(answer)
        .contains("is not searched for waste")
        .doesNotContain("No waste", "Nothing stands out");
  }

  @Test
  void aFilterDoesNotMoveWhereAnAliasWouldCaptureIt() {
    String sql = LawCases.ALL.get(4).sql().replace("status = 'paid'", "total > 0");
    assertThat(Forced.first("read-once", sql, Dialect.BIGQUERY).reason())
        .contains("the name of one of its results");
  }
}
