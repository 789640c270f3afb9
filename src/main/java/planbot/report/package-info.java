/**
 * Turns diagnoses into a {@link planbot.report.Report} for any medium, and prints it as text,
 * Markdown or JSON.
 */
@NullMarked
package planbot.report;

import org.jspecify.annotations.NullMarked;
