package planbot.history;

import java.time.Clock;
import java.util.Map;

/** Questions about the past. */
public record History(Map<String, HistorySettings> settings, Clock clock) {}
