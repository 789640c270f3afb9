package planbot.history;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import planbot.app.Cli;
import planbot.app.TestBot;
import planbot.report.DiagnosisReport;
import planbot.slack.Sent;
import planbot.slack.SlackUser;
import planbot.warehouse.bigquery.DuckBigQuery;
import planbot.warehouse.bigquery.FakeBigQuery;
import planbot.warehouse.bigquery.TestJob;

/** History in diagnoses, top and compare. The SQL runs on DuckDB behind the real client. */
class BigQueryHistoryTest {

  private static final String RESERVATION = "acme-admin:US.etl";

  private static DuckBigQuery warehouse;
  private static TestBot bot;

  private final Instant now = Instant.now();
  private final String channel = bot.newChannel();
  private final SlackUser person = bot.someone();

  @BeforeAll
  static void start(@TempDir Path folder) {
    warehouse = new DuckBigQuery();
    bot = new TestBot(folder, TestBot.OPEN_TO_ALL, warehouse).start();
    bot.slack.liftRateLimits();
  }

  @AfterEach
  void mend() {
    warehouse.onQuery(sql -> null);
    warehouse.completeWhen(() -> true);
    warehouse.rowsAPage(Integer.MAX_VALUE);
  }

  @AfterAll
  static void stop() {
    assertThat(warehouse.queries())
        .isNotEmpty()
        .allSatisfy(
            query -> {
              assertThat(query.path("query").asText()).startsWith("/* planbot */");
              assertThat(query.path("labels").has("planbot")).isTrue();
              assertThat(query.path("maximumBytesBilled").asLong()).isPositive();
              assertThat(query.path("jobTimeoutMs").asLong()).isPositive();
            });
    bot.close();
  }

  @Test
  void theVerdictComesFirstAndHistoryJoinsIt() {
    for (int day = 9; day > 3; day--) {
      warehouse.record(
          Jobs.into("orders", Jobs.balanced("orders_" + day, daysAgo(day), 21)).json(), "old");
    }
    warehouse.record(
        Jobs.into("orders", Jobs.skewed("orders_3", daysAgo(3)).sql(Jobs.EDITED)).json(), "new");
    String id =
        warehouse.record(
            Jobs.into("orders", Jobs.skewed("orders_2", daysAgo(2)).sql(Jobs.EDITED)).json(),
            "new");
    warehouse.completeWhen(
        () ->
            bot.slack.sentTo(channel).stream().anyMatch(sent -> sent.text().contains("Checklist")));

    person.plan(channel, id);

    Sent top = bot.slack.await(channel, "Slow since");
    assertThat(top.text())
        .contains(
            "6m 10s, usually 21s",
            DiagnosisReport.when(daysAgo(3)),
            "Changed: the SQL.",
            "Unchanged: input size, join plan, waiting");
    int asked = warehouse.queries().size();
    person.click(top, "Compare with last good run");
    Sent comparison = bot.slack.await(channel, "Slower: 21s → 6m 10s");
    assertThat(comparison.text()).contains("orders_4");
    assertThat(warehouse.queries()).hasSize(asked);
    assertThat(bot.slack.await(person.click(comparison, "Copy as Markdown"), "## Slower").text())
        .doesNotContain("ada@");
  }

  @Test
  void doesNotTakeOtherWritersOfATableForEarlierRuns() {
    for (int day = 9; day > 4; day--) {
      warehouse.record(
          Jobs.into("log", Jobs.balanced("big_" + day, daysAgo(day), 300)).json(), "big");
      for (int i = 1; i < 3; i++) {
        warehouse.record(
            Jobs.into("log", Jobs.balanced("small_" + day + i, daysAgo(day).plusSeconds(i), 3))
                .json(),
            "small");
      }
    }

    JsonNode json = bot.cli("diagnose", "big_5", "--format", "json").json();

    assertThat(json.path("usualMs").asLong()).isEqualTo(300_000);
    assertThat(json.path("summary").toString()).contains("not slow for it");
  }

  @Test
  void findsAFailedJobsEarlierRunsWithoutAHash() {
    for (int day = 8; day > 4; day--) {
      warehouse.record(
          Jobs.balanced("lookup_" + day, daysAgo(day), 12)
              .sql("/* run " + day + " */ SELECT * FROM t WHERE k = 'v" + day + "' LIMIT " + day)
              .json(),
          "lookup");
    }
    warehouse.record(
        Jobs.balanced("lookup_4", daysAgo(4), 90)
            .sql("SELECT *\nFROM t WHERE k = 'it''s' LIMIT 1".replace("''", "\\'"))
            .failed("resourcesExceeded", "Resources exceeded")
            .json(),
        null);

    assertThat(bot.cli("diagnose", "lookup_4").out())
        .contains("It usually takes 12s", "Unchanged: SQL", "Not known: input size");
  }

