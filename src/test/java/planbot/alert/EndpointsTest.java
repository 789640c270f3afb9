package planbot.alert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static planbot.alert.Alerted.skewed;

import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import planbot.StandIn;
import planbot.slack.SlackUser;
import planbot.warehouse.bigquery.TestJob;

/** {@code /notify}, Pub/Sub and Cloud Monitoring at the wire. Google's keys come from loopback. */
class EndpointsTest {
  private static final String AUDIENCE = "https://planbot.example.com/notify/pubsub";
  private static final String PUSHER = "pusher@acme-prod.example.com";

  @TempDir Path folder;
  private final Signer google = new Signer();
  private Alerted alerts;

  @BeforeEach
  void start() {
    alerts =
        new Alerted(
                folder,
                "poll: 0s, ignore-users: [quiet@example.com]",
                "pubsub: {audience: '%s', service-account: %s, keys: '%s/keys'}"
                    .formatted(AUDIENCE, PUSHER, google.url()))
            .start();
  }

  @AfterEach
  void stop() {
    alerts.close();
    google.close();
  }

  private HttpResponse<String> post(String path, String authorization, String body) {
    return Alerted.post(alerts.bot.port(), path, authorization, body);
  }

  private String bearer(PrivateKey key, Map<String, Object> changes) {
    Map<String, Object> claims =
        new HashMap<>(
            Map.of(
                "iss",
                "https://accounts.google.com",
                "aud",
                AUDIENCE,
                "email",
                PUSHER,
                "email_verified",
                true,
                "exp",
                alerts.now().getEpochSecond() + 3_600));
    claims.putAll(changes);
    return "Bearer " + Signer.token(claims, key);
  }

  private int push(String data, PrivateKey key, Map<String, Object> changes) {
    String envelope =
        "{\"message\":{\"data\":\"%s\",\"messageId\":\"1\"},\"subscription\":\"projects/acme-prod/subscriptions/planbot\"}";
    return post(
            "/notify/pubsub",
            bearer(key, changes),
            envelope.formatted(Base64.getEncoder().encodeToString(data.getBytes(UTF_8))))
        .statusCode();
  }

  private int push(String data) {
    return push(data, Signer.KEY, Map.of());
  }

  private String auditEntry(String project, String id, int seconds, String status) {
    return """
        {"resource": {"labels": {"location": "US"}}, "protoPayload": {"metadata": {"jobChange": {"after": "DONE", "job": {
          "jobName": "projects/%s/jobs/%s", "jobConfig": {"queryConfig": {"query": "SELECT 'acme-prod:US.quoted_1'"}},
          "jobStatus": {%s}, "jobStats": {"createTime": "%s", "endTime": "%s"}}}}}}"""
        .formatted(project, id, status, alerts.now().minusSeconds(seconds), alerts.now());
  }

  @Test
  void notifyAnswersEachMistakeAndStoresNone() {
    String bearer = "Bearer " + Alerted.TOKEN;
    for (String wrong :
        Arrays.asList(null, "Bearer", bearer + "x", "Basic !!", "Basic Og==", Alerted.TOKEN)) {
      HttpResponse<String> refused = post("/notify", wrong, "acme-prod:US.job_1");
      assertThat(refused.statusCode()).isEqualTo(401);
      assertThat(refused.headers().allValues("WWW-Authenticate"))
          .anyMatch(challenge -> challenge.startsWith("Basic"));
    }
    for (String empty :
        List.of(
            "",
            "hello",
            "{\"status\":\"firing\",\"labels\":{\"job\":\"node\"}}",
            "[".repeat(100_000))) {
      HttpResponse<String> reply = alerts.send(empty);
      assertThat(reply.statusCode()).isEqualTo(200);
      assertThat(reply.body()).contains("no job or query id");
    }
    assertThat(alerts.send("{\"jobId\":\"job_1\",\"projectId\":\"elsewhere\"}").body())
        .contains("\"accepted\":0", "1 id ignored");
    assertThat(post("/notify?connection=nope", bearer, "job_1").body())
        .contains("No connection of that name");
    assertThat(
            alerts
                .send(
                    IntStream.range(0, 5_001)
                        .mapToObj(i -> "job_" + i)
                        .collect(Collectors.joining("\n")))
                .statusCode())
        .isEqualTo(413);
    // Of unknown length, so the limit is met only while reading.
    assertThat(
            SlackUser.http(
                    HttpRequest.newBuilder(
                            URI.create("http://127.0.0.1:" + alerts.bot.port() + "/notify"))
                        .header("Authorization", bearer)
                        .POST(
                            HttpRequest.BodyPublishers.ofInputStream(
                                () -> new ByteArrayInputStream(new byte[(1 << 20) + 1]))))
                .statusCode())
        .isEqualTo(413);
    assertThat(post("/notify/sns", null, "{}").statusCode()).isIn(404, 405);
    assertThat(alerts.metric("planbot_alerts_received")).isZero();
  }

  @Test
  void notifyIsARequestUnlessItSaysOtherwise() {
    String screened = alerts.add(TestJob.startedAt("screened_1", alerts.now(), 1));
    post("/notify?only=slow", "bearer " + Alerted.TOKEN, screened);
    alerts.report(
        skewed("own_1", alerts.now(), 400).set("/configuration/labels", Map.of("planbot", "top")));
    String fast =
        alerts.add(
            TestJob.startedAt("fast_1", alerts.now(), 2)
                .twoScans()
                .set("/user_email", "quiet@example.com"));
    alerts.send("prod fast_1\n");
    alerts.send("acme-prod:US.missing_1");

    assertThat(alerts.await(fast).text()).contains("Healthy");
    assertThat(alerts.await("Could not diagnose 1 reported job").text())
        .contains("No job missing_1");
    alerts.awaitOutcomes("filtered", 2);
    assertThat(alerts.tops()).hasSize(2);
  }

