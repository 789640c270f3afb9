package planbot.service;

import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Clock;
import java.util.concurrent.TimeUnit;

/** Starts a cache whose entries age by the bot's clock, which a test can move. */
public final class Caches {
  private Caches() {}

  public static Caffeine<Object, Object> timedBy(Clock clock) {
    return Caffeine.newBuilder().ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis()));
  }
}
