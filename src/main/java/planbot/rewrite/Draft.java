package planbot.rewrite;

import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Text;
import planbot.rewrite.Rewrite.Effect;
import planbot.sql.Edits;

/** What a rewrite decides: its edits, and what to tell the user. */
record Draft(Edits edits, Effect effect, Text why, Text caveat, @Nullable Probe conditionCheck) {
  static Draft same(Edits edits, Text why) {
    return new Draft(edits, Effect.SAME, why, Text.EMPTY, null);
  }

  static Draft changes(Edits edits, Text why, Text how) {
    return new Draft(edits, Effect.CHANGES, why, how, null);
  }

  static Draft conditional(Edits edits, Text why, Text condition, Probe check) {
    return new Draft(edits, Effect.CONDITIONAL, why, condition, check);
  }
}
