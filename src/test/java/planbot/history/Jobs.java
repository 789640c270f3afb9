package planbot.history;

import java.time.Instant;
import java.util.Map;
import planbot.warehouse.bigquery.TestJob;

/** One query's job, in good health and in bad. */
final class Jobs {
  static final String SQL =
      "SELECT kind FROM app.events JOIN app.users ON user_id = id WHERE email = 'ada@example.com'";
  static final String EDITED = SQL + " AND user_id IS NOT NULL";

  private Jobs() {}

  static TestJob balanced(String id, Instant start, double seconds) {
    return TestJob.startedAt(id, start, seconds)
        .sql(SQL)
        .bytes(40e9)
        .set("/user_email", "etl@example.com")
        .set("/statistics/totalSlotMs", "" + (long) (seconds * 100_000))
        .twoScans()
        .join(2, seconds)
        .phase("compute", seconds * 0.5, seconds * 0.7);
  }

  static TestJob skewed(String id, Instant start) {
    return balanced(id, start, 370).phase("compute", 4, 332);
  }

  static TestJob into(String table, TestJob job) {
    return job.set(
        "/configuration/query/destinationTable",
        Map.of("projectId", TestJob.PROJECT, "datasetId", "marts", "tableId", table));
  }
}
