package planbot.sql.write;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import planbot.sql.Node;
import planbot.sql.Script;
import planbot.sql.Syntax;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Token;

/** Removes text without leaving a stray separator, and without touching a comment. */
final class Gaps {
  private static final Pattern NEXT_CLAUSE =
      Pattern.compile(
          "(?i)[ \\t]+(?=(where|group|having|qualify|order|limit|union|join|left|right|full|inner|cross)\\s)");
  private static final Pattern TRAILING_COMMA = Pattern.compile(",[ \\t]*\\r?\\n\\s*");
  private static final Pattern LINE_COMMENT = Pattern.compile("[ \\t]*--[^\\r\\n]*");

  private static final Pattern COMMENT_BESIDE = Pattern.compile("[ \\t]*,?([ \\t]*--)[^\\r\\n]*");
  private static final Pattern COMMENTS_ABOVE =
      Pattern.compile("((?:\\r?\\n[ \\t]*+--(?!.*\\*/)[^\\r\\n]*+){1,20})\\r?\\n[ \\t]*\\z");

  private Gaps() {}

  /** Where the blanks before an offset start, unless those end a comment. */
  static int blanksBefore(String text, int start) {
    int from = start;
    while (from > 0 && Character.isWhitespace(text.charAt(from - 1))) {
      from--;
    }
    if (text.substring(from, start).contains("\n")) {
      String line = text.substring(text.lastIndexOf('\n', from - 1) + 1, from);
      return line.contains("--") || line.contains("#") ? start : from;
    }
    return from;
  }

  /**
   * An element goes with the separator before it, or at the head of its list with the one after.
   */
  static List<Splice> removals(List<Node> siblings, Collection<Node> removed, Script script) {
    Set<Node> gone = new HashSet<>(removed);
    List<Splice> splices = new ArrayList<>();
    String text = script.text();
    boolean leads = true;
    for (int i = 0; i < siblings.size(); i++) {
      Node element = siblings.get(i);
      leads &= gone.contains(element);
      if (!gone.contains(element)) {
        continue;
      }
      int gap = leads ? element.end() : siblings.get(i - 1).end();
      int gapEnd = leads ? siblings.get(i + 1).start() : element.start();
      List<Token> between = Lexer.tokens(text.substring(gap, gapEnd), script.dialect());
      Matcher ownComma = TRAILING_COMMA.matcher(text).region(element.end(), text.length());
      if (between.size() == 1) {
        splices.add(cut(Math.min(gap, element.start()), Math.max(gapEnd, element.end())));
      } else if (!leads
          && text.startsWith(",", gap)
          && i + 1 < siblings.size()
          && !gone.contains(siblings.get(i - 1))
          && !gone.contains(siblings.get(i + 1))
          && ownComma.lookingAt()) {
        // A comment parts it from the comma before, so its own would be left on a line alone.
        splices.add(cut(element.start(), ownComma.end()));
      } else {
        splices.add(cut(element.start(), element.end()));
        between.stream()
            .filter(token -> token.kind() != Token.Kind.COMMENT)
            .forEach(token -> splices.add(cut(gap + token.start(), gap + token.end())));
      }
    }
    return splices;
  }

  /** The same, and the comments that are about those elements alone go with them. */
  static List<Splice> withComments(List<Node> siblings, Collection<Node> removed, Script script) {
    List<Splice> cuts = removals(siblings, removed, script);
    String text = script.text();
    for (int i = 0; i < siblings.size(); i++) {
      Node element = siblings.get(i);
      boolean isLast = i + 1 == siblings.size();
      if (removed.contains(element)
          && (i == 0 || siblings.get(i - 1).lastLine() < element.line())) {
        Matcher beside = COMMENT_BESIDE.matcher(text).region(element.end(), text.length());
        if (beside.lookingAt() && goesOn(beside.end(), script)) {
          cuts.add(cut(beside.start(1), beside.end()));
        }
        Matcher above =
            COMMENTS_ABOVE
                .matcher(text)
                .region(i == 0 ? element.start() : siblings.get(i - 1).end(), element.start());
        // A comment above one element may be a heading for the next ones too.
        if ((isLast || siblings.get(i + 1).line() > element.lastLine() + 1) && above.find()) {
          cuts.add(cut(above.start(), above.end(1)));
        }
      }
    }
    return Splice.overlap(cuts) ? removals(siblings, removed, script) : cuts;
  }

