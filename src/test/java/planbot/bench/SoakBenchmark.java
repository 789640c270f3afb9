package planbot.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import planbot.app.BotProcess;
import planbot.app.TestBot;
import planbot.slack.Sent;
import planbot.slack.SlackUser;
import planbot.warehouse.bigquery.TestJob;
import planbot.warehouse.redshift.FakeRedshift;

/**
 * Mixed load on a 256 MB heap, printing the live heap as it goes. The argument is minutes; the
 * default is 30.
 */
public final class SoakBenchmark {
  private static final int PER_SECOND = 4;
  private static final int READINGS = 10;

  private SoakBenchmark() {}

  public static void main(String[] args) throws IOException, SQLException, InterruptedException {
    int minutes = args.length == 0 ? 30 : Integer.parseInt(args[0]);
    try (FakeRedshift redshift = FakeRedshift.start(FakeRedshift.Flavor.PROVISIONED);
        TestBot settings =
            new TestBot(
                Samples.scratch(),
                TestBot.OPEN_TO_ALL
                    + "    alerts: {channel: C0ALERTS, poll: 10s}\n"
                    + redshift.configuration("dwh")
                    + "notify: {token: soak-test-token-0123456789}\n");
        BotProcess bot = new BotProcess(settings).start()) {
      AtomicInteger verdicts = new AtomicInteger();
      AtomicReference<Sent> latest = new AtomicReference<>();
      settings.slack.forwardTo(
          sent -> {
            if (sent.isTop() && sent.button("Full SQL").isPresent()) {
              verdicts.incrementAndGet();
              latest.set(sent);
            }
          });
      Map<String, ObjectNode> shapes =
          Map.of(
              "small",
              TestJob.skewed(""),
              "medium",
              LargeJobs.withStages(140).json(),
              "large",
              LargeJobs.withStages(5_000).json());
      settings.bigQuery.generate(id -> shaped(shapes.get(id.split("_", -1)[1]), id));
      IntStream.range(0, FakeRedshift.CAUSES.size())
          .forEach(i -> redshift.seed(FakeRedshift.CAUSES.get(i), 9_000_000L + i));

      int total = minutes * 60 * PER_SECOND;
      long start = System.nanoTime();
      for (int i = 1; i <= total; i++) {
        java.util.concurrent.locks.LockSupport.parkNanos(
            start + i * 1_000_000_000L / PER_SECOND - System.nanoTime());
        act(bot, i, latest.get());
        if (i % (total / READINGS) == 0) {
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                  "" + bot.pid(),
                  "GC.run")
              .start()
              .waitFor();
          System.out.printf(
              "minute %2d: live heap %3.0f MB, %5d requests, %5d verdicts, %3.0f queued, %4d s of CPU%n",
              i / PER_SECOND / 60,
              bot.metric("jvm_memory_used_bytes{area=\"heap\",id=\"Tenured") / 1e6,
              i,
              verdicts.get(),
              bot.metric("planbot_queue_depth"),
              ProcessHandle.of(bot.pid())
                  .orElseThrow()
                  .info()
                  .totalCpuDuration()
                  .orElseThrow()
                  .toSeconds());
        }
      }
      System.out.println(
          "errors logged: " + bot.log().lines().filter(line -> line.contains("\"ERROR\"")).count());
    }
    System.exit(0);
  }

  private static void act(BotProcess bot, int i, Sent latest) {
    SlackUser person = bot.user("U" + i % 25 + "S");
    String channel = "C" + i % 20 + "S";
    switch (i % 12) {
      case 0, 1 -> person.plan(channel, "acme-prod:US.job_small_" + i);
      case 2 ->
          person.plan(channel, "acme-prod:US.job_" + (i % 1_200 == 2 ? "large_" : "medium_") + i);
      case 3 -> person.plan(channel, "dwh " + (9_000_000 + i / 12 % FakeRedshift.CAUSES.size()));
      case 4 -> person.plan(channel, "acme-prod:US.job_missing_" + i);
      case 5 ->
          person.plan(
              channel,
              "compare acme-prod:US.job_small_" + (i - 5) + " acme-prod:US.job_small_" + (i - 4));
      case 6 -> {
        if (latest != null) {
          person.click(latest, i % 24 == 6 ? "Full SQL" : "Copy as Markdown");
        }
      }
      default ->
          SlackUser.http(
              HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + bot.port() + "/notify"))
                  .header("Authorization", "Bearer soak-test-token-0123456789")
                  .POST(HttpRequest.BodyPublishers.ofString("acme-prod:US.job_small_n" + i)));
    }
  }

  private static JsonNode shaped(ObjectNode shape, String id) {
    if (shape == null) {
      return null;
    }
    ObjectNode job = shape.objectNode().setAll(shape);
    job.putObject("jobReference")
        .put("projectId", TestJob.PROJECT)
        .put("location", "US")
        .put("jobId", id);
    return job;
  }
}
