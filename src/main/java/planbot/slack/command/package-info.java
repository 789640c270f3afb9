/** What can follow {@code /plan}, one command a file. Buttons send the same commands. */
@NullMarked
package planbot.slack.command;

import org.jspecify.annotations.NullMarked;
