package planbot.history;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import planbot.app.Cli;
import planbot.warehouse.bigquery.TestJob;

/** Two saved files, through the command line. */
class CompareTest {
  private static final Instant MONDAY = Instant.parse("2027-01-04T06:00:00Z");
  private static final Instant TUESDAY = MONDAY.plus(Duration.ofDays(1));

  @TempDir Path folder;

  @Test
  void creditsAFixAndMatchesStagesThatWereRenumbered() throws IOException {
    TestJob fixed =
        TestJob.startedAt("b", TUESDAY, 24)
            .sql(Jobs.EDITED)
            .bytes(40e9)
            .twoScans()
            .stage("Repartition", 1, 2, 0)
            .join(2, 24)
            .phase("compute", 10, 14);

    JsonNode json = compare(Jobs.skewed("a", MONDAY), fixed, "json").json();

    assertThat(json.path("result").asText()).isEqualTo("faster");
    assertThat(json.path("sqlChanged").asBoolean()).isTrue();
    assertThat(json.at("/stages/0/before/where").asText()).isEqualTo("S02");
    assertThat(json.at("/stages/0/after/where").asText()).isEqualTo("S03");
    assertThat(compare(Jobs.skewed("a", MONDAY), fixed, "markdown").out())
        .contains("Faster: 6m 10s → 24s", "skew 83x → 1.4x")
        .doesNotContain("ada@");
    assertThat(result(fixed, Jobs.skewed("a", MONDAY))).isEqualTo("slower");
  }

  @Test
  void givesNoCreditForACacheHitASmallerInputOrLessWaiting() throws IOException {
    TestJob slow = Jobs.balanced("a", MONDAY, 300);

    assertThat(
            result(
                slow, TestJob.startedAt("b", TUESDAY, 0.2).set("/statistics/query/cacheHit", true)))
        .isEqualTo("inconclusive");
    assertThat(result(slow, Jobs.balanced("b", TUESDAY, 10).bytes(4e9))).isEqualTo("inconclusive");
    assertThat(result(slow, Jobs.balanced("b", TUESDAY, 180).bytes(24e9)))
        .isEqualTo("inconclusive");
    assertThat(
            compare(
                    Jobs.balanced("a", MONDAY, 30).pending(600),
                    Jobs.balanced("b", TUESDAY, 30),
                    "text")
                .out())
        .startsWith("Same: 10m 30s → 30s")
        .contains("Only the waiting differs");
  }

  @Test
  void givesNoCreditForHavingMoreSlots() throws IOException {
    TestJob starved =
        Jobs.balanced("a", MONDAY, 300)
            .set("/statistics/totalSlotMs", "3000000")
            .phase("compute", 15, 21)
            .phase("wait", 270, 280)
            .sample(300, 1000, 100, 900);

    assertThat(result(starved, Jobs.balanced("b", TUESDAY, 30))).isIn("same", "inconclusive");
  }

  @Test
  void blamesTheInputOnlyAsFarAsItGrew() throws IOException {
    TestJob usual = Jobs.balanced("a", MONDAY, 20);

    assertThat(result(usual, Jobs.balanced("b", TUESDAY, 70).bytes(120e9)))
        .isEqualTo("inconclusive");
    assertThat(result(usual, Jobs.balanced("b", TUESDAY, 900).bytes(120e9))).isEqualTo("slower");
  }

  @Test
  void takesADatedTableForTheSameTableAndAnotherForAnother() throws IOException {
    Function<String, TestJob> reading =
        table ->
            TestJob.startedAt("a", MONDAY, 60)
                .sql("SELECT 1 FROM `" + table + "`")
                .stage("Input", 0, 60)
                .step("READ", "$1:id", "FROM " + table);

    JsonNode dated =
        compare(reading.apply("app.tmp_2027-01-04"), reading.apply("app.tmp_2027-01-05"), "json")
            .json();

    assertThat(dated.path("sqlChanged").asBoolean(true)).isFalse();
    assertThat(dated.path("stages")).hasSize(1);
    assertThat(result(reading.apply("app.orders"), Jobs.balanced("b", TUESDAY, 5).bytes(1e6)))
        .isEqualTo("inconclusive");
    assertThat(result(reading.apply("app.orders"), TestJob.lasting(2))).isEqualTo("inconclusive");
  }

  @Test
  void doesNotMakeAVerdictOfNoise() throws IOException {
    TestJob usual = Jobs.balanced("a", MONDAY, 100);

    assertThat(result(usual, Jobs.balanced("b", TUESDAY, 92))).isEqualTo("same");
    assertThat(
            result(
                usual, Jobs.balanced("b", TUESDAY, 70).set("/statistics/totalSlotMs", "10000000")))
        .isEqualTo("inconclusive");
    assertThat(result(usual, Jobs.balanced("b", TUESDAY, 5).failed("stopped", "cancelled")))
        .isEqualTo("inconclusive");
    assertThat(result(usual, Jobs.balanced("b", TUESDAY, 5).running())).isEqualTo("inconclusive");
  }

  @Test
  void showsHowTwoEstimatedPlansDifferWithoutAVerdict() throws IOException {
    Path before = Path.of("examples", "redshift-broadcast.txt");
    Path after =
        Files.writeString(
            folder.resolve("after.txt"),
            Files.readString(before).replace("DS_BCAST_INNER", "DS_DIST_NONE"));

    assertThat(Cli.run("compare", before.toString(), after.toString()).out())
        .startsWith("Inconclusive")
        .contains("only an estimate", "DS_BCAST_INNER", "DS_DIST_NONE");
  }

  @Test
  void namesTheCauseOfBadInput() throws IOException {
    String job = TestJob.EXAMPLE.toString();
    Cli mixed = Cli.run("compare", job, "examples/redshift-broadcast.txt");
    Cli empty = Cli.run("compare", job, Files.createFile(folder.resolve("empty.json")).toString());

    assertThat(
            List.of(
                mixed.status(),
                empty.status(),
                Cli.run("compare", job).status(),
                Cli.run("compare", "-", "-").status()))
        .containsOnly(2);
    assertThat(mixed.err()).contains("one kind of warehouse");
    assertThat(empty.err()).contains("AFTER: The input is empty");
  }

  private String result(TestJob before, TestJob after) throws IOException {
    return compare(before, after, "json").json().path("result").asText();
  }

  private Cli compare(TestJob before, TestJob after, String format) throws IOException {
    return Cli.piped(
        after.saved(),
        "compare",
        Files.write(folder.resolve("before.json"), before.saved()).toString(),
        "-",
        "--format",
        format);
  }
}
