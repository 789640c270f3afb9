package planbot.sql.write;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import planbot.sql.Dialect;
import planbot.sql.Node;
import planbot.sql.Script;
import planbot.sql.Subquery;
import planbot.sql.Syntax;
import planbot.sql.parse.Keywords;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Token;

/**
 * How a statement is laid out, so that new SQL can look the same. Where it shows no habit, the
 * style is the one that sqlfluff asks for.
 *
 * @param indent one step
 * @param leadingCteCommas whether the comma between two CTEs starts a line
 * @param itemsOnOneLine whether select lists run on after SELECT
 * @param indentsOnTerms whether an AND stands deeper than its ON
 * @param width the longest that a new line should be
 */
public record Style(
    boolean lowerKeywords,
    boolean lowerFunctions,
    String indent,
    boolean leadingCommas,
    boolean leadingCteCommas,
    boolean itemsOnOneLine,
    boolean indentsOnTerms,
    int width,
    String lineBreak) {

  /** Enough of a statement to show its habits. */
  private static final int SAMPLE = 30_000;

  private static final int NARROWEST = 80;
  private static final int WIDEST = 100;
  private static final Set<String> KEYWORDS = Keywords.words("SELECT FROM WHERE JOIN WITH GROUP");
  private static final Pattern LIST_ON_ONE_LINE =
      Pattern.compile("(?i)\\bselect[ \\t][^\\n(]*,[ \\t]*[^\\s-]");
  private static final Pattern LIST_ON_LINES =
      Pattern.compile("(?i)\\bselect( distinct)?[ \\t\\r]*\\n");
  private static final Pattern CTE_BODY =
      Pattern.compile("(?im)^([ \\t]*+).*\\bas\\s*+\\(\\s*\\n\\1(\\t| {2,4})select\\b");
  private static final Pattern ON_THEN_AND =
      Pattern.compile("(?im)^([ \\t]*+)on\\b.*\\R([ \\t]*+)and\\b");

  /** That of the part that one author wrote: an ephemeral dbt model, or what follows them all. */
  static Style around(Node node, Script script) {
    int start = 0;
    int end = script.text().length();
    for (Node cte : script.all(Syntax.CTE)) {
      Subquery query = new Subquery(script, cte.only(Syntax.SUBQUERY).value());
      if (query.isShared() && (cte.contains(node) || cte.end() <= node.start())) {
        start = cte.contains(node) ? query.node().start() : cte.end() + 1;
        end = cte.contains(node) ? query.node().end() : end;
      }
    }
    return of(
        script.text().substring(Math.min(start, end), Math.min(start + SAMPLE, end)),
        script.dialect());
  }

  public static Style of(String text, Dialect dialect) {
    List<Token> tokens = Lexer.code(text, dialect);
    int keywords = 0;
    int functions = 0;
    int commas = 0;
    int cteCommas = 0;
    for (int i = 0; i + 1 < tokens.size(); i++) {
      Token token = tokens.get(i);
      int lower = Character.isLowerCase(text.charAt(token.start())) ? 1 : -1;
      if (KEYWORDS.contains(token.key())) {
        keywords += lower;
      } else if (token.kind() == Token.Kind.WORD && text.startsWith("(", token.end())) {
        functions += lower;
      } else if (token.is(",") && i > 0) {
        int leads = breaks(text, tokens.get(i - 1), token);
        boolean beforeCte =
            i + 3 < tokens.size() && tokens.get(i + 2).is("AS") && tokens.get(i + 3).is("(");
        cteCommas += beforeCte ? 2 * leads - 1 : 0;
        commas += leads - breaks(text, token, tokens.get(i + 1));
      }
    }
    // A few long lines, such as a comment or what a macro gave, are not the file's habit.
    int[] lengths = text.lines().mapToInt(String::length).sorted().toArray();
    int longest = lengths.length == 0 ? 0 : lengths[lengths.length * 3 / 4];
    return new Style(
        keywords > 0,
        functions == 0 ? keywords > 0 : functions > 0,
        indentOf(text),
        commas > 0,
        cteCommas == 0 ? commas > 0 : cteCommas > 0,
        count(LIST_ON_ONE_LINE, text) > count(LIST_ON_LINES, text),
        ON_THEN_AND
                .matcher(text)
                .results()
                .mapToInt(pair -> pair.group(2).length() > pair.group(1).length() ? 1 : -1)
                .sum()
            >= 0,
        Math.max(NARROWEST, Math.min(WIDEST, longest)),
        text.contains("\r\n") ? "\r\n" : "\n");
  }

  /** With this indentation, and the width that linters ask for by default. */
  Style indented(String indent, boolean indentsOnTerms) {
    return new Style(
        lowerKeywords,
        lowerFunctions,
        indent,
        leadingCommas,
        leadingCteCommas,
        itemsOnOneLine,
        indentsOnTerms,
        NARROWEST,
        lineBreak);
  }

  private static int breaks(String text, Token before, Token after) {
    return text.substring(before.end(), after.start()).contains("\n") ? 1 : 0;
  }

  private static long count(Pattern pattern, String text) {
    return pattern.matcher(text).results().count();
  }

  /** The commonest inside a CTE, or without CTEs from any line to the next. */
  private static String indentOf(String text) {
    Map<String, Integer> steps = new LinkedHashMap<>();
    CTE_BODY.matcher(text).results().forEach(body -> steps.merge(body.group(2), 1, Integer::sum));
    if (steps.isEmpty()) {
      String previous = "";
      for (String line : text.lines().filter(each -> !each.isBlank()).toList()) {
        String indent = line.substring(0, line.length() - line.stripLeading().length());
        if (indent.length() > previous.length() && indent.startsWith(previous)) {
          steps.merge(indent.substring(previous.length()), 1, Integer::sum);
        }
        previous = indent;
      }
    }
    return steps.entrySet().stream()
        .filter(step -> step.getKey().matches("\t| {2,4}"))
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .orElse("  ");
  }
}
