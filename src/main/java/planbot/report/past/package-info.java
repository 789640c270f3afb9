/** Words, tables and JSON for comparisons, rankings and regressions. */
@NullMarked
package planbot.report.past;

import org.jspecify.annotations.NullMarked;
