/**
 * Block Kit. Users' text goes only into elements that Slack never parses, and every message fits
 * Slack's limits.
 */
@NullMarked
package planbot.slack.blocks;

import org.jspecify.annotations.NullMarked;
