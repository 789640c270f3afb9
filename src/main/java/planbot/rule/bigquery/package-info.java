/**
 * BigQuery's checklist, one rule a file. Start at {@link planbot.rule.bigquery.BigQueryDiagnoser}.
 */
@NullMarked
package planbot.rule.bigquery;

import org.jspecify.annotations.NullMarked;
