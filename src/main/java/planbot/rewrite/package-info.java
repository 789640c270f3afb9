/**
 * Turns a finding into queries to run next and edits of the user's own statement. Start at {@link
 * planbot.rewrite.Advisor}.
 */
@NullMarked
package planbot.rewrite;

import org.jspecify.annotations.NullMarked;
