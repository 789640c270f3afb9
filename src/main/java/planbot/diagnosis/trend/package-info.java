/**
 * Finds the query shapes that got worse, from their daily figures. Start at {@link
 * planbot.diagnosis.trend.Regressions}.
 */
@NullMarked
package planbot.diagnosis.trend;

import org.jspecify.annotations.NullMarked;
