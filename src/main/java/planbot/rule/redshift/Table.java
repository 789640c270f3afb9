package planbot.rule.redshift;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Text;
import planbot.plan.redshift.TableInfo;
import planbot.sql.Dialect;
import planbot.sql.Names;

/**
 * A stored table that the query reads.
 *
 * @param dotted with its schema where that is known
 * @param info null without the table view
 */
record Table(String dotted, @Nullable TableInfo info) {
  /** Redshift's own temporary, materialized-view and system tables, which users cannot change. */
  private static final Pattern INTERNAL =
      Pattern.compile("(?:volt_|mv_tbl__|merge_tt_|pg_|st[lv]l?_).*");

  static String withoutSchema(String dotted) {
    return dotted.substring(dotted.lastIndexOf('.') + 1);
  }

  boolean isUsers() {
    return !INTERNAL.matcher(withoutSchema(dotted)).matches();
  }

  Text text() {
    return Text.name(dotted);
  }

  String sql() {
    return info == null
        ? Names.table(dotted, Dialect.REDSHIFT)
        : Names.identifier(info.schema(), Dialect.REDSHIFT)
            + "."
            + Names.identifier(info.name(), Dialect.REDSHIFT);
  }

  @Nullable String distKey() {
    return info == null ? null : info.distKey();
  }

  @Nullable String sortKey() {
    return info == null ? null : info.sortKey();
  }
}
