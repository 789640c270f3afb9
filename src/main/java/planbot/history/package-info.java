/**
 * Sets a query beside its earlier runs, and a fleet beside its earlier days. Start at {@link
 * planbot.history.History}.
 */
@NullMarked
package planbot.history;

import org.jspecify.annotations.NullMarked;
