package planbot.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static planbot.alert.Alerted.skewed;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import planbot.slack.Sent;
import planbot.slack.SlackUser;
import planbot.slack.Workspace;

class OtherBotsTest {
  private static final String WATCHED = "C0DATADOG";

  @TempDir Path folder;

  private static Map<String, Object> message(String ts, Map<String, ?> rest) {
    Map<String, Object> event =
        new HashMap<>(
            Map.of(
                "type", "message", "channel", WATCHED, "ts", ts, "bot_id", "B0OTHER", "text", ""));
    event.putAll(rest);
    return event;
  }

  @Test
  void answersOtherBotsInTheirThreads() {
    try (Alerted alerts = new Alerted(folder, "poll: 0s, watch: [" + WATCHED + "]", "").start()) {
      SlackUser slack = alerts.bot.someone();
      List<String> ids =
          IntStream.range(0, 4)
              .mapToObj(i -> alerts.add(skewed("job_" + i, alerts.now(), 400)))
              .toList();
      String ignored = ids.get(3);
      assertThat(
              slack
                  .send(
                      "{\"type\":\"event_callback\",\"event\":{\"type\":\"message\"}}",
                      alerts.now(),
                      "wrong")
                  .statusCode())
          .isEqualTo(401);
      slack.event(
          message("1.1", Map.of("text", ignored, "bot_id", "B0BOT", "user", Workspace.BOT)));
      slack.event(message("1.2", Map.of("text", ignored, "channel", "C0UNLISTED")));
      slack.event(
          Map.of(
              "type", "message", "channel", WATCHED, "ts", "1.3", "user", "U0HUMAN", "text",
              ignored));
      slack.event(message("1.4", Map.of("text", "Slow: elsewhere:US.job_3")));
      assertThat(alerts.metric("planbot_alerts_received")).isZero();

      slack.event(
          message("2.0", Map.of("user", "U0OTHERBOT", "text", "Slow: `" + ids.get(0) + "`")));
      slack.event(
          message(
              "2.1",
              Map.of(
                  "blocks",
                  List.of(
                      Map.of(
                          "type",
                          "section",
                          "text",
                          Map.of(
                              "type",
                              "mrkdwn",
                              "text",
                              "<https://console.cloud.google.com/bigquery?project=acme-prod&amp;j=bq:US:job_1|Open>"))))));
      slack.event(
          message(
              "2.2",
              Map.of(
                  "subtype",
                  "bot_message",
                  "attachments",
                  List.of(
                      Map.of("fields", List.of(Map.of("title", "Job ID", "value", ids.get(2))))))));
      for (int i = 0; i < 3; i++) {
        assertThat(alerts.await(WATCHED, ids.get(i)).threadTs()).isEqualTo("2." + i);
      }
      alerts.await(WATCHED, "Checklist");

      // The same job again: nothing from another source or a retry, and a short answer to a new
      // alert.
      alerts.send(ids.get(0));
      slack.event(message("2.0", Map.of("text", ids.get(0))));
      slack.event(message("3.0", Map.of("text", ids.get(0))));
      slack.event(message("3.1", Map.of("text", "acme-prod:US.missing_1")));
      alerts.awaitOutcomes("duplicate", 3);
      assertThat(alerts.await(WATCHED, "I could not diagnose").threadTs()).isEqualTo("3.1");
      assertThat(alerts.bot.slack.sent())
          .filteredOn(item -> item.text().contains(ids.get(0)))
          .extracting(Sent::threadTs)
          .containsExactly("2.0", "3.0");
    }
  }
}
