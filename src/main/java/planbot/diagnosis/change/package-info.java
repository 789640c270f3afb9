/**
 * What differs between runs, and how much credit the SQL deserves for it. Start at {@link
 * planbot.diagnosis.change.RunComparison}.
 */
@NullMarked
package planbot.diagnosis.change;

import org.jspecify.annotations.NullMarked;
