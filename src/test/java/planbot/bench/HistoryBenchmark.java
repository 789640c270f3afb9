package planbot.bench;

import planbot.app.BotProcess;
import planbot.warehouse.bigquery.DuckBigQuery;
import java.time.Duration;
import planbot.warehouse.redshift.FakeRedshift;
import java.nio.file.Files;
import planbot.history.Fleet;
import java.util.function.Function;
import java.io.IOException;
import java.time.Instant;
import java.util.stream.IntStream;
import java.util.List;
import java.time.LocalDate;
import planbot.slack.Sent;
import planbot.plan.past.Span;
import java.util.stream.Stream;
import planbot.app.TestBot;

import java.sql.SQLException;

/** The regression detector beside a plain rule, and what a fleet ten times the size costs. */
public final class HistoryBenchmark {
  private static final LocalDate MONDAY = LocalDate.of(2027, 3, 1);

  /** No threshold was chosen on these seeds. Together they end on every day of the week. */
  private static final int FIRST_SEED = 9_001;
  private static final int FLEETS = 21;

  private HistoryBenchmark() {}

  public static void main(String[] args) throws IOException, SQLException {
    System.out.println(FLEETS + " fleets of 1,000 shapes over 30 days");
    score("planbot, BigQuery", 1, fleet -> fleet.ours(false));
    score("planbot, Redshift", 1, fleet -> fleet.ours(true));
    score("twice yesterday, any day", 1, Fleet::twiceYesterday);
    score("planbot, twice the noise", 2, fleet -> fleet.ours(false));
    Fleet.Score[] byKind = Stream.of(true, false).map(rare -> fleets(1).map(fleet -> fleet.ours(false, member -> member.isRare() == rare)).reduce(Fleet.Score::plus).orElseThrow()).toArray(Fleet.Score[]::new);
    System.out.printf("  %-26s %s%n  %-26s %s%n", "planbot, rare shapes", byKind[0], "planbot, the others", byKind[1]);
    for (int size : List.of(1_000, 10_000)) {
      serve(size);
    }
    System.exit(0);
  }

  private static Stream<Fleet> fleets(double noise) {
    return IntStream.range(0, FLEETS).mapToObj(i -> new Fleet(FIRST_SEED + i, 1_000, MONDAY.plusDays(i), noise));
  }

  private static void score(String name, double noise, Function<Fleet, Fleet.Score> rule) {
    System.out.printf("  %-26s %s%n", name, fleets(noise).parallel().map(rule).reduce(Fleet.Score::plus).orElseThrow());
  }

  /** The bot runs in a 256 MB heap, and exits if it runs out. */
  private static void serve(int size) throws IOException, SQLException {
    Fleet fleet = new Fleet(FIRST_SEED, size, Span.day(Instant.now()));
    DuckBigQuery bigQuery = new DuckBigQuery();
    bigQuery.record(fleet);
    try (FakeRedshift redshift = FakeRedshift.start(FakeRedshift.Flavor.SERVERLESS);
        TestBot settings = new TestBot(Files.createTempDirectory("planbot-history"),
            TestBot.OPEN_TO_ALL.replace(", europe-west2", "") + redshift.configuration("dwh").replace("allow:", "history: {at: '23:59'}, allow:"), bigQuery);
        BotProcess bot = new BotProcess(settings)) {
      Instant remembered = Span.start(fleet.today().minusDays(7));
      redshift.record(fleet.runs().filter(run -> run.at().isAfter(remembered)));
      bot.start();
      System.out.printf("%,d shapes, %,d runs%n", size, fleet.runs().count());
      for (String command : List.of("regressions prod", "top prod 2d", "regressions dwh", "top dwh 2d")) {
        String channel = settings.newChannel();
        int before = queries(bigQuery, redshift);
        long began = System.nanoTime();
        bot.user("U1BENCH").plan(channel, command);
        org.awaitility.Awaitility.await().atMost(Duration.ofMinutes(3)).until(() -> settings.slack.sentTo(channel).stream().anyMatch(Sent::isTop));
        double seconds = (System.nanoTime() - began) / 1e9;
        int asked = queries(bigQuery, redshift) - before;
        bot.awaitIdle();
        System.out.printf("  %-18s %5.1f s, %2d queries, heap %3.0f MB, progress shown: %s; %s%n", command, seconds, asked, bot.metric("jvm_memory_used_bytes{area=\"heap\"") / 1e6,
            settings.slack.sentTo(channel).stream().anyMatch(sent -> sent.text().startsWith("Still")), settings.slack.await(channel, Sent::isTop).summary().lines().findFirst().orElse(""));
      }
    }
  }

  /** Leaves out the history of the worst query's own diagnosis, which follows the answer. */
  private static int queries(DuckBigQuery bigQuery, FakeRedshift redshift) {
    return (int) bigQuery.queries().stream().filter(query -> !query.path("query").asText().contains("WITH own")).count() + redshift.fleetQueries();
  }
}
