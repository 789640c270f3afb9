package planbot.bench;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import planbot.alert.Alerted;
import planbot.app.BotProcess;
import planbot.app.TestBot;
import planbot.slack.Sent;
import planbot.warehouse.bigquery.TestJob;

/**
 * A person's wait in the middle of a storm against their idle wait, and then 10,000 notifications
 * as fast as they can be sent into a 256 MB heap. Slack's rate limits are on.
 */
public final class AlertBenchmark {
  private static final Duration LATENCY = Duration.ofMillis(100);
  private static final int STORMS = 3;
  private static final int MANY = 10_000;

  private final TestBot settings;
  private final BotProcess bot;
  private final ExecutorService senders = Executors.newFixedThreadPool(8);
  private final AtomicInteger refused = new AtomicInteger();
  private int asked;

  private AlertBenchmark(TestBot settings, BotProcess bot) {
    this.settings = settings;
    this.bot = bot;
  }

  public static void main(String[] args) throws IOException {
    try (TestBot settings = new TestBot(Samples.scratch(), Alerted.configuration("poll: 0s", ""));
        BotProcess bot = new BotProcess(settings).start()) {
      settings.bigQuery.generate(
          id ->
              Alerted.starved(id, Instant.now())
                  .set("/statistics/reservation_id", "acme-admin:US." + id.split("_", -1)[0])
                  .json());
      AlertBenchmark benchmark = new AlertBenchmark(settings, bot);
      try {
        settings.slack.latency(LATENCY);
        settings.bigQuery.latency(LATENCY);
        benchmark.storms();
        benchmark.many();
      } finally {
        benchmark.senders.shutdownNow();
      }
    }
  }

  private void storms() {
    Samples idle = new Samples();
    Samples busy = new Samples();
    for (int i = 0; i < 8; i++) {
      ask(i < 3 ? new Samples() : idle);
    }
    for (int storm = 0; storm < STORMS; storm++) {
      String pool = "storm" + storm;
      int before = tops();

      CompletableFuture<?>[] sent =
          IntStream.range(0, 400)
              .mapToObj(i -> send(pool + "_" + i % 200))
              .toArray(CompletableFuture[]::new);
      sent[200].join();
      ask(busy);
      CompletableFuture.allOf(sent).join();
      settings.slack.await(Alerted.CHANNEL, pool + " is out of slots: 200 slow jobs");
      System.out.printf(
          "200 jobs, each sent twice: %d top-level messages (target 3), count right%n",
          tops() - before);
    }
    System.out.printf(
        "/plan idle %.0f ms; mid-storm median %.0f ms, %.2fx, worst %.2fx (target 2)%n",
        idle.median(),
        busy.median(),
        busy.median() / idle.median(),
        busy.percentile(100) / idle.median());
  }

  private void many() {
    // At 100 ms a fetch, diagnosing them all would take four minutes.
    settings.bigQuery.latency(Duration.ZERO);
    long began = System.nanoTime();
    CompletableFuture<Double> stored =
        CompletableFuture.allOf(
                IntStream.range(0, MANY)
                    .mapToObj(i -> send("many_" + i))
                    .toArray(CompletableFuture[]::new))
            .thenApply(all -> (System.nanoTime() - began) / 1e9);
    AtomicLong heap = new AtomicLong();
    Set<String> counts = new HashSet<>();
    org.awaitility.Awaitility.await()
        .pollInterval(Duration.ofMillis(250))
        .atMost(Duration.ofMinutes(10))
        .until(
            () -> {
              heap.accumulateAndGet(
                  (long) bot.metric("jvm_memory_used_bytes{area=\"heap\""), Math::max);
              settings.slack.sent().stream()
                  .map(Sent::summary)
                  .filter(title -> title.startsWith("many "))
                  .forEach(counts::add);
              return counts.stream().anyMatch(title -> title.contains("10,000 slow jobs"));
            });
    System.out.printf(
        "%,d notifications: stored in %.1f s (target 60), %d refused; all counted in Slack at %.1f s, after %d versions of the message; most heap seen %.0f MB of 256; %d calls rate-limited%n",
        MANY,
        stored.join(),
        refused.get(),
        (System.nanoTime() - began) / 1e9,
        counts.size(),
        heap.get() / 1e6,
        settings.slack.rateLimited());
  }

  private CompletableFuture<Void> send(String job) {
    return CompletableFuture.runAsync(
        () -> {
          if (Alerted.post(bot.port(), "/notify", "Bearer " + Alerted.TOKEN, "acme-prod:US." + job)
                  .statusCode()
              != 202) {
            refused.incrementAndGet();
          }
        },
        senders);
  }

  private void ask(Samples samples) {
    String channel = "C" + ++asked + "ASK";
    String job = settings.bigQuery.add(TestJob.skewed("asked_" + asked));
    long began = System.nanoTime();
    bot.user("U0ASKER").plan(channel, job);
    samples.addNanos(settings.slack.await(channel, Sent::isTop).atNanos() - began);
    bot.awaitIdle();
  }

  private int tops() {
    return (int) settings.slack.sentTo(Alerted.CHANNEL).stream().filter(Sent::isTop).count();
  }
}
