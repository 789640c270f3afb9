package planbot.sql.write;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import planbot.sql.Edits;
import planbot.sql.parse.Token;

/**
 * Breaks lines that are too long, each at its loosest operator, or else by opening its longest
 * bracket. Only blanks change, and only those between the tokens that it is given.
 */
final class LineBreaks {
  private static final Pattern CLAUSE =
      Pattern.compile("SELECT|FROM|WHERE|GROUP|ORDER|PARTITION|HAVING|QUALIFY|LIMIT|UNION");
  private static final Pattern OPENS_CLAUSE =
      Pattern.compile(
          "(?i)\\s*(select|where|having|qualify|group|order|partition|when|else|from|((left|right|full|inner|cross|outer) )*join)\\b");
  private static final Pattern OPENS_SOURCE = Pattern.compile("(?i)\\s*(from|(\\w+ ){0,2}join)\\b");
  private static final Pattern OPENS_ON = Pattern.compile("(?i)\\s*on\\b");
  private static final Pattern NEXT_TERM = Pattern.compile("(?i)[ \\t\\r]*\\n([ \\t]*+)and\\b");
  private static final Pattern COMPARISON = Pattern.compile("[<>!]?=|<>|[<>]|BETWEEN");

  /** Where a line can break, loosest first. */
  private enum Place {
    CLAUSE,
    ON,
    THEN,
    COMMA,
    OR,
    AND,
    COMPARISON,
    SUM,
    PRODUCT,
    NONE
  }

  private final String text;
  private final List<Token> tokens;
  private final int shift;
  private final Style style;
  private final int[] depths;
  private final Place[] places;
  private final List<Edits.Edit> breaks = new ArrayList<>();

  private LineBreaks(String text, List<Token> tokens, int shift, Style style) {
    this.text = text;
    this.tokens = tokens;
    this.shift = shift;
    this.style = style;
    depths = new int[tokens.size()];
    places = new Place[tokens.size()];
    int depth = 0;
    boolean inBetween = false;
    for (int i = 0; i < depths.length; i++) {
      depth -= closes(tokens.get(i)) ? 1 : 0;
      depths[i] = depth;
      depth += opens(tokens.get(i)) ? 1 : 0;
      // The AND of a BETWEEN binds tighter than the BETWEEN.
      boolean endsBetween = inBetween && tokens.get(i).is("AND");
      places[i] = i == 0 ? Place.NONE : endsBetween ? Place.SUM : placeBefore(i);
      inBetween = !endsBetween && (inBetween || tokens.get(i).is("BETWEEN"));
    }
  }

  /**
   * The blanks to replace, in order.
   *
   * @param shift where in the text the tokens' offsets start
   */
  static List<Edits.Edit> in(String text, List<Token> tokens, int shift, Style style) {
    LineBreaks lines = new LineBreaks(text, tokens, shift, style);
    for (int first = 0, next = 1; first < tokens.size(); first = next++) {
      while (next < tokens.size()
          && !text.substring(lines.start(next - 1), lines.start(next)).contains("\n")) {
        next++;
      }
      lines.line(first, next);
    }
    lines.breaks.sort(Comparator.comparingInt(Edits.Edit::start));
    return lines.breaks;
  }

  static boolean opens(Token token) {
    return token.is("(") || token.is("[") || token.is("CASE");
  }

  static boolean closes(Token token) {
    return token.is(")") || token.is("]") || token.is("END");
  }

  private void line(int from, int to) {
    String lead = text.substring(text.lastIndexOf('\n', start(from)) + 1, start(from));
    String indent = Renderer.indentAt(text, start(from));
    int last = tokens.get(to - 1).kind() == Token.Kind.COMMENT ? to - 1 : to;
    // What follows a line that was too long already is not made to pay for it.
    fit(from, last, lead.length() > style.width() ? indent : lead, indent);
  }

