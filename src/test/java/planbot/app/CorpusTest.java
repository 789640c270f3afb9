package planbot.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import planbot.Corpus;
import planbot.slack.BlockLimits;

/** Real BigQuery jobs, through the command line. */
class CorpusTest {
  @Test
  void everyJobGetsAnAcceptedVerdictInEveryFormat(@TempDir Path folder) throws IOException {
    List<Corpus.Labelled> jobs = Corpus.labelled("bigquery");
    assertThat(jobs).isNotEmpty();
    for (Corpus.Labelled job : jobs) {
      String file = job.file().toString();
      assertThat(Cli.run("diagnose", file, "--format", "json").json().path("verdict").asText())
          .as(file)
          .isIn(job.verdicts());
      assertThat(
              Cli.run(
                      "diagnose",
                      file,
                      "--format",
                      "markdown",
                      "--chart",
                      folder.resolve("plan.png").toString())
                  .status())
          .as(file)
          .isZero();
      Cli.run("diagnose", file, "--format", "slack")
          .json()
          .forEach(
              message ->
                  assertThat(BlockLimits.violations(message.path("blocks"), false))
                      .as(file)
                      .isEmpty());
    }
  }
}
