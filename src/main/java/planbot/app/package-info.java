/**
 * The command line, the HTTP server, and the wiring of everything else. Start at {@link
 * planbot.app.Main}.
 */
@NullMarked
package planbot.app;

import org.jspecify.annotations.NullMarked;
