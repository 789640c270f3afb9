package planbot.sql.write;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import planbot.sql.SqlText;
import planbot.sql.parse.Token;

/** Sets each line of a template against the indentation that a style would give it. */
final class Margins {
  private Margins() {}

  /**
   * A line that starts with code. Lines are counted from 0.
   *
   * @param clause the line on which its innermost clause, or its join, starts
   */
  record Line(int number, boolean fits, int clause) {}

  /**
   * Of a style and its variants, the one that most lines keep to. A tie goes to sqlfluff's default.
   */
  static Style bestFit(String text, List<Token> tokens, Style style) {
    return Stream.of("    ", style.indent(), "  ")
        .distinct()
        .flatMap(
            indent ->
                Stream.of(style.indentsOnTerms(), !style.indentsOnTerms())
                    .map(onTerms -> style.indented(indent, onTerms)))
        .max(
            Comparator.comparingLong(
                each -> of(text, tokens, each).stream().filter(Line::fits).count()))
        .orElseThrow();
  }

  /** The tokens are those of the text with its tags masked. */
  static List<Line> of(String text, List<Token> tokens, Style style) {
    List<Token> code = tokens.stream().filter(token -> !Indentation.isRemark(token, text)).toList();
    SqlText numbered = new SqlText(text);
    Indentation depth = new Indentation(style);
    List<Line> lines = new ArrayList<>();
    String indent = "";
    int next = 0;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      int lineStart = text.lastIndexOf('\n', token.start()) + 1;
      boolean startsLine = i == 0 || tokens.get(i - 1).end() <= lineStart;
      String actual = text.substring(lineStart, startsLine ? token.start() : lineStart);
      if (Indentation.isRemark(token, text)) {
        depth.passRemark(token, text);
        indent = startsLine ? actual : indent;
        continue;
      }
      indent = startsLine ? requireNonNullElse(depth.wanted(code, next), actual) : indent;
      depth.pass(code, next++, indent, startsLine);
      // What a macro gives may be a clause of its own.
      if (startsLine && !text.startsWith("{{", token.start())) {
        lines.add(
            new Line(
                numbered.line(token.start()) - 1,
                indent.equals(actual),
                numbered.line(depth.clauseStart()) - 1));
      }
    }
    return lines;
  }
}
