/** Slack's Web API within its limits: pacing, retries, posting each thing once, and who is who. */
@NullMarked
package planbot.slack.api;

import org.jspecify.annotations.NullMarked;
