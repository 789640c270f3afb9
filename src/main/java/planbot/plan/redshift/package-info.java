/**
 * A Redshift query as records. Start at {@link planbot.plan.redshift.RedshiftRun}: its {@code Plan}
 * is what the planner expected, and its {@code Execution} is what the system views measured.
 */
@NullMarked
package planbot.plan.redshift;

import org.jspecify.annotations.NullMarked;
