/**
 * A BigQuery job and what can be worked out from its plan. Start at {@link
 * planbot.plan.bigquery.BigQueryRun}.
 */
@NullMarked
package planbot.plan.bigquery;

import org.jspecify.annotations.NullMarked;
