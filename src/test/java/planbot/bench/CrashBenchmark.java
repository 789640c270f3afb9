package planbot.bench;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import planbot.Postgres;
import planbot.app.CrashRun;
import planbot.app.TestBot;

/** {@code kill -9} at five seeded points during 1,000 requests. */
public final class CrashBenchmark {
  private CrashBenchmark() {}

  public static void main(String[] args) throws IOException, SQLException {
    for (int replicas = 1; replicas <= 2; replicas++) {
      for (boolean history : List.of(false, true)) {
        try (TestBot settings = new TestBot(Samples.scratch(), TestBot.OPEN_TO_ALL)) {
          if (replicas == 2) {
            settings.environment.put("PLANBOT_DATABASE_URL", Postgres.url(Postgres.newDatabase()));
          }
          settings.slack.scopes(scopes -> history ? scopes + ",channels:history" : scopes);
          CrashRun.Result result = CrashRun.run(settings, replicas, 1_000, 5, 2027);
          System.out.printf(
              "%-24s %-22s acknowledged %d, answered %d, duplicates %d, after a kill: first answer %.1f s, last %.1f s%n",
              replicas == 1 ? "SQLite," : "PostgreSQL, 2 replicas,",
              history ? "with a history scope:" : "default scopes:",
              result.acknowledged(),
              result.answered(),
              result.duplicates(),
              result.resumedAfterMs() / 1_000.0,
              result.slowestAfterKillMs() / 1_000.0);
        }
      }
    }
    System.exit(0);
  }
}
