/**
 * The ways in which planbot hears of a query: polling, three HTTP endpoints and other bots'
 * messages. Each checks its sender, finds the ids and stores them. None keeps a sender's text.
 */
@NullMarked
package planbot.alert.trigger;

import org.jspecify.annotations.NullMarked;
