package planbot.store;

import java.time.Clock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Plans and SQL that people pasted. Unlike the other records these hold customer data, and so
 * expire soonest.
 */
public final class Pastes {
  private final Database database;
  private final Clock clock;

  public Pastes(Database database, Clock clock) {
    this.database = database;
    this.clock = clock;
  }

  /** A plan, with its SQL if that was given. */
  public record Paste(String plan, @Nullable String statement) {}

  public void save(String id, Paste paste) {
    database
        .jdbi()
        .useHandle(
            handle ->
                handle
                    .createUpdate(
                        "INSERT INTO pastes (id, plan, statement, created_at) VALUES (:id, :plan, :statement, :now) ON CONFLICT (id) DO NOTHING")
                    .bindMethods(paste)
                    .bind("id", id)
                    .bind("now", clock.millis())
                    .execute());
  }

  public Optional<Paste> find(String id) {
    return database
        .jdbi()
        .withHandle(
            handle ->
                handle
                    .select("SELECT plan, statement FROM pastes WHERE id = ?", id)
                    .map((row, context) -> new Paste(row.getString(1), row.getString(2)))
                    .findOne());
  }
}
