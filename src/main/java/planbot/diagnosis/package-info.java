/**
 * What the engines' rules share: findings, outcomes and their ranking. Start at {@link
 * planbot.diagnosis.Rule}.
 */
@NullMarked
package planbot.diagnosis;

import org.jspecify.annotations.NullMarked;
