package planbot.slack.api;

import org.jspecify.annotations.Nullable;

/** A channel, or a thread in one. A person's id stands for their DM with the bot. */
public record Place(String channel, @Nullable String threadTs) {}
