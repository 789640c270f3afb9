/**
 * Slack's side of things. Every command, mention and click becomes a stored {@link
 * planbot.slack.Request} in the {@link planbot.slack.Inbox}, which the {@link planbot.slack.Desk}
 * hands to a {@link planbot.slack.Command}.
 */
@NullMarked
package planbot.slack;

import org.jspecify.annotations.NullMarked;