  /** A whole clause, with the blanks before it and any comment on the lines just above it. */
  static Splice cutClause(Node clause, Script script) {
    List<Node> siblings = clause.parent().children();
    int previous = siblings.get(siblings.indexOf(clause) - 1).end();
    Matcher above = COMMENTS_ABOVE.matcher(script.text()).region(previous, clause.start());
    return cut(
        above.find() ? above.start() : blanksBefore(script.text(), clause.start()), clause.end());
  }

  /** Where a node ends, or else a comment that shares its line with nothing but the node. */
  static int endWithComment(Node node, Script script) {
    String text = script.text();
    Matcher comment = LINE_COMMENT.matcher(text).region(node.end(), text.length());
    boolean startsLine =
        text.substring(text.lastIndexOf('\n', node.start()) + 1, node.start()).isBlank();
    return startsLine && comment.lookingAt() && goesOn(comment.end(), script)
        ? comment.end()
        : node.end();
  }

  static Splice cut(int start, int end) {
    return new Splice(start, end, start, Sql.NONE);
  }

  /**
   * A new line leaves a comment on the line that it is about, and takes no later clause along. Both
   * lists are in order.
   */
  static List<Splice> keepingLines(List<Splice> splices, Script script) {
    List<Splice> placed = new ArrayList<>();
    String text = script.text();
    for (int i = 0; i < splices.size(); i++) {
      Splice splice = splices.get(i);
      int at = splice.end();
      if (!splice.startsLine()) {
        placed.add(splice);
        continue;
      }
      int next =
          splices.subList(i + 1, splices.size()).stream()
              .filter(other -> other.end() > at || !other.startsLine())
              .findFirst()
              .map(Splice::start)
              .orElse(text.length());
      Matcher comment = LINE_COMMENT.matcher(text).region(at, text.length());
      Matcher clause = NEXT_CLAUSE.matcher(text).region(at, text.length());
      boolean isLast = i + 1 == splices.size() || splices.get(i + 1).start() > at;
      // Past the end of its query, a change would be lost to whoever takes that query alone.
      if (comment.lookingAt() && comment.end() <= next && goesOn(comment.end(), script)) {
        placed.add(Splice.at(comment.end(), splice.alignAt(), splice.order(), splice.sql()));
      } else if (isLast
          && splice.order() == Splice.Order.JOIN
          && clause.lookingAt()
          && clause.end() <= next) {
        placed.add(new Splice(at, clause.end(), splice.alignAt(), Sql.of("{}\n", splice.sql())));
      } else {
        placed.add(splice);
      }
    }
    return placed;
  }

  private static boolean goesOn(int offset, Script script) {
    return script.all(Syntax.QUERY).stream()
        .anyMatch(query -> query.start() < offset && offset < query.end());
  }

  /** Cuts of the comments in a span that no other splice touches. */
  static List<Splice> comments(int start, int end, List<Splice> others, Script script) {
    String text = script.text().substring(start, end);
    List<Splice> cuts = new ArrayList<>();
    int previousEnd = 0;
    for (Token token :
        text.contains("--") ? Lexer.tokens(text, script.dialect()) : List.<Token>of()) {
      Splice cut = cut(start + previousEnd, start + token.end());
      if (token.kind() == Token.Kind.COMMENT
          && token.text().startsWith("--")
          && others.stream()
              .noneMatch(other -> other.start() < cut.end() && cut.start() < other.end())) {
        cuts.add(cut);
      }
      previousEnd = token.end();
    }
    return cuts;
  }
}
