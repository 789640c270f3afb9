/** Pictures of plans, drawn for a phone. They show names and figures, never a literal. */
@NullMarked
package planbot.report.chart;

import org.jspecify.annotations.NullMarked;
