package planbot.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static planbot.alert.Alerted.CHANNEL;
import static planbot.alert.Alerted.skewed;
import static planbot.alert.Alerted.starved;

import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import planbot.Postgres;
import planbot.slack.Sent;
import planbot.warehouse.bigquery.TestJob;

class SilenceTest {
  @TempDir Path folder;

  @Test
  void muteIsListedAuditedAndUndone() throws SQLException {
    try (Alerted alerts = new Alerted(folder, "poll: 0s", "")) {
      String store = Postgres.url(Postgres.newDatabase());
      alerts.bot.environment.put("PLANBOT_DATABASE_URL", store);
      alerts.start();
      IntFunction<TestJob> run =
          i -> skewed("run_" + i, alerts.now(), 400).sql("SELECT " + i + " FROM app.events");
      Sent top = alerts.await(alerts.report(run.apply(0)));

      alerts.bot.slack.workspace().user("U0GUEST").put("is_restricted", true);
      alerts.bot.user("U0GUEST").click(top, "Mute this query");
      alerts.await("Guests and people from other organisations");
      alerts.bot.user("U0ANN").click(top, "Mute this query");
      alerts.await("muted repeats of");

      alerts.restartAfter(Duration.ofHours(20));
      String held = alerts.report(run.apply(1).failed("resourcesExceeded", ""));
      alerts.awaitOutcomes("silenced", 1);
      alerts.bot.user("U0BOB").plan("C0ELSE", "alerts");
      alerts.bot.user("U0BOB").click(alerts.await("C0ELSE", "1 alert held back"), "Undo");
      alerts.await("resumed repeats of");

      assertThat(alerts.await(alerts.report(run.apply(2))).isTop()).isTrue();
      assertThat(alerts.bot.slack.sent()).noneMatch(item -> item.text().contains(held));
      try (var database = DriverManager.getConnection(store);
          var query = database.createStatement();
          ResultSet audit =
              query.executeQuery(
                  "SELECT string_agg(action || ' ' || person, ', ' ORDER BY created_at) FROM audit")) {
        audit.next();
        assertThat(audit.getString(1)).isEqualTo("refused U0GUEST, mute U0ANN, unmute U0BOB");
      }
    }
  }

  @Test
  void mutesAQueryByOneOfItsJobs() {
    try (Alerted alerts = new Alerted(folder, "poll: 0s", "").start()) {
      String job =
          alerts.bot.bigQuery.add(
              skewed("run_0", alerts.now(), 400).sql("SELECT 0 FROM app.events").json());

      alerts.bot.someone().plan("C0ELSE", "mute " + job);
      alerts.await("muted repeats of");
      String held =
          alerts.report(skewed("run_1", alerts.now(), 400).sql("SELECT 1 FROM app.events"));
      alerts.awaitOutcomes("silenced", 1);

      assertThat(alerts.bot.slack.sent()).noneMatch(item -> item.text().contains(held));
    }
  }

  @Test
  void aSnoozeCoversItsStormAloneAndEndsByItself() {
    try (Alerted alerts = new Alerted(folder, "poll: 0s", "").start()) {

      IntStream.range(0, 2).forEach(i -> alerts.report(starved("job_" + i, alerts.now())));
      alerts.bot.someone().click(alerts.await("2 slow jobs"), "Snooze 4h");
      alerts.await("snoozed waits for capacity in " + Alerted.RESERVATION + " on prod until");

      alerts.restartAfter(Duration.ofHours(3));
      alerts.report(starved("held_1", alerts.now()));
      alerts.awaitOutcomes("silenced", 1);
      alerts.await(alerts.report(skewed("other_1", alerts.now(), 400)));

      alerts.restartAfter(Duration.ofHours(2));
      alerts.await(alerts.report(starved("after_1", alerts.now())));

      alerts.bot.someone().plan(CHANNEL, "snooze prod soon");
      alerts.await("Give a length of time");
      alerts.bot.someone().plan(CHANNEL, "snooze prod for 30m");
      alerts.await("snoozed all alerts on prod");
      alerts.report(skewed("held_2", alerts.now(), 400));
      alerts.awaitOutcomes("silenced", 1);
      assertThat(alerts.bot.slack.sent()).noneMatch(item -> item.text().contains("held_"));
    }
  }
}
