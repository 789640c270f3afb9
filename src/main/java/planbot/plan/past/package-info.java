/** What a warehouse remembers of many runs: figures and names, without plans. */
@NullMarked
package planbot.plan.past;

import org.jspecify.annotations.NullMarked;