  /** {@code lead} is what stands before the first token on its line. */
  private void fit(int from, int to, String lead, String indent) {
    if (to - from < 2 || fits(from, to, lead.length())) {
      return;
    }
    String head = lead + text.substring(start(from), end(Math.min(to, from + 3) - 1));
    boolean opensClause = OPENS_CLAUSE.matcher(head).lookingAt();
    String deeper = indent + style.indent();
    String next =
        opensClause || (style.indentsOnTerms() && OPENS_ON.matcher(head).lookingAt())
            ? deeper
            : indent;
    int level = IntStream.range(from, to).map(i -> depths[i]).min().orElseThrow();
    List<Integer> outer =
        IntStream.range(from + 1, to).filter(i -> depths[i] == level).boxed().toList();
    Place loosest =
        outer.stream().map(i -> places[i]).min(Comparator.naturalOrder()).orElse(Place.NONE);
    List<Integer> cuts =
        outer.stream().filter(i -> places[i] == loosest && loosest != Place.NONE).toList();
    int content = lead.isBlank() && opensClause ? afterKeyword(from, to) : to;
    List<Integer> group = longestGroup(from, to, level);
    List<Integer> alias = outer.stream().filter(i -> tokens.get(i).is("AS")).toList();
    // The only item of a select list starts on the line of its SELECT.
    boolean isLone = tokens.get(from).is("SELECT");
    if (loosest.compareTo(Place.THEN) <= 0) {
      Matcher term = NEXT_TERM.matcher(text).region(end(to - 1), text.length());
      // An ON lines up with the terms that go on below it.
      boolean linesUp =
          loosest == Place.ON
              && !style.indentsOnTerms()
              && term.lookingAt()
              && term.group(1).length() > indent.length();
      split(
          from,
          to,
          cuts,
          lead,
          indent,
          loosest == Place.CLAUSE ? indent : linesUp ? term.group(1) : deeper);
    } else if (!alias.isEmpty()
        && OPENS_SOURCE.matcher(head).lookingAt()
        && fits(from, alias.get(0), lead.length())) {
      split(from, to, alias, lead, indent, deeper);
    } else if (content < to
        && (loosest == Place.COMMA || !(isLone || loosest == Place.AND || loosest == Place.OR))) {
      split(from, to, List.of(content), lead, indent, deeper);
    } else if (loosest == Place.COMMA) {
      split(from, to, listCuts(from, to, cuts, lead, next), lead, indent, next);
    } else if (!cuts.isEmpty()
        && (group.isEmpty()
            || (loosest != Place.COMPARISON && loosest != Place.PRODUCT)
            || (fits(from, cuts.get(0), lead.length()) && fits(cuts.get(0), to, next.length())))) {
      split(from, to, cuts, lead, indent, next);
    } else if (!group.isEmpty()) {
      boolean fitsInside = fits(group.get(0), group.get(group.size() - 1), deeper.length());
      group = fitsInside ? group : innermost(group, from, lead);
      int closer = group.get(group.size() - 1);
      split(from, closer, group.subList(0, group.size() - 1), lead, indent, deeper);
      split(closer, to, List.of(closer), indent, indent, indent);
    } else if (!alias.isEmpty()) {
      split(from, to, alias, lead, indent, next);
    }
  }

  /** Starts a line at each cut, and fits each of the lines. */
  private void split(
      int from, int to, List<Integer> cuts, String lead, String indent, String next) {
    fit(from, cuts.get(0), lead, indent);
    for (int i = 0; i < cuts.size(); i++) {
      int cut = cuts.get(i);
      breaks.add(
          new Edits.Edit(
              /* start= */ end(cut - 1), /* end= */ start(cut), style.lineBreak() + next));
      fit(cut, i + 1 < cuts.size() ? cuts.get(i + 1) : to, next, next);
    }
  }

  /** Constants fill their lines, and any other item has one of its own. */
  private List<Integer> listCuts(int from, int to, List<Integer> cuts, String lead, String next) {
    if (tokens.subList(cuts.get(0), to).stream().anyMatch(Token::isName)) {
      return cuts;
    }
    List<Integer> kept = new ArrayList<>();
    for (int i = 0; i < cuts.size(); i++) {
      int until = i + 1 < cuts.size() ? cuts.get(i + 1) : to;
      if (kept.isEmpty()
          ? !fits(from, until, lead.length())
          : !fits(kept.get(kept.size() - 1), until, next.length())) {
        kept.add(cuts.get(i));
      }
    }
    return kept;
  }

