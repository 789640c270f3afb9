package planbot.report;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Text;
import planbot.diagnosis.Units;
import planbot.plan.QueryRef;
import planbot.plan.redshift.Blocker;

/** The answer to {@code /plan blockers}: who holds the locks that others wait for. */
public final class BlockersReport {
  private static final int MOST_BLOCKERS = 5;
  private static final int MOST_WAITERS = 8;

  private BlockersReport() {}

  /** Takes the blockers worst first. */
  public static Report of(String connection, List<Blocker> blockers) {
    Text context = Text.of("{}", connection);
    if (blockers.isEmpty()) {
      return new Report(
          Text.of("Nothing is blocked"),
          context,
          List.of(Text.of("No session that the bot can see is waiting for a table lock.")),
          List.of());
    }
    long waiting =
        blockers.stream()
            .flatMap(b -> b.waiters().stream())
            .map(Blocker.Waiter::pid)
            .distinct()
            .count();
    Blocker worst = blockers.get(0);
    List<Text> summary = new ArrayList<>(List.of(holding(worst)));
    if (blockers.size() > 1) {
      summary.add(
          Text.of("Also in the way: {}.", Units.plural(blockers.size() - 1, "other session")));
    }
    summary.add(
        Text.of("Next: ask {} to commit or roll back, or end pid {}.", worst.user(), worst.pid()));
    return new Report(
        Text.of("{} waiting for locks", Units.plural(waiting, "session")),
        context,
        summary,
        blockers.stream()
            .limit(MOST_BLOCKERS)
            .map(blocker -> section(connection, blocker))
            .toList());
  }

  private static Text holding(Blocker blocker) {
    return Text.of(
        "{} holds {} on {}, with {} behind it.{}{}",
        blocker.label(),
        blocker.lockMode(),
        blocker.tables().isEmpty()
            ? "a table that the bot cannot name"
            : Text.list(blocker.tables().stream().map(Text::name).toList(), 3),
        Units.plural(blocker.waiters().size(), "session"),
        blocker.openMs() == null
            ? ""
            : " Its transaction began " + Units.duration(blocker.openMs()) + " ago.",
        Boolean.TRUE.equals(blocker.idle()) ? " It is idle." : "");
  }

  private static Report.Section section(String connection, Blocker blocker) {
    List<Report.Item> items = new ArrayList<>();
    items.add(entry(connection, holding(blocker), blocker.query()));
    for (Blocker.Waiter waiter : blocker.waiters().stream().limit(MOST_WAITERS).toList()) {
      items.add(
          entry(
              connection,
              Text.of("Waiting: pid {} ({})", waiter.pid(), waiter.user()),
              waiter.query()));
    }
    int unlisted = blocker.waiters().size() - MOST_WAITERS;
    items.add(
        new Report.Paragraph(
            Text.of(
                "{}Its owner or an administrator can end the holder, which rolls its work back:",
                unlisted > 0 ? "And " + unlisted + " more. " : "")));
    items.add(
        new Report.Code(Text.EMPTY, "sql", blocker.terminateSql(), blocker.terminateSql(), null));
    return new Report.Section("Held by pid " + blocker.pid(), items);
  }

  private static Report.Item entry(String connection, Text text, @Nullable Long query) {
    return query == null
        ? new Report.Paragraph(text)
        : new Report.Entry(text, connection, new QueryRef.Query(null, QueryRef.IdSpace.SYS, query));
  }
}
