package planbot.alert;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import planbot.Postgres;
import planbot.app.TestBot;
import planbot.slack.Sent;
import planbot.slack.SlackUser;
import planbot.warehouse.bigquery.TestJob;

/** A bot with alerts on, and the jobs and waits that the alert tests share. */
public final class Alerted implements AutoCloseable {
  public static final String CHANNEL = "C0ALERTS";
  public static final String TOKEN = "notify-token-for-tests";
  public static final String RESERVATION = "acme-admin:US.prod-etl";

  public final TestBot bot;

  /**
   * @param alerts and {@code notify} are further settings, each as {@code key: value, …}
   */
  public Alerted(Path folder, String alerts, String notify) {
    this(new TestBot(folder, configuration(alerts, notify)));
  }

  public Alerted(TestBot bot) {
    this.bot = bot;
  }

  public static String configuration(String alerts, String notify) {
    return TestBot.OPEN_TO_ALL
        + "    alerts: {channel: %s, %s}\nnotify: {token: %s, %s}\n"
            .formatted(CHANNEL, alerts, TOKEN, notify);
  }

  /** A job of its own shape that waited for slots for most of six minutes. */
  public static TestJob starved(String id, Instant ended) {
    return TestJob.startedAt(id, ended.minusSeconds(360), 360)
        .sql("SELECT x FROM app.table_" + id)
        .set("/statistics/reservation_id", RESERVATION)
        .set("/statistics/totalSlotMs", "7200000")
        .stage("Input", 0, 360)
        .step("READ", "$1:x", "FROM acme-prod.app.events")
        .phase("wait", 200, 350)
        .sample(180, 900, 20, 900)
        .sample(360, 100, 20, 100);
  }

  /** A job of its own shape with one straggling worker. */
  public static TestJob skewed(String id, Instant ended, double seconds) {
    return TestJob.startedAt(id, ended.minusMillis((long) (seconds * 1_000)), seconds)
        .sql("SELECT * FROM app.events e JOIN app.users_" + id + " u ON e.user_id = u.id")
        .twoScans()
        .join(2, seconds)
        .phase("compute", 2, seconds - 3);
  }

  public static HttpResponse<String> post(
      int port, String path, String authorization, String body) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(HttpRequest.BodyPublishers.ofString(body));
    return SlackUser.http(
        authorization == null ? request : request.header("Authorization", authorization));
  }

  public Alerted onPostgres() throws java.sql.SQLException {
    bot.environment.put("PLANBOT_DATABASE_URL", Postgres.url(Postgres.newDatabase()));
    return this;
  }

  public Alerted start() {
    bot.start();
    return this;
  }

  public Instant now() {
    return bot.clock.instant();
  }

  public String add(TestJob job) {
    return bot.bigQuery.add(job.json());
  }

  public HttpResponse<String> send(String body) {
    return post(bot.port(), "/notify", "Bearer " + TOKEN, body);
  }

  /** Adds a job and reports it. */
  public String report(TestJob job) {
    String id = add(job);
    assertThat(send(id).statusCode()).isEqualTo(202);
    return id;
  }

  /** Runs the clock at ten times its speed until the condition holds, since Slack is paced. */
  public void until(Callable<Boolean> condition) {
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofSeconds(45))
        .conditionEvaluationListener(
            evaluated -> bot.clock.skip(Duration.ofMillis(evaluated.isSatisfied() ? 0 : 450)))
        .until(condition);
  }

  public Sent await(String channel, String words) {
    try {
      until(() -> bot.slack.sentTo(channel).stream().anyMatch(item -> item.text().contains(words)));
    } catch (org.awaitility.core.ConditionTimeoutException e) {
      throw new AssertionError("No \"" + words + "\" in " + bot.slack.sentTo(channel), e);
    }
    return bot.slack.await(channel, words);
  }

  public Sent await(String words) {
    return await(CHANNEL, words);
  }

  public List<Sent> tops() {
    return bot.slack.sentTo(CHANNEL).stream().filter(Sent::isTop).toList();
  }

  /** The sum of the metric lines that start so. */
  public int metric(String prefix) {
    return bot.get("/metrics")
        .body()
        .lines()
        .filter(line -> line.startsWith(prefix))
        .mapToInt(line -> (int) Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }

  public int outcomes(String outcome) {
    return metric("planbot_alerts_total{outcome=\"" + outcome);
  }

  public void awaitOutcomes(String outcome, int count) {
    until(() -> outcomes(outcome) >= count);
  }

  /**
   * Lets this much of the bot's time pass in small steps, so that whatever was due has happened.
   */
  public void pass(Duration time) {
    Instant end = now().plus(time);
    until(() -> now().isAfter(end));
  }

  /** Jumps ahead with the bot stopped, or its running work would be taken for dead. */
  public void restartAfter(Duration time) {
    bot.stop();
    bot.clock.skip(time);
    bot.start();
  }

  @Override
  public void close() {
    bot.close();
  }
}
