package planbot.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import planbot.app.Cli;
import planbot.app.TestBot;
import planbot.warehouse.bigquery.TestJob;

class HistorySettingsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "digest: true | has nowhere to go",
        "channel: '#data' | a channel's id",
        "at: 7pm | 24-hour clock",
        "window: 14 | with its unit",
        "max-bytes: 1MB | 10MiB or more",
        "time-zone: Mars | zone's name",
        "chanel: C0DATA | Did you mean channel"
      })
  void namesAFaultySetting(String line, String cause) {
    try (TestBot bot =
        new TestBot(folder, TestBot.OPEN_TO_ALL + "    history:\n      " + line + "\n")) {
      Cli top = bot.cli("top");

      assertThat(top.status()).isEqualTo(2);
      assertThat(top.err()).contains("connections.prod.history", cause);
    }
  }

  @Test
  void turnedOffItSendsNoQuery() {
    try (TestBot bot =
        new TestBot(folder, TestBot.OPEN_TO_ALL + "    history: {enabled: false}\n")) {
      String id = bot.bigQuery.add(TestJob.skewed("job_1"));

      assertThat(bot.cli("diagnose", id).out()).contains("Hot join key").doesNotContain("history");
      assertThat(bot.cli("regressions").err()).contains("turned off");
      assertThat(bot.bigQuery.calls("/queries")).isZero();
    }
  }
}
