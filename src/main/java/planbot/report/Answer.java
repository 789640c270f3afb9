package planbot.report;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Diagnosis;
import planbot.diagnosis.Text;
import planbot.plan.bigquery.BigQueryRun;
import planbot.rewrite.Advice;
import planbot.sql.Dialect;

/**
 * A diagnosis with all that has been learned around it so far.
 *
 * @param advice one for each finding
 * @param dryRuns by the SQL that was checked
 * @param history sentences on earlier runs, for the top message
 */
public record Answer(
    Diagnosis diagnosis,
    List<Advice> advice,
    @Nullable String connection,
    Map<String, DryRun> dryRuns,
    @Nullable Long usualMs,
    List<Text> history) {
  public static Answer of(Diagnosis diagnosis, List<Advice> advice, @Nullable String connection) {
    Long usual = diagnosis.run() instanceof BigQueryRun job ? job.insights().usualMs() : null;
    return new Answer(diagnosis, advice, connection, Map.of(), usual, List.of());
  }

  /** A null {@code usual} keeps the warehouse's own figure. */
  public Answer withHistory(@Nullable Long usual, List<Text> lines) {
    return new Answer(
        diagnosis, advice, connection, dryRuns, usual == null ? usualMs : usual, lines);
  }

  public Answer withDryRuns(List<Advice> surviving, Map<String, DryRun> results) {
    return new Answer(diagnosis, surviving, connection, results, usualMs, history);
  }

  public Answer withDiagnosis(Diagnosis replacement) {
    return new Answer(replacement, advice, connection, dryRuns, usualMs, history);
  }

  public Dialect dialect() {
    return diagnosis.run().engine().dialect();
  }
}
