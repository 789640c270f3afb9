/**
 * Redshift's checklist, one rule a file. Start at {@link planbot.rule.redshift.RedshiftDiagnoser}.
 * A rule names {@code Suspect}s; {@code Ranking} orders them; only the worst are put into words.
 */
@NullMarked
package planbot.rule.redshift;

import org.jspecify.annotations.NullMarked;
