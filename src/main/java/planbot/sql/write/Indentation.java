package planbot.sql.write;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import planbot.sql.parse.Token;

/**
 * Follows a text's brackets and clauses token by token, and says how deep a new line belongs. It
 * measures from the lines that are there, so new lines fit a file whatever its margins are.
 */
final class Indentation {
  private static final Pattern CLAUSE =
      Pattern.compile(
          "SELECT|FROM|WHERE|HAVING|QUALIFY|LIMIT|UNION|INTERSECT|WINDOW|ROWS|(GROUP|ORDER|PARTITION) BY|EXCEPT (ALL|DISTINCT|SELECT)");
  private static final Pattern JOIN =
      Pattern.compile("JOIN|(LEFT|RIGHT|FULL|INNER|CROSS) (OUTER|JOIN)");

  private static final Pattern BLOCK = Pattern.compile("\\{%[-+]?\\s*(end)?(if|for)\\b");

  private final Style style;
  private final Deque<Frame> frames = new ArrayDeque<>();

  /** What a token starts. */
  private enum Part {
    WITH,
    CLAUSE,
    JOIN,
    ON,
    CONTENT
  }

  /** The inside of a bracket or a CASE. Each string is an indentation. */
  private static final class Frame {
    final String closer;
    final boolean isCase;
    String clauses;
    @Nullable String joins;
    String content;
    Part part = Part.CONTENT;
    boolean hasContent;
    boolean isInBetween;
    int openBlocks;
    int clauseStart;

    Frame(String closer, String inside, boolean isCase) {
      this.closer = closer;
      this.isCase = isCase;
      clauses = inside;
      content = inside;
    }
  }

  Indentation(Style style) {
    this.style = style;
    frames.push(new Frame("", "", false));
  }

  /** For a line that starts with this token; null where the text alone does not say. */
  @Nullable String wanted(List<Token> tokens, int index) {
    Frame frame = frames.element();
    Token token = tokens.get(index);
    if (LineBreaks.closes(token) || frame.openBlocks > 0) {
      return frame.openBlocks > 0 ? null : frame.closer;
    } else if (frame.isInBetween && token.is("AND")) {
      return null;
    } else if (frame.isCase) {
      return frame.clauses + (token.is("WHEN") || token.is("ELSE") ? "" : style.indent());
    }
    return switch (part(tokens, index)) {
      case WITH -> null;
      case CLAUSE -> frame.clauses;
      case JOIN -> requireNonNullElse(frame.joins, frame.clauses);
      case ON -> requireNonNullElse(frame.joins, frame.clauses) + style.indent();
      case CONTENT -> frame.part == Part.WITH ? null : frame.content;
    };
  }

  /** Takes each token in turn, with the indentation that its line has. */
  void pass(List<Token> tokens, int index, String line, boolean startsLine) {
    Frame frame = frames.element();
    Token token = tokens.get(index);
    Part part = part(tokens, index);
    frame.isInBetween = token.is("BETWEEN") || (frame.isInBetween && !token.is("AND"));
    if (LineBreaks.opens(token)) {
      frames.push(new Frame(line, line + style.indent(), token.is("CASE")));
      frames.element().clauseStart = frame.clauseStart;
    } else if (LineBreaks.closes(token) && frames.size() > 1) {
      frames.pop();
      frames.element().clauseStart =
          frames.element().part == Part.WITH ? token.start() : clauseStart();
    } else if (part != Part.CONTENT) {
      frame.part = part;
      frame.clauseStart = part == Part.ON ? frame.clauseStart : token.start();
      frame.hasContent = false;
      frame.clauses =
          startsLine && (part == Part.WITH || token.is("SELECT")) ? line : frame.clauses;
      frame.joins = part == Part.JOIN ? line : part == Part.ON ? frame.joins : null;
      boolean level = part == Part.ON && startsLine && !style.indentsOnTerms();
      frame.content = level ? line : line + style.indent();
    } else if (frame.part == Part.WITH) {
      frame.clauseStart = token.start();
    } else if (startsLine && !frame.hasContent) {
      frame.hasContent = true;
      frame.content = line;
    }
  }

  /** Where the clause or the join that holds the last token starts. */
  int clauseStart() {
    return frames.element().clauseStart;
  }

  /** The lines in a block of the template may or may not be a step deeper. */
  void passRemark(Token token, String text) {
    Matcher block = BLOCK.matcher(text).region(token.start(), token.end());
    if (block.lookingAt()) {
      int change = block.group(1) == null ? 1 : -1;
      frames.element().openBlocks = Math.max(0, frames.element().openBlocks + change);
    }
  }

  /** Whether a token is a comment or a tag that gives no text. */
  static boolean isRemark(Token token, String text) {
    return token.kind() == Token.Kind.COMMENT
        || text.startsWith("{%", token.start())
        || text.startsWith("{#", token.start());
  }

  private Part part(List<Token> tokens, int index) {
    String word = tokens.get(index).key();
    String two = word + " " + (index + 1 < tokens.size() ? tokens.get(index + 1).key() : "");
    String before = index == 0 ? "(" : tokens.get(index - 1).key();
    if (before.equals(".") || (before.equals("DISTINCT") && word.equals("FROM"))) {
      return Part.CONTENT;
    } else if (CLAUSE.matcher(word).matches() || CLAUSE.matcher(two).matches()) {
      return Part.CLAUSE;
    } else if (JOIN.matcher(word).matches() || JOIN.matcher(two).matches()) {
      return Part.JOIN;
    }
    return word.equals("ON") || word.equals("USING")
        ? Part.ON
        : word.equals("WITH") && frames.element().part == Part.CONTENT ? Part.WITH : Part.CONTENT;
  }
}