  @Test
  void namesWhoHeldTheSlots() {
    Instant start = daysAgo(12).truncatedTo(java.time.temporal.ChronoUnit.HOURS);
    warehouse.record(
        Jobs.balanced("victim", start.plusSeconds(600), 10)
            .pending(600)
            .set("/statistics/reservation_id", RESERVATION)
            .json(),
        "victim");
    warehouse.record(Jobs.into("backfill", Jobs.balanced("hog", start, 600)).json(), "hog");
    warehouse.record(
        Jobs.balanced("ours", start, 600)
            .set("/configuration/labels", Map.of("planbot", "history"))
            .json(),
        "ours");
    warehouse.hold(TestJob.PROJECT, "hog", "INSERT", RESERVATION, start, 600, 500);
    warehouse.hold(TestJob.PROJECT, "its_script", "SCRIPT", RESERVATION, start, 600, 500);
    warehouse.hold(TestJob.PROJECT, "ours", "SELECT", RESERVATION, start, 600, 9_000);
    warehouse.hold(TestJob.PROJECT, "elsewhere", "SELECT", "acme-admin:US.bi", start, 600, 9_000);
    warehouse.hold("acme-ml", "training", null, RESERVATION, start, 600, 1_500);

    assertThat(bot.cli("diagnose", "victim").out())
        .contains(
            "in the reservation: acme-ml:US.training by ops@example.com averaged 1.5K slots, 75%");
    warehouse.onQuery(
        sql -> sql.contains("ORGANIZATION") ? FakeBigQuery.error(403, "accessDenied") : null);
    assertThat(bot.cli("diagnose", "victim").out())
        .contains(
            "in this project: write to acme-prod.marts.backfill (acme-prod:US.hog) averaged 500 slots, 100%");
  }

  @Test
  void namesWhoHeldOnDemandSlots() {
    Instant start = daysAgo(20);
    warehouse.record(
        Jobs.balanced("unreserved", start.plusSeconds(300), 10).pending(300).json(), "unreserved");
    warehouse.hold(TestJob.PROJECT, "export", "SELECT", null, start, 300, 2_000);
    warehouse.hold(TestJob.PROJECT, "reserved", "SELECT", RESERVATION, start, 300, 9_000);

    assertThat(bot.cli("diagnose", "unreserved").out())
        .contains("in this project: acme-prod:US.export by ops@example.com")
        .doesNotContain("US.reserved");
  }

  @Test
  void withoutRightsTheDiagnosisStandsAndSaysWhatIsMissing() {
    warehouse.onQuery(sql -> FakeBigQuery.error(403, "accessDenied"));

    person.plan(channel, warehouse.add(Jobs.skewed("denied", daysAgo(1)).json()));

    assertThat(bot.slack.await(channel, "No history").text())
        .contains("Hot join key", "roles/bigquery.jobUser")
        .doesNotContain("SECRET");
  }

  @ParameterizedTest
  @CsvSource({"bytesBilledLimitExceeded, history.max-bytes", "timeout, history.timeout"})
  void aQueryOverItsLimitIsNotRunAgain(String reason, String setting) {
    warehouse.onQuery(sql -> FakeBigQuery.error(400, reason));
    int before = warehouse.queries().size();

    Cli top = bot.cli("top");

    assertThat(top.status()).isEqualTo(1);
    assertThat(top.err()).contains(setting);
    assertThat(warehouse.queries()).hasSize(before + 1);
  }

