package planbot.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static planbot.alert.Signer.KEY;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import planbot.StandIn;
import planbot.app.TestBot;
import planbot.diagnosis.Cause;
import planbot.slack.Sent;
import planbot.warehouse.redshift.FakeRedshift;

/**
 * Polling and SNS, through the real driver and AWS's own verifier. Every call to SNS goes to
 * loopback.
 */
class RedshiftAlertsTest {
  @TempDir Path folder;
  private final Signer sns = new Signer();
  private final FakeRedshift cluster = FakeRedshift.start(FakeRedshift.Flavor.PROVISIONED);
  private Alerted alerts;

  private void start(String poll) {
    alerts =
        new Alerted(
            new TestBot(
                folder,
                """
        connections:
          dwh: {type: redshift, url: '%s', user: %s, password: '%s', allow: [everyone], alerts: {channel: %s, poll: %s, slower-than: 5m}}
        notify: {token: %s, sns: {topics: ['%s'], endpoint: '%s'}}
        """
                    .formatted(
                        cluster.url(),
                        cluster.user(),
                        cluster.password(),
                        Alerted.CHANNEL,
                        poll,
                        Alerted.TOKEN,
                        Signer.TOPIC,
                        sns.url())));
    // Seeded queries end at the real time, which must not count as before the first start.
    alerts.bot.clock.skip(Duration.ofSeconds(-5));
    alerts.start();
  }

  @AfterEach
  void stop() throws IOException, SQLException {
    alerts.close();
    cluster.close();
    sns.close();
  }

  private int deliver(JsonNode message) {
    return Alerted.post(alerts.bot.port(), "/notify/sns", null, message.toString()).statusCode();
  }

  @Test
  void pollsForSlowAndFailedQueriesButNotItsOwn() {
    cluster.seed(Cause.SKEW, 6);
    cluster.execute(
        "UPDATE sys_query_history SET end_time = end_time - interval '1 minute', start_time = start_time - interval '1 minute'");
    start("1s");
    cluster.seed(Cause.HEALTHY, 7);
    cluster.seed(Cause.SKEW, 8, "/* planbot */ SELECT 1");
    cluster.seed(Cause.NESTED_LOOP, 9);
    cluster.seed(Cause.FAILED, 10);

    assertThat(alerts.await("sys:9").text()).containsIgnoringCase("nested loop");
    assertThat(alerts.await("sys:10").text())
        .contains("Out of memory")
        .doesNotContain("ada@example.com");
    alerts.send("stl:" + FakeRedshift.stlId(9));
    alerts.awaitOutcomes("duplicate", 1);
    assertThat(alerts.outcomes("opened")).isEqualTo(2);
    assertThat(alerts.tops()).hasSize(2);
  }

  @Test
  void queriesBehindOneLockNameItsHolder() {
    LongStream.range(100, 112).forEach(id -> cluster.seed(Cause.BLOCKED, id));
    start("1s");

    Sent storm = alerts.await("Blocked by pid 20417 (dbt_prod): 12 queries");
    assertThat(storm.text()).contains("sales.orders", "12 slowed most by waiting for a lock");
    assertThat(storm.button("Blockers")).contains("blockers dwh");
    assertThat(alerts.tops()).hasSizeLessThanOrEqualTo(2);

    cluster.execute(
        "DELETE FROM svv_transactions; UPDATE sys_query_history SET status = 'success', end_time = now()");
    alerts.restartAfter(Duration.ofMinutes(11));
    assertThat(alerts.await("Recovered").ts()).isEqualTo(storm.ts());
  }

  @Test
  void takesSignedRuleMessagesInBothForms() {
    start("0s");
    cluster.seed(Cause.NESTED_LOOP, 21);
    cluster.seed(Cause.ZONE_MAP, 22);
    // Another query has this rule's number as its SYS id.
    cluster.seed(Cause.SKEW, FakeRedshift.stlId(21));
    String plain =
        "[{\"clusterid\":\"dwh\",\"database\":\"dev\",\"userid\":101,\"query\":%d,\"rule\":\"loops\",\"action\":\"log\"}]"
            .formatted(FakeRedshift.stlId(21));
    String wrapped =
        "[{\"clusterid\":\"dwh\",\"query\":{\"longValue\":%d},\"rule\":{\"stringValue\":\"scans\"}}]"
            .formatted(FakeRedshift.stlId(22));

    sns.fail(".pem", StandIn.Fault.SERVER_ERROR);
    assertThat(deliver(Signer.sns(1, KEY, plain, Map.of()))).isEqualTo(503);
    assertThat(deliver(Signer.sns(1, KEY, plain, Map.of("Subject", "Rule")))).isEqualTo(202);
    assertThat(deliver(Signer.sns(2, KEY, wrapped, Map.of()))).isEqualTo(202);
    assertThat(deliver(Signer.sns(2, KEY, "[]", Map.of()))).isEqualTo(200);

    assertThat(alerts.await("sys:21").text()).containsIgnoringCase("nested loop");
    alerts.await("sys:22");
    assertThat(alerts.tops()).hasSize(2);
  }

  @Test
  void confirmsOnlyWhatSnsSignedForAListedTopic() {
    start("0s");
    Function<String, Map<String, String>> asking =
        host ->
            Map.of(
                "Type",
                "SubscriptionConfirmation",
                "Token",
                "t1",
                "SubscribeURL",
                host + "/?Action=ConfirmSubscription&Token=t1");
    String rule = "[{\"query\":5,\"rule\":\"r\"}]";

    assertThat(
            deliver(
                Signer.sns(2, KEY, rule, Map.of())
                    .put("SigningCertURL", sns.url() + "/SimpleNotificationService-0123abcd.pem")))
        .isEqualTo(401);
    assertThat(
            deliver(
                Signer.sns(2, KEY, rule, Map.of())
                    .put(
                        "SigningCertURL",
                        Signer.CERTIFICATE_URL.replace(Signer.SNS, "https://127.0.0.1"))))
        .isEqualTo(401);
    assertThat(
            deliver(
                Signer.sns(2, KEY, rule, Map.of())
                    .put("SigningCertURL", Signer.SNS + "/?Action=ConfirmSubscription&Token=t0")))
        .isEqualTo(401);
    assertThat(deliver(Signer.sns(2, KEY, rule, Map.of("TopicArn", Signer.TOPIC + "-other"))))
        .isEqualTo(401);
    assertThat(sns.calls("")).isZero();
    assertThat(deliver(Signer.sns(2, Signer.OTHER_KEY, rule, Map.of()))).isEqualTo(401);
    assertThat(deliver(Signer.sns(2, KEY, "[]", Map.of()).put("Message", rule))).isEqualTo(401);
    assertThat(deliver(Signer.sns(2, KEY, rule, Map.of()).without("Signature"))).isEqualTo(401);
    assertThat(deliver(Signer.sns(2, Signer.OTHER_KEY, "", asking.apply(Signer.SNS))))
        .isEqualTo(401);
    assertThat(deliver(Signer.sns(2, KEY, "Confirm", asking.apply(sns.url())))).isEqualTo(400);
    assertThat(sns.confirmed).isEmpty();
    assertThat(alerts.metric("planbot_alerts_received")).isZero();

    assertThat(deliver(Signer.sns(2, KEY, "Confirm", asking.apply(Signer.SNS)))).isEqualTo(200);
    assertThat(sns.confirmed).containsExactly("t1");
  }
}
