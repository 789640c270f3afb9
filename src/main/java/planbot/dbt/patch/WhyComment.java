package planbot.dbt.patch;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import planbot.dbt.jinja.Tag;
import planbot.diagnosis.Text;
import planbot.sql.Dialect;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Token;

/**
 * The one comment of a patch. It is Jinja's, so that the statement stays the one that was tried,
 * and no tag that strips white space can pull code into it.
 */
final class WhyComment {
  static final int WIDTH = 80;

  private static final Pattern NEW_CTE =
      Pattern.compile("(?i)[\\s,]*(?:with\\s+)?\\w+\\s+as\\s*\\([ \\t\\r]*\\n\\s*");

  private static final Pattern LONE_SELECT = Pattern.compile("(?i)\\s*select( distinct)?\\s*");

  private WhyComment() {}

  /**
   * The code, with the reason above the line that holds an offset. If a CTE starts there, it goes
   * inside, where it looks right whichever side of a line the file keeps its commas on.
   */
  static String add(String code, int offset, Text why) {
    Matcher step = NEW_CTE.matcher(code).region(Math.min(offset, code.length()), code.length());
    int at = step.lookingAt() ? step.end() : step.regionStart();
    List<Tag> tags = Tag.in(code);
    int line = code.lastIndexOf('\n', at - 1) + 1;
    while (line > 0 && !isBetweenTokens(code, line, tags)) {
      line = code.lastIndexOf('\n', line - 2) + 1;
    }
    int above = line < 2 ? 0 : code.lastIndexOf('\n', line - 2) + 1;
    // The first column may stand out of line, to line up with those that follow a comma.
    line =
        LONE_SELECT.matcher(code).region(above, line).matches()
                && isBetweenTokens(code, above, tags)
            ? above
            : line;
    String indent = code.substring(line).replaceFirst("(?s)[^ \t].*", "");
    String lineEnd = SourceFile.lineEnd(code);
    return code.substring(0, line)
        + comment(why, indent).replace("\n", lineEnd)
        + lineEnd
        + code.substring(line);
  }

  /** A file is read by more people than a run is, so it gets no value from one. */
  private static String comment(Text why, String indent) {
    String words =
        why.map(
                part ->
                    part.kind() == Text.Kind.SQL || part.kind() == Text.Kind.MESSAGE
                        ? new Text.Part(
                            part.kind(),
                            part.value().replaceAll("'[^']*'|\"[^\"]*\"|\\b\\d[\\d.]*", "…"))
                        : part)
            .plain()
            .replace("#}", "# }");
    StringBuilder comment = new StringBuilder(indent + "{#");
    int lineStart = 0;
    for (String word : (words.strip() + "\0#}").split("\\s+", -1)) {
      if (comment.length() - lineStart + 1 + word.length() > WIDTH) {
        lineStart = comment.length() + 1;
        comment.append('\n').append(indent).append("  ");
      }
      comment.append(' ').append(word);
    }
    return comment.toString().replace('\0', ' ');
  }

  private static boolean isBetweenTokens(String code, int offset, List<Tag> tags) {
    return tags.stream().noneMatch(tag -> tag.start() < offset && offset < tag.end())
        && Lexer.stream(blanked(code, tags), Dialect.REDSHIFT)
            .noneMatch(
                token ->
                    token.kind() == Token.Kind.STRING
                        && token.start() < offset
                        && offset < token.end());
  }

  private static String blanked(String code, List<Tag> tags) {
    StringBuilder blanked = new StringBuilder(code);
    tags.forEach(
        tag -> blanked.replace(tag.start(), tag.end(), " ".repeat(tag.end() - tag.start())));
    return blanked.toString();
  }
}