  @Test
  void pubSubTakesOnlyItsOwnAccountsTokens() {
    String entry = auditEntry("acme-prod", "job_1", 400, "");
    google.fail("/keys", StandIn.Fault.CUT_REPLY);
    assertThat(push(entry)).isEqualTo(503);
    assertThat(push(entry, Signer.OTHER_KEY, Map.of())).isEqualTo(401);
    Map.of(
            "aud",
            "https://other.example.com",
            "email",
            "someone@other.example.com",
            "email_verified",
            false,
            "iss",
            "https://other.example.com",
            "exp",
            1_000)
        .forEach(
            (claim, value) ->
                assertThat(push(entry, Signer.KEY, Map.of(claim, value))).as(claim).isEqualTo(401));
    for (String wrong :
        Arrays.asList(null, "Bearer " + Alerted.TOKEN, "Bearer a.b.c", "Bearer e30.e30.e30")) {
      assertThat(post("/notify/pubsub", wrong, entry).statusCode()).isEqualTo(401);
    }
    assertThat(alerts.metric("planbot_alerts_received")).isZero();
    assertThat(push(entry)).isEqualTo(202);
  }

  @Test
  void pubSubTakesAnEntryWithoutItsEnvelope() {
    String slow = alerts.add(skewed("slow_1", alerts.now(), 400));
    String entry = auditEntry("acme-prod", "slow_1", 400, "");

    assertThat(post("/notify/pubsub", bearer(Signer.KEY, Map.of()), entry).statusCode())
        .isEqualTo(202);
    assertThat(alerts.await(slow).text()).contains("Hot join key");
  }

  @Test
  void auditLogsAreHeldToTheThresholdsAndFilters() {
    String slow = alerts.add(skewed("slow_1", alerts.now(), 400));
    String older =
        alerts.add(
            skewed("older_1", alerts.now(), 400).set("/jobReference/location", "asia-east1"));
    String failed =
        alerts.add(TestJob.startedAt("failed_1", alerts.now(), 3).failed("resourcesExceeded", ""));
    alerts.add(TestJob.startedAt("typo_1", alerts.now(), 1).failed("invalidQuery", ""));
    alerts.add(skewed("quiet_1", alerts.now(), 400).set("/user_email", "quiet@example.com"));

    assertThat(
            List.of(
                push(auditEntry("acme-prod", "fast_1", 2, "")),
                push(auditEntry("elsewhere", "slow_1", 400, "")),
                push("no job here"),
                push(
                    "{\"protoPayload\":{\"metadata\":{\"tableDataRead\":{\"jobName\":\"projects/acme-prod/jobs/slow_1\"}}}}")))
        .containsOnly(200);
    assertThat(
            List.of(
                push(auditEntry("acme-prod", "slow_1", 400, "")),
                push(auditEntry("acme-prod", "quiet_1", 400, "")),
                push(auditEntry("acme-prod", "failed_1", 3, "\"errorResult\":{\"code\":11}")),
                push(auditEntry("acme-prod", "typo_1", 1, "\"errorResult\":{\"code\":3}")),
                push(
                    "{\"protoPayload\":{\"serviceData\":{\"jobCompletedEvent\":{\"job\":{\"jobName\":{\"projectId\":\"acme-prod\",\"jobId\":\"older_1\",\"location\":\"asia-east1\"}}}}}}")))
        .containsOnly(202);

    List.of(slow, older, failed).forEach(alerts::await);
    alerts.awaitOutcomes("filtered", 2);
    assertThat(alerts.tops()).hasSize(3);
    assertThat(alerts.bot.bigQuery.calls("fast_1") + alerts.bot.bigQuery.calls("quoted_1"))
        .isZero();
  }

  @Test
  void anIncidentGetsTheWorstJobsOfItsTime() {
    BiFunction<String, String, String> incident =
        (id, state) ->
            "{\"version\":\"1.2\",\"incident\":{\"incident_id\":\"%s\",\"state\":\"%s\",\"started_at\":%d,\"scoping_project_id\":\"monitoring\",\"resource\":{\"labels\":{\"project_id\":\"acme-prod\"}},\"metric\":{\"type\":\"bigquery.googleapis.com/query/execution_times\"}}}"
                .formatted(id, state, alerts.now().getEpochSecond() - 60);
    String basic =
        "Basic "
            + Base64.getEncoder().encodeToString(("monitoring:" + Alerted.TOKEN).getBytes(UTF_8));
    assertThat(push(incident.apply("0.empty", "open"))).isEqualTo(202);
    alerts.await("No query that I watch there stands out");

    alerts.add(skewed("earlier_1", alerts.now().minusSeconds(3_600), 9_000));
    List<String> ids =
        Stream.of(7_200, 90, 60, 30)
            .map(seconds -> alerts.add(skewed("job_" + seconds, alerts.now(), seconds)))
            .toList();
    assertThat(post("/notify", basic, incident.apply("0.closed", "closed")).statusCode())
        .isEqualTo(200);
    assertThat(
            post(
                    "/notify",
                    basic,
                    incident.apply("0.abc", "open").replace("acme-prod", "elsewhere"))
                .body())
        .contains("?connection=");
    assertThat(post("/notify", basic, incident.apply("0.abc", "open")).statusCode()).isEqualTo(202);

    ids.subList(0, 3).forEach(alerts::await);
    assertThat(alerts.metric("planbot_alerts_received_total{trigger=\"incident\"")).isEqualTo(3);
  }
}
