package planbot.warehouse.bigquery;

import static java.util.Objects.requireNonNull;

import com.google.api.services.bigquery.model.Job;
import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobConfigurationQuery;
import com.google.api.services.bigquery.model.JobReference;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import planbot.warehouse.Checkup;
import planbot.warehouse.WarehouseException;
import planbot.warehouse.WarehouseException.Kind;

/** Tries each right that planbot needs in a project, with calls that cost nothing. */
public final class BigQueryCheckup {
  private final BigQuerySettings settings;
  private final BigQueryApi api;

  public BigQueryCheckup(BigQuerySettings settings, Clock clock) {
    this.settings = settings;
    this.api = new BigQueryApi(settings, clock);
  }

  public List<Checkup> run() {
    String account;
    try {
      account = api.account().orElse("SERVICE_ACCOUNT_EMAIL");
    } catch (WarehouseException e) {
      return List.of(
          Checkup.fail(
              "No working Google credentials.",
              "Set credentials: to a service account's key file, or run: gcloud auth application-default login"));
    }
    List<Checkup> results = new ArrayList<>();
    try {
      api.jobs(
          client -> client.jobs().list(settings.project()).setAllUsers(true).setMaxResults(1L));
      results.add(Checkup.ok("Can read every user's jobs in " + settings.project() + "."));
    } catch (WarehouseException e) {
      results.add(
          Checkup.fail(
              requireNonNull(e.getMessage()),
              e.kind() == Kind.DENIED ? grant(account, "resourceViewer") : ""));
      if (e.kind() != Kind.DENIED) {
        return results;
      }
    }
    for (String location : settings.locations().isEmpty() ? List.of("US") : settings.locations()) {
      results.add(dryRun(location, account));
    }
    return results;
  }

  private Checkup dryRun(String location, String account) {
    Job probe =
        new Job()
            .setJobReference(
                new JobReference().setProjectId(settings.project()).setLocation(location))
            .setConfiguration(
                new JobConfiguration()
                    .setDryRun(true)
                    .setQuery(
                        new JobConfigurationQuery().setUseLegacySql(false).setQuery("SELECT 1")));
    try {
      api.jobs(client -> client.jobs().insert(settings.project(), probe));
      return Checkup.ok("Can run history queries and dry runs in " + location + ".");
    } catch (WarehouseException e) {
      return Checkup.warn(
          "Cannot start a query in "
              + location
              + ", so there is no history and rewrites are not dry-run.",
          e.kind() == Kind.DENIED
              ? grant(account, "jobUser")
              : e.isTransient()
                  ? requireNonNull(e.getMessage())
                  : "Check the spelling of " + location + " under locations.");
    }
  }

  private String grant(String account, String role) {
    return "gcloud projects add-iam-policy-binding "
        + settings.project()
        + " --member=serviceAccount:"
        + account
        + " --role=roles/bigquery."
        + role;
  }
}
