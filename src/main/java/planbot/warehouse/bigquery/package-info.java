/**
 * Talks to BigQuery, and decodes jobs. Saved and live responses go through one {@link
 * planbot.warehouse.bigquery.JobJson}.
 */
@NullMarked
package planbot.warehouse.bigquery;

import org.jspecify.annotations.NullMarked;
