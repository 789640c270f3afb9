package planbot.app;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import planbot.slack.Sent;
import planbot.warehouse.bigquery.TestJob;

/**
 * Sends requests to real processes while killing them at seeded points, and counts what Slack
 * received.
 */
public final class CrashRun {
  private CrashRun() {}

  /**
   * What came of a run.
   *
   * @param slowestAfterKillMs the longest wait of a request that a killed process had acknowledged,
   *     from its kill or, for a single node, its return
   * @param resumedAfterMs the longest, over the kills, until the first of those requests was
   *     answered
   */
  public record Result(
      int acknowledged,
      int answered,
      int duplicates,
      long slowestAfterKillMs,
      long resumedAfterMs) {}

  public static Result run(TestBot settings, int replicas, int requests, int kills, long seed)
      throws IOException {
    settings.slack.liftRateLimits();
    settings.slack.latency(Duration.ofMillis(20));
    settings.bigQuery.generate(
        id -> TestJob.lasting(1).id(id).set("/statistics/query/cacheHit", true).json());
    Set<Integer> killAfter =
        new Random(seed)
            .ints(requests / 10, requests)
            .distinct()
            .limit(kills)
            .boxed()
            .collect(Collectors.toSet());
    List<BotProcess> bots = new ArrayList<>();
    Map<String, Long> waitingSince = new HashMap<>();
    Set<String> acknowledged = new HashSet<>();
    try {
      for (int i = 0; i < replicas; i++) {
        bots.add(new BotProcess(settings).start());
      }
      for (int i = 0; i < requests; i++) {
        BotProcess bot = bots.get(i % replicas);
        if (bot.user("U" + i + "K")
            .plan("C" + i + "K", "acme-prod:US.job_" + i)
            .body()
            .contains("On it")) {
          acknowledged.add("C" + i + "K");
        }
        if (killAfter.contains(i)) {
          bot.kill();
          long killed = System.nanoTime();
          Set<String> answered = tops(settings).keySet();
          bot.start();
          long from = replicas == 1 ? System.nanoTime() : killed;
          acknowledged.stream()
              .filter(channel -> !answered.contains(channel))
              .forEach(channel -> waitingSince.put(channel, from));
        }
      }
      bots.get(0).awaitIdle();
    } finally {
      bots.forEach(BotProcess::close);
    }
    Map<String, List<Sent>> tops = tops(settings);
    Collection<LongSummaryStatistics> waitsOfEachKill =
        waitingSince.entrySet().stream()
            .filter(entry -> tops.containsKey(entry.getKey()))
            .collect(
                Collectors.groupingBy(
                    Map.Entry::getValue,
                    Collectors.summarizingLong(
                        entry ->
                            (tops.get(entry.getKey()).get(0).atNanos() - entry.getValue())
                                / 1_000_000)))
            .values();
    return new Result(
        acknowledged.size(),
        (int) acknowledged.stream().filter(tops::containsKey).count(),
        tops.values().stream().mapToInt(messages -> messages.size() - 1).sum(),
        waitsOfEachKill.stream().mapToLong(LongSummaryStatistics::getMax).reduce(0, Math::max),
        waitsOfEachKill.stream().mapToLong(LongSummaryStatistics::getMin).reduce(0, Math::max));
  }

  private static Map<String, List<Sent>> tops(TestBot settings) {
    return settings.slack.sent().stream()
        .filter(Sent::isTop)
        .collect(Collectors.groupingBy(Sent::channel));
  }
}
