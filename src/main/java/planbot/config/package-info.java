/**
 * Reads the YAML configuration. Each feature takes its own keys from a {@link
 * planbot.config.Section}.
 */
@NullMarked
package planbot.config;

import org.jspecify.annotations.NullMarked;
