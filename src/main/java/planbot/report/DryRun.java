package planbot.report;

import org.jspecify.annotations.Nullable;

/**
 * What BigQuery made of a statement that it was asked to check but not run.
 *
 * @param bytes how much it would read, where accepted
 */
public record DryRun(Result result, @Nullable Long bytes) {
  public static final DryRun NOT_CHECKED = new DryRun(Result.NOT_CHECKED, null);

  /**
   * {@code REJECTED} is for faults in the SQL; lack of rights or an outage is {@code NOT_CHECKED}.
   */
  public enum Result {
    ACCEPTED,
    REJECTED,
    NOT_CHECKED
  }
}
