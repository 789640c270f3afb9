package planbot.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import planbot.app.BotProcess;
import planbot.app.Main;
import planbot.app.TestBot;
import planbot.warehouse.bigquery.TestJob;

/** Acknowledgement times at 200 commands a second, with the workers busy answering them. */
public final class AckBenchmark {
  private static final int RATE = 200;
  private static final int WARM_UP_SECONDS = 60;
  private static final int SECONDS = 30;

  private AckBenchmark() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Samples bare = measure(BareBolt.class);
    Samples ours = measure(Main.class);
    System.out.printf(
        "p50: planbot %.1f ms, bare Bolt %.1f ms%np99: planbot %.1f ms, bare Bolt %.1f ms, ratio %.1f (target 2)%n",
        ours.median(),
        bare.median(),
        ours.percentile(99),
        bare.percentile(99),
        ours.percentile(99) / bare.percentile(99));
  }

  /**
   * Every outside call takes 100 ms. Slack's rate limits are lifted, or the workers would sit idle.
   */
  private static Samples measure(Class<?> main) throws IOException, InterruptedException {
    try (TestBot settings = new TestBot(Samples.scratch(), TestBot.OPEN_TO_ALL);
        BotProcess bot = new BotProcess(settings).start(main)) {
      AtomicInteger verdicts = new AtomicInteger();
      settings.slack.forwardTo(sent -> verdicts.addAndGet(sent.isTop() ? 1 : 0));
      settings.slack.latency(Duration.ofMillis(100));
      settings.bigQuery.latency(Duration.ofMillis(100));
      settings.slack.liftRateLimits();
      ObjectNode example = TestJob.skewed("");
      settings.bigQuery.generate(
          id -> {
            ObjectNode job = example.deepCopy();
            job.withObject("/jobReference").put("jobId", id);
            return job;
          });
      Samples samples = new Samples();
      ExecutorService senders = Executors.newFixedThreadPool(32);
      long start = System.nanoTime();
      for (int i = 0; i < RATE * (WARM_UP_SECONDS + SECONDS); i++) {
        long due = start + i * 1_000_000_000L / RATE;
        java.util.concurrent.locks.LockSupport.parkNanos(due - System.nanoTime());
        int number = i;
        senders.execute(
            () -> {
              boolean taken =
                  bot.user("U" + number % 1_000 + "A")
                      .plan("C" + number % 1_000 + "A", "acme-prod:US.job_" + number)
                      .body()
                      .contains("On it");
              // From when it was due, so that a stall counts against every request that it delays.
              if (number >= RATE * WARM_UP_SECONDS) {
                samples.addNanos(taken ? System.nanoTime() - due : Long.MAX_VALUE / 2);
              }
            });
      }
      senders.shutdown();
      senders.awaitTermination(5, TimeUnit.MINUTES);
      System.out.printf("%s posted %d verdicts meanwhile%n", main.getSimpleName(), verdicts.get());
      return samples;
    }
  }
}
