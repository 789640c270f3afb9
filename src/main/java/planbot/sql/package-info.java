/**
 * SQL text in both dialects: tokens, a syntax tree with source offsets, edits by offset, and
 * masking. Start at {@link planbot.sql.Lexer}.
 */
@NullMarked
package planbot.sql;

import org.jspecify.annotations.NullMarked;
