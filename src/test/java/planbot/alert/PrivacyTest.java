package planbot.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static planbot.alert.Alerted.CHANNEL;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;
import planbot.report.chart.Charts;
import planbot.slack.Sent;
import planbot.slack.SlackUser;
import planbot.warehouse.bigquery.TestJob;

/** What users wrote stays text, their data stays out, and outsiders see nothing. */
class PrivacyTest {
  private static final String MARKED = "MARKED-7731";
  private static final String MARKUP = "<!channel> <https://example.com|x> ```";

  @TempDir Path folder;
  private final Queue<String> logged = new ConcurrentLinkedQueue<>();
  private final ch.qos.logback.classic.Logger root =
      (ch.qos.logback.classic.Logger) LoggerFactory.getLogger("ROOT");
  private final AppenderBase<ILoggingEvent> log =
      new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
          logged.add(
              event.getFormattedMessage() + event.getKeyValuePairs() + event.getMDCPropertyMap());
        }
      };

  @BeforeEach
  void listen() {
    log.start();
    root.addAppender(log);
    root.getLoggerContext().getLogger("planbot").setLevel(Level.DEBUG);
  }

  @AfterEach
  void stopListening() {
    root.detachAppender(log);
    root.getLoggerContext().getLogger("planbot").setLevel(null);
  }

  private static TestJob loud(TestJob job, String literal) {
    return job.sql(
            "SELECT '"
                + MARKUP
                + "' FROM app.events e JOIN app.users u ON e.user_id = u.id WHERE kind = '"
                + literal
                + "' -- "
                + literal)
        .step("FILTER", "equal($2, '" + literal + "')")
        .set("/configuration/labels", Map.of("airflow-dag", MARKUP))
        .set("/user_email", MARKUP)
        .set("/statistics/reservation_id", Alerted.RESERVATION);
  }

  @Test
  void markupStaysTextAndALiteralGoesNowhere() throws IOException {
    try (Alerted alerts = new Alerted(folder, "poll: 0s", "").start()) {
      Instant ended = alerts.now();
      String skewed = alerts.add(loud(Alerted.skewed("skewed_1", ended, 400), MARKED));
      alerts.send("{\"message\": \"" + skewed + " WHERE kind = '" + MARKED + "' <!channel>\"}");
      alerts.until(
          () -> alerts.bot.slack.sent().stream().anyMatch(item -> item.kind().equals("file")));
      Sent picture = alerts.bot.slack.await(CHANNEL, item -> item.kind().equals("file"));
      alerts.report(
          loud(Alerted.skewed("failed_1", ended, 400), MARKED)
              .failed("invalidQuery", MARKUP + " Bad int64 value: " + MARKED));
      alerts.await("Error in the SQL");
      IntStream.range(0, 3)
          .forEach(i -> alerts.report(loud(Alerted.starved("job_" + i, ended), MARKED)));
      alerts.bot.bigQuery.refuse("refused_1", 403, "accessDenied");
      alerts.send("acme-prod:US.refused_1");
      assertThat(alerts.await("The slowest").text()).contains(MARKUP);
      alerts.await("denied planbot access");

      SlackUser person = alerts.bot.someone();
      person.submit(
          person.click(alerts.await("Hot join key"), "Share"),
          Map.of("channel", "C0INCIDENT", "note", MARKUP));
      alerts.await("C0INCIDENT", MARKUP);
      person.click(alerts.await("Hot join key"), "Mute this query");
      assertThat(alerts.await("muted").text()).contains(MARKUP);
      alerts.bot.stop();

      for (Sent item : alerts.bot.slack.sent()) {
        assertThat(item.summary() + item.blocks()).doesNotContain(MARKED, "SECRET");
        assertThat(item.blocks().findValuesAsText("type"))
            .doesNotContain("mrkdwn", "markdown", "broadcast");
        assertThat(item.blocks().findValuesAsText("url")).doesNotContain("https://example.com");
      }
      assertThat(logged)
          .isNotEmpty()
          .noneMatch(
              line ->
                  line.contains(MARKED) || line.contains("SECRET") || line.contains(Alerted.TOKEN));
      assertThat(
              Files.readString(
                  folder.resolve("data/planbot.db"), java.nio.charset.StandardCharsets.ISO_8859_1))
          .contains("skewed_1")
          .doesNotContain(MARKED);
      // The same picture, to the byte, as that of a job with another literal.
      assertThat(picture.file())
          .containsSequence(
              Charts.png(loud(Alerted.skewed("skewed_1", ended, 400), "another").diagnose()));
    }
  }

  @Test
  void aChannelWithOutsidersGetsNothingUntilTheyHaveGone() {
    try (Alerted alerts = new Alerted(folder, "poll: 0s", "").start()) {
      alerts.bot.slack.workspace().channel(CHANNEL).put("is_ext_shared", true);
      String id = alerts.report(Alerted.skewed("job_1", alerts.now(), 400));
      alerts.until(() -> alerts.metric("planbot_alerts_unposted_total") == 1);
      alerts.bot.someone().plan("C0ADMIN", "alerts");

      assertThat(alerts.await("C0ADMIN", "not posted").text()).contains("another organisation");
      assertThat(logged).anyMatch(line -> line.contains(id + " is not posted in " + CHANNEL));
      assertThat(alerts.bot.slack.sentTo(CHANNEL)).isEmpty();

      alerts.bot.slack.workspace().channel(CHANNEL).put("is_ext_shared", false);
      alerts.restartAfter(Duration.ofMinutes(2));
      alerts.await(id);
    }
  }
}
