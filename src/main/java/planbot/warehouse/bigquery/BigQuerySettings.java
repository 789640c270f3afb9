package planbot.warehouse.bigquery;

import java.util.List;
import org.jspecify.annotations.Nullable;
import planbot.plan.bigquery.JobIds;

/**
 * How to reach one project.
 *
 * @param locations where to look for a job whose id does not say; when empty, only the US and EU
 *     multi-regions
 * @param credentials a service account's key file, {@code none}, or null for Application Default
 *     Credentials
 */
public record BigQuerySettings(
    String project,
    List<String> locations,
    @Nullable String endpoint,
    @Nullable String credentials) {
  public BigQuerySettings {
    locations = locations.stream().map(JobIds::canonicalLocation).distinct().toList();
  }
}