  /** Where the lines inside the longest bracket or CASE start, and then its closing line. */
  private List<Integer> longestGroup(int from, int to, int level) {
    int opener = -1;
    int first = 0;
    int last = 0;
    for (int i = from; i < to; i++) {
      if (depths[i] == level && opens(tokens.get(i))) {
        opener = i;
      } else if (depths[i] == level
          && closes(tokens.get(i))
          && opener >= 0
          && i > opener + 1
          && start(i) - start(opener) > start(last) - start(first)) {
        first = opener;
        last = i;
      }
    }
    int inner = first + 1;
    int closer = last;
    boolean isCase = tokens.get(first).is("CASE");
    List<Integer> starts =
        IntStream.rangeClosed(inner, closer)
            .filter(
                i ->
                    i == closer
                        || (isCase
                            ? depths[i] == level + 1 && tokens.get(i).key().matches("WHEN|ELSE")
                            : i == inner))
            .boxed()
            .toList();
    return starts.size() > 1 ? starts : List.of();
  }

  /** Calls that only wrap another share their lines, so that they make no staircase. */
  private List<Integer> innermost(List<Integer> group, int from, String lead) {
    int inner = group.get(0);
    int closer = group.get(group.size() - 1);
    if (!tokens.get(closer).is(")")
        || closer - inner < 4
        || tokens.get(inner).is("STRUCT")
        || !tokens.get(inner + 1).is("(")
        || end(inner) < start(inner + 1)
        || !fits(from, inner + 2, lead.length())) {
      return group;
    }
    boolean wraps = IntStream.range(inner + 2, closer - 1).allMatch(i -> depths[i] > depths[inner]);
    return wraps ? innermost(List.of(inner + 2, closer - 1), from, lead) : group;
  }

  /** The first token after the keywords that open a clause; {@code to} if they stay with it. */
  private int afterKeyword(int from, int to) {
    int next = from;
    while (next + 1 < to
        && end(next) < start(next + 1)
        && tokens
            .get(next)
            .key()
            .matches(
                "SELECT|DISTINCT|WHERE|HAVING|QUALIFY|GROUP|ORDER|PARTITION|BY|FROM|LEFT|RIGHT|FULL|INNER|CROSS|OUTER|JOIN")) {
      next++;
    }
    return next == from || (next < to && tokens.get(next).is("(")) ? to : next;
  }

  private Place placeBefore(int i) {
    Token token = tokens.get(i);
    Token before = tokens.get(i - 1);
    if (style.leadingCommas() ? token.is(",") : before.is(",")) {
      return Place.COMMA;
    }
    // A sign, a star or the dash in a project's name has no blank on one side.
    if (end(i - 1) == start(i)
        || i + 1 == tokens.size()
        || end(i) == start(i + 1)
        || before.is(",")
        || before.is("NOT")) {
      return Place.NONE;
    }
    return switch (token.key()) {
      case "ON", "USING" -> Place.ON;
      case "THEN" -> Place.THEN;
      case "NOT", "IN" ->
          before.key().matches("AND|OR|IS|ON|WHEN|WHERE") ? Place.NONE : Place.COMPARISON;
      case "OR" -> Place.OR;
      case "AND" -> Place.AND;
      case "+", "-", "||" -> Place.SUM;
      case "*", "/", "%" -> before.is("SELECT") ? Place.NONE : Place.PRODUCT;
      default ->
          COMPARISON.matcher(token.key()).matches()
              ? Place.COMPARISON
              : CLAUSE.matcher(token.key()).matches() && !before.is("DISTINCT")
                  ? Place.CLAUSE
                  : Place.NONE;
    };
  }

  private boolean fits(int from, int to, int column) {
    return column + end(to - 1) - start(from) <= style.width();
  }

  private int start(int token) {
    return shift + tokens.get(token).start();
  }

  private int end(int token) {
    return shift + tokens.get(token).end();
  }
}
