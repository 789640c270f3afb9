/**
 * What a warehouse says about one run of a query, as plain records. Start at {@link
 * planbot.plan.Run}.
 */
@NullMarked
package planbot.plan;

import org.jspecify.annotations.NullMarked;
