package planbot.alert.storm;

import java.util.List;
import java.util.Optional;
import org.jdbi.v3.core.mapper.RowMapper;
import org.jdbi.v3.core.mapper.reflect.ConstructorMapper;
import planbot.store.Database;

/** Reads storms, and notes what Slack has been shown of them. */
public final class Storms {
  static final RowMapper<Storm> STORM = ConstructorMapper.of(Storm.class);
  private static final RowMapper<Member> MEMBER = ConstructorMapper.of(Member.class);

  private final Database database;

  /** The queries of one storm that have one cause. {@code title} is that of one of them. */
  public record Tally(
      String cause, String title, int count, long beganAt, long endedAt, long slotMs) {}

  public Storms(Database database) {
    this.database = database;
  }

  Optional<Storm> find(String id) {
    return list(STORM, "SELECT * FROM alert_storms WHERE id = ?", id).stream().findFirst();
  }

  /** The storm that a query joined. */
  Optional<Storm> of(Member member) {
    return list(
            STORM,
            "SELECT * FROM alert_storms WHERE id = (SELECT storm FROM alert_jobs WHERE id = ?)",
            member.id())
        .stream()
        .findFirst();
  }

  /** Those that are open, or that Slack has not caught up with. */
  List<Storm> live() {
    return list(STORM, "SELECT * FROM alert_storms WHERE closed_at IS NULL OR shown < revision");
  }

  /** The most common cause first. */
  List<Tally> tallies(Storm storm) {
    return list(
        ConstructorMapper.of(Tally.class),
        """
        SELECT cause, MIN(title) AS title, COUNT(*) AS count, MIN(began_at) AS began_at,
          MAX(began_at + COALESCE(elapsed_ms, 0)) AS ended_at, COALESCE(SUM(slot_ms), 0) AS slot_ms
        FROM alert_jobs WHERE storm = ? GROUP BY cause ORDER BY 3 DESC, 1""",
        storm.id());
  }

  /** In the order in which they came. */
  List<Member> withCauses(Storm storm, List<String> causes, int most) {
    return members(storm, causes, "seen_at", most);
  }

  List<Member> slowest(Storm storm, List<String> causes, int most) {
    return members(storm, causes, "COALESCE(elapsed_ms, 0) DESC", most);
  }

  Optional<Member> hungriest(Storm storm) {
    return list(
            MEMBER,
            "SELECT * FROM alert_jobs WHERE storm = ? AND slot_ms > 0 ORDER BY slot_ms DESC, id LIMIT 1",
            storm.id())
        .stream()
        .findFirst();
  }

  Optional<Member> lead(Storm storm) {
    return list(
            MEMBER,
            "SELECT * FROM alert_jobs WHERE storm = ? AND ref = ?",
            storm.id(),
            storm.leadRef())
        .stream()
        .findFirst();
  }

  /** Those that were running when last seen, the latest first. */
  List<Member> running(Storm storm) {
    return list(
        MEMBER,
        "SELECT * FROM alert_jobs WHERE storm = ? AND running ORDER BY seen_at DESC",
        storm.id());
  }

  void prolong(Storm storm, long now) {
    execute(
        "UPDATE alert_storms SET last_at = ? WHERE id = ? AND last_at < ?", now, storm.id(), now);
  }

  void blame(Storm storm, Culprits.Culprit culprit) {
    execute(
        "UPDATE alert_storms SET culprit = ?, culprit_ref = ?, revision = revision + 1 WHERE id = ? AND COALESCE(culprit, '') <> ?",
        culprit.sentence(),
        culprit.ref().text(),
        storm.id(),
        culprit.sentence());
  }

  /** Slack now shows the storm as it was read. */
  void shown(Storm storm) {
    execute(
        "UPDATE alert_storms SET shown = ?, problem = NULL WHERE id = ? AND shown < ?",
        storm.revision(),
        storm.id(),
        storm.revision());
  }

  /** False when this problem was already noted. */
  boolean unposted(Storm storm, String problem) {
    return execute(
            "UPDATE alert_storms SET problem = ? WHERE id = ? AND COALESCE(problem, '') <> ?",
            problem,
            storm.id(),
            problem)
        == 1;
  }

  /** Why some of a connection's alerts are not in Slack. */
  List<String> problems(String connection) {
    return list(
        (row, context) -> row.getString(1),
        "SELECT DISTINCT problem FROM alert_storms WHERE connection = ? AND problem IS NOT NULL",
        connection);
  }

  private List<Member> members(Storm storm, List<String> causes, String order, int most) {
    return causes.isEmpty()
        ? List.of()
        : database
            .jdbi()
            .withHandle(
                handle ->
                    handle
                        .createQuery(
                            "SELECT * FROM alert_jobs WHERE storm = :storm AND cause IN (<causes>) ORDER BY "
                                + order
                                + ", id LIMIT :most")
                        .bind("storm", storm.id())
                        .bindList("causes", causes)
                        .bind("most", most)
                        .map(MEMBER)
                        .list());
  }

  private <T> List<T> list(RowMapper<T> mapper, String sql, Object... values) {
    return database.jdbi().withHandle(handle -> handle.select(sql, values).map(mapper).list());
  }

  private int execute(String sql, Object... values) {
    return database.jdbi().withHandle(handle -> handle.execute(sql, values));
  }
}