  @Test
  void ranksShapesOnceEachAcrossPagesAndLateReplies() {
    String dbt = "/* {\"app\": \"dbt\", \"node_id\": \"model.shop.fct_sales\"} */ BEGIN END";
    warehouse.record(
        sent("script", 900).sql(dbt).set("/statistics/query/statementType", "SCRIPT").json(),
        "script");
    warehouse.record(sent("child_1", 500).set("/statistics/parentJobId", "script").json(), "merge");
    warehouse.record(sent("child_2", 400).set("/statistics/parentJobId", "script").json(), "merge");
    warehouse.record(
        sent("labelled", 300).set("/configuration/labels", Map.of("team", "growth_1")).json(),
        "labelled");
    warehouse.record(
        sent("broken", 200)
            .failed("timeout", "timed out")
            .set("/jobReference/location", "europe-west2")
            .json(),
        null);
    warehouse.record(
        sent("planbots", 999).set("/configuration/labels", Map.of("planbot", "history")).json(),
        "planbots");
    AtomicInteger replies = new AtomicInteger();
    warehouse.completeWhen(() -> replies.incrementAndGet() > 2);
    warehouse.rowsAPage(1);

    JsonNode top =
        bot.cli("top", "2", "days", "user:Grace", "--format", "json").json().path("queries");

    assertThat(top.findValuesAsText("id"))
        .containsExactly(
            "acme-prod:US.child_1", "acme-prod:US.labelled", "acme-prod:europe-west2.broken");
    assertThat(top.at("/0/slotMs").asLong()).isEqualTo(90_000_000);
    assertThat(top.at("/0/dbtModel").asText()).isEqualTo("fct_sales");
    assertThat(found("model:fct_sales")).containsExactly("acme-prod:US.child_1");
    assertThat(found("label:team:growth_1"))
        .isEqualTo(found("prod", "`growth`"))
        .containsExactly("acme-prod:US.labelled");
    assertThat(found("grace", "table:app.events")).hasSize(3);
    for (String text : List.of("%", "growth__", "x')OR(TRUE", "ada@example.com")) {
      assertThat(found(text)).as(text).isEmpty();
    }

    person.plan(channel, "top user:grace");
    Sent list = bot.slack.await(channel, "The 3 heaviest queries");
    assertThat(list.text())
        .contains("dbt model fct_sales", "SELECT kind FROM app.events", "1 failed")
        .doesNotContain("ada@");
    person.click(list, "Diagnose");
    bot.slack.await(channel, "Checklist");
  }

  @Test
  void masksTheSqlThatNamesAShape() {
    warehouse.record(
        Jobs.balanced("private", now.minusSeconds(900), 30)
            .set("/user_email", "lin@example.com")
            .sql("-- for Ada\nSELECT 'ada@example.com', 4111111111111111")
            .json(),
        "private");

    assertThat(bot.cli("top", "user:lin", "--format", "slack").out())
        .contains("SELECT <masked>, <masked>")
        .doesNotContainIgnoringCase("ada")
        .doesNotContain("4111");
  }

  @Test
  void showsProgressWhileAQueryWaits() {
    warehouse.completeWhen(
        () ->
            bot.slack.sentTo(channel).stream()
                .anyMatch(sent -> sent.text().contains("Still ranking")));

    person.plan(channel, "top 3h user:nobody");

    bot.slack.await(channel, "No finished query was found");
  }

  @ParameterizedTest
  @CsvSource({
    "top 10, needs a unit",
    "top 90d, between 1m and 30d",
    "top user:, part of a name",
    "compare one, takes two runs",
    "regressions nowhere, No connection has that name",
    "watch, is a button"
  })
  void namesTheCauseOfABadCommand(String command, String cause) {
    person.plan(channel, command);

    assertThat(bot.slack.await(channel, cause).kind()).isEqualTo("ephemeral");
  }

  @ParameterizedTest
  @ValueSource(strings = {"top", "regressions", "compare left vs. right"})
  void refusesGuestsAndChannelsWithOutsiders(String command) {
    warehouse.add(Jobs.skewed("left", daysAgo(40)).json());
    warehouse.add(Jobs.skewed("right", daysAgo(39)).json());
    SlackUser guest = bot.someone();
    bot.slack.workspace().user(guest.id()).put("is_restricted", true);
    bot.slack.workspace().channel(channel).put("is_ext_shared", true);

    guest.plan(channel, command);
    person.plan(channel, command);

    bot.slack.await(channel, "cannot use planbot");
    bot.slack.await(channel, "will not post there");
    assertThat(bot.slack.sentTo(channel)).noneMatch(Sent::isTop);
  }

  private static List<String> found(String... words) {
    return bot.cli(
            Stream.concat(Stream.of("top", "--format", "json"), Stream.of(words))
                .toArray(String[]::new))
        .json()
        .findValuesAsText("id");
  }

  private TestJob sent(String id, double seconds) {
    return Jobs.balanced(id, now.minus(Duration.ofHours(5)), seconds)
        .set("/user_email", "grace@example.com");
  }

  private Instant daysAgo(int days) {
    return now.minus(Duration.ofDays(days));
  }
}
