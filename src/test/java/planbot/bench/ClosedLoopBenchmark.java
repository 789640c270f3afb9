package planbot.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import planbot.advice.TestEngine;
import planbot.diagnosis.Diagnosis;
import planbot.diagnosis.LateEvidence;
import planbot.diagnosis.Suggestion;
import planbot.service.Pipeline;
import planbot.sql.Catalog;
import planbot.sql.Ddl;
import planbot.sql.Dialect;

/**
 * PostgreSQL's measured plan of a slow query goes to planbot as a Redshift run, with the tables'
 * definitions. planbot's first rewrite is run beside the original and a tailored fix, and what it
 * was said to save is set against what it saved. An argument picks the queries whose names match
 * it.
 */
public final class ClosedLoopBenchmark {
  /** Two runs of one plan differ by this much. */
  private static final double NOISE = 0.9;

  private int halved;
  private int met;
  private int slower;
  private int wellEstimated;

  private ClosedLoopBenchmark() {}

  public static void main(String[] arguments) throws SQLException {
    try (TestEngine engine = new TestEngine(Dialect.REDSHIFT)) {
      // Redshift merges only tables that are stored in order.
      engine.execute(
          "SET max_parallel_workers_per_gather = 0; SET enable_mergejoin = off; SET work_mem = '256MB';"
              + SlowQueries.DATA
              + WastefulSlowQueries.DATA);
      LateEvidence tables = LateEvidence.NOTHING.with(catalog(engine));
      List<SlowQueries.Case> chosen =
          Stream.of(
                  SlowQueries.ALL,
                  WastefulSlowQueries.ALL,
                  ModelSlowQueries.ALL,
                  ReportSlowQueries.ALL)
              .flatMap(List::stream)
              .filter(
                  slow ->
                      arguments.length == 0 || slow.name().matches(".*(" + arguments[0] + ").*"))
              .toList();
      ClosedLoopBenchmark score = new ClosedLoopBenchmark();
      for (SlowQueries.Case slow : chosen) {
        score.run(engine, slow, tables);
      }
      System.out.printf(
          "Of %d, %d gain half of what the tailored fix does, %d that or 10 times; %d are slower; for %d,"
              + " saves is within 3 times of the gain%n",
          chosen.size(), score.halved, score.met, score.slower, score.wellEstimated);
    }
    System.exit(0);
  }

  private void run(TestEngine engine, SlowQueries.Case slow, LateEvidence tables)
      throws SQLException {
    // Redshift never hashes a NOT IN as large as real ones. PostgreSQL does the same once it
    // outgrows its memory.
    engine.execute("SET work_mem = '" + (slow.sql().contains("NOT IN") ? "64kB" : "256MB") + "'");
    Timed original = time(engine, slow.sql());
    Diagnosis diagnosis =
        Pipeline.diagnose(
            MeasuredPlan.of(analyzed(engine, slow.sql()), slow.sql(), original.ms), tables);
    List<Suggestion> offered =
        diagnosis.findings().stream().flatMap(finding -> finding.suggestions().stream()).toList();
    Suggestion first =
        offered.stream().filter(each -> each.rewrite() != null).findFirst().orElse(null);
    Timed tailored = time(engine, slow.tailored());
    if (first == null) {
      System.out.printf(
          "%-46s %s, tailored %.1fx, no rewrite: %s%n",
          slow.name(),
          diagnosis.verdict().cause().id(),
          original.ms / tailored.ms,
          offered.stream().map(Suggestion::id).toList());
      return;
    }
    if (Boolean.getBoolean("verbose")) {
      System.out.println(first.rewrite().sql() + "\n" + analyzed(engine, first.rewrite().sql()));
    }
    Timed ours = time(engine, first.rewrite().sql());
    assertThat(ours.rows).as(first.rewrite().sql()).isEqualTo(original.rows);
    assertThat(tailored.rows).as(slow.tailored()).isEqualTo(original.rows);
    double gain = original.ms / ours.ms;
    double best = original.ms / tailored.ms;
    Long said = first.saves() == null ? null : first.saves().ms();
    double ratio =
        said == null ? Double.NaN : said / (double) MeasuredPlan.SCALE / (original.ms - ours.ms);
    boolean gains = gain >= Math.min(10, best / 2) && gain >= NOISE;
    halved += gain >= best / 2 ? 1 : 0;
    met += gains ? 1 : 0;
    slower += gain < NOISE ? 1 : 0;
    wellEstimated += ratio >= 1 / 3.0 && ratio <= 3 ? 1 : 0;
    System.out.printf(
        "%-46s %-22s %6.0f ms, planbot %6.1fx, tailored %6.1fx, saves %5.2f of the gain%s%s%n",
        slow.name(),
        first.id(),
        original.ms,
        gain,
        best,
        ratio,
        gain < NOISE ? "  SLOWER" : gains ? "" : "  missed",
        first.equals(offered.get(0)) ? "" : "  after " + offered.get(0).id());
  }

  private static String analyzed(TestEngine engine, String sql) throws SQLException {
    engine.execute("BEGIN");
    try {
      return engine.explain("ANALYZE " + sql);
    } finally {
      engine.execute("ROLLBACK");
    }
  }

  private record Timed(List<String> rows, double ms) {}

  /** The best of three, or of as many as fit in two seconds. */
  private static Timed time(TestEngine engine, String sql) throws SQLException {
    boolean deletes = sql.startsWith("DELETE");
    String query =
        "SELECT COUNT(*) AS n, SUM(hashtext(r::text)) AS hash FROM ("
            + (deletes ? "SELECT * FROM orders" : sql)
            + ") r";
    Timed best = null;
    for (int i = 0; i < 3 && (best == null || i * best.ms < 2_000); i++) {
      long start = System.nanoTime();
      TestEngine.Result result = deletes ? engine.after(sql, query) : engine.query(query);
      double ms = (System.nanoTime() - start) / 1e6;
      best = best == null || ms < best.ms ? new Timed(result.rows(), ms) : best;
    }
    return best;
  }

  /** The one index stands in for a sort key. */
  private static Catalog catalog(TestEngine engine) throws SQLException {
    List<String> definitions =
        engine
            .query(
                "SELECT 'CREATE TABLE ' || table_name || ' (' || string_agg(column_name || ' ' || data_type, ', ' ORDER BY ordinal_position) || CASE table_name WHEN 'clicks' THEN ') SORTKEY (clicked_at);' ELSE ');' END FROM information_schema.columns WHERE table_schema = 'public' GROUP BY table_name")
            .rows();
    return Catalog.of(Ddl.read(String.join("\n", definitions), Dialect.REDSHIFT));
  }
}
