package planbot.bench;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import planbot.warehouse.bigquery.TestJob;

/** Synthetic jobs of any size, as BigQuery would send them. */
final class LargeJobs {
  private LargeJobs() {}

  /**
   * A chain of scans, joins and reshuffles with one skewed join near its end, about 1.2 KB a stage.
   */
  static TestJob withStages(int stages) {
    Random random = new Random(stages);
    int skewed = (stages - 2) / 3 * 3 + 1;
    TestJob job = TestJob.lasting(stages * 3.0).sql(sql(stages / 3 + 1));
    double clock = 0;
    for (int i = 0; i < stages; i++) {
      double end = clock + (i == skewed ? stages * 2.0 : 1);
      int first = i * 20;
      String variables =
          IntStream.range(first, first + 12)
              .mapToObj(n -> "$" + n + (first % 60 == 0 ? ":column_" + n : ""))
              .collect(Collectors.joining(", "));
      switch (i % 3) {
        case 0 ->
            job.stage("Input", clock, end)
                .step(
                    "READ",
                    variables,
                    "FROM acme-prod.app.t" + (i / 3 + 1),
                    "WHERE greater($" + first + ", 100)");
        case 1 ->
            job.stage("Join+", clock, end, i - 1, Math.max(0, i - 2))
                .step("READ", "$" + (first - 20), "FROM __stage%02X_output".formatted(i - 1))
                .step(
                    "JOIN",
                    IntStream.range(0, 12)
                        .mapToObj(n -> "$" + (first + n) + " := $" + (first - 20 + n))
                        .collect(Collectors.joining(", ")),
                    "INNER HASH JOIN EACH  WITH EACH  ON $0 = $" + (first - 20));
        default ->
            job.stage("Repartition", clock, end, i - 1)
                .step("READ", "FROM __stage%02X_output".formatted(i - 1));
      }
      job.phase("compute", 0.3, i == skewed ? stages * 2.0 : 0.6)
          .figure("slotMs", random.nextInt(90_000));
      for (String ratio : List.of("wait", "read", "compute", "write")) {
        job.ratio(ratio + "RatioAvg", random.nextDouble())
            .ratio(ratio + "RatioMax", random.nextDouble());
      }
      job.sample(clock, 100, 100, 0).sample(end, 10, 10, 0);
      clock = end;
    }
    return job;
  }

  /** About 130 bytes a join. */
  static String sql(int joins) {
    return IntStream.rangeClosed(1, joins)
        .mapToObj(
            i ->
                "c%d AS (SELECT a.column_0, b.v FROM %s AS a JOIN `acme-prod.app.t%d` AS b ON a.column_0 = b.column_%d WHERE b.v > %d)"
                    .formatted(
                        i, i == 1 ? "`acme-prod.app.t0`" : "c" + (i - 1), i, (i - 1) * 60, i))
        .collect(Collectors.joining(",\n", "WITH ", "\nSELECT * FROM c" + joins));
  }
}
