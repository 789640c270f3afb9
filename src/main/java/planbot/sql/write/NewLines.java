package planbot.sql.write;

import static java.util.Objects.requireNonNullElse;
import static planbot.sql.write.Indentation.isRemark;

import com.github.difflib.DiffUtils;
import com.github.difflib.patch.AbstractDelta;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import planbot.sql.Dialect;
import planbot.sql.Edits;
import planbot.sql.SqlText;
import planbot.sql.parse.Keywords;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Token;

/**
 * Lays out the lines that a patch adds to a file of templated SQL. What is copied from elsewhere
 * was laid out for another place, and a template's lines have other lengths than the SQL's. Only
 * blanks and the case of keywords and functions change.
 */
public final class NewLines {
  private static final Pattern OPERATOR = Pattern.compile("[<>!]?=|<>|\\|\\||/");
  private static final Pattern OPEN_CASE = Pattern.compile("(?i)case\\b(?!.*\\bend\\b)");

  /** More lines than these of someone else's are not indented anew. */
  private static final int MOST_MOVED_LINES = 6;

  private final String original;
  private final Dialect dialect;
  private final UnaryOperator<String> masked;
  private final Style style;

  /** By their numbers in the new text. */
  private final Set<Integer> added = new HashSet<>();

  private final Set<Integer> indented = new HashSet<>();
  private final Set<Integer> grown = new HashSet<>();

  private NewLines(String before, String after, Dialect dialect, UnaryOperator<String> masked) {
    original = before;
    this.dialect = dialect;
    this.masked = masked;
    String plain = masked.apply(before);
    style = Margins.bestFit(before, Lexer.tokens(plain, dialect), Style.of(plain, dialect));
    List<String> lines = List.of(after.split("\n", -1));
    for (AbstractDelta<String> delta :
        DiffUtils.diff(List.of(before.split("\n", -1)), lines).getDeltas()) {
      List<String> replaced = new ArrayList<>(delta.getSource().getLines());
      for (int i = delta.getTarget().getPosition(); i <= delta.getTarget().last(); i++) {
        String line = lines.get(i);
        String old =
            replaced.stream()
                .filter(
                    each ->
                        start(each).equals(start(line))
                            || (each.strip().equals(line.strip()) && !fits(each)))
                .findFirst()
                .orElse(null);
        if (old == null) {
          added.add(i);
        } else if (replaced.remove(old) && fits(old)) {
          grown.add(i);
        }
      }
    }
    indented.addAll(added);
    alignWithNeighbours(Margins.of(after, Lexer.tokens(masked.apply(after), dialect), style));
    grown.addAll(added);
  }

  /** {@code masked} gives a text with letters in the place of each of the template's tags. */
  public static String laidOut(
      String before, String after, Dialect dialect, UnaryOperator<String> masked) {
    String spaced = new NewLines(before, after, dialect, masked).spaced(after);
    return new NewLines(before, spaced, dialect, masked).broken(spaced);
  }

  /** One that was too long already stays whole, wherever it is moved. */
  private boolean fits(String line) {
    return line.stripTrailing().length() <= style.width();
  }

  /** A line's indentation and first word, by which an edited line is known. */
  private static String start(String line) {
    return line.replaceFirst("(?s)^(\\s*\\W*\\w*).*", "$1");
  }

  /**
   * A new line should line up with its clause. Where most of that clause is out of place, a few
   * lines move with it. Where they are many, or the clause's first line is out of place too, it
   * keeps their indentation.
   */
  private void alignWithNeighbours(List<Margins.Line> lines) {
    Set<Integer> misfits =
        lines.stream()
            .filter(line -> !line.fits())
            .map(Margins.Line::number)
            .filter(line -> !added.contains(line))
            .collect(Collectors.toSet());
    Map<Integer, Integer> ends = new TreeMap<>();
    lines.forEach(line -> ends.put(line.clause(), line.number()));
    for (int head :
        lines.stream()
            .filter(line -> added.contains(line.number()) && line.clause() < line.number())
            .map(Margins.Line::clause)
            .distinct()
            .toList()) {
      List<Integer> inside =
          IntStream.rangeClosed(head + 1, ends.getOrDefault(head, head)).boxed().toList();
      long wrong = inside.stream().filter(misfits::contains).count();
      if (2 * wrong < inside.stream().filter(line -> !added.contains(line)).count()) {
        continue;
      }
      if (wrong > MOST_MOVED_LINES || (wrong > 0 && misfits.contains(head))) {
        inside.forEach(indented::remove);
      } else if (wrong > 0) {
        indented.addAll(inside);
      }
    }
  }

  private String spaced(String text) {
    List<Token> tokens = Lexer.tokens(masked.apply(text), dialect);
    List<Token> code = tokens.stream().filter(token -> !isRemark(token, text)).toList();
    SqlText numbered = new SqlText(text);
    Indentation depth = new Indentation(style);
    Edits edits = new Edits(text);
    String indent = "";
    int next = 0;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      int line = numbered.line(token.start()) - 1;
      int lineStart = text.lastIndexOf('\n', token.start()) + 1;
      boolean startsLine = i == 0 || tokens.get(i - 1).end() <= lineStart;

      if (startsLine && i > 0 && runsOn(tokens, i, numbered)) {
        edits.replace(/* start= */ tokens.get(i - 1).end(), /* end= */ token.start(), " ");
      } else if (startsLine) {
        boolean moves =
            indented.contains(line) && next < code.size() && !text.startsWith("{%", token.start());
        indent = text.substring(lineStart, token.start());
        indent = moves ? requireNonNullElse(depth.wanted(code, next), indent) : indent;
        edits.replace(lineStart, token.start(), indent);
      } else if (grown.contains(line)
          && tokens.get(i - 1).is("WHERE")
          && OPEN_CASE.matcher(text).region(token.start(), text.length()).lookingAt()) {
        indent += style.indent();
        edits.replace(
            /* start= */ tokens.get(i - 1).end(),
            /* end= */ token.start(),
            style.lineBreak() + indent);
      } else if (added.contains(line)) {
        space(tokens.get(i - 1), token, text, edits);
      }
      if (isRemark(token, text)) {
        depth.passRemark(token, text);
      } else {
        depth.pass(code, next++, indent, startsLine);
      }
      boolean isField = i > 0 && tokens.get(i - 1).is(".");
      if (added.contains(line) && !isField && token.kind() == Token.Kind.WORD) {
        recase(token, text, edits);
      }
    }
    return edits.apply();
  }

  /**
   * Whether an edit has left a CTE's bracket, a lone star or a short ref() on a line of its own.
   */
  private boolean runsOn(List<Token> tokens, int index, SqlText text) {
    Token before = tokens.get(index - 1);
    Token token = tokens.get(index);
    if (before.key().matches("FROM|JOIN") && text.text().startsWith("{{", token.start())) {
      return added.contains(text.line(before.start()) - 1)
          && added.contains(text.line(token.start()) - 1);
    }
    return before.is("AS")
        ? token.is("(") && added.contains(text.line(before.start()) - 1)
        : before.is("SELECT")
            && token.is("*")
            && grown.contains(text.line(token.start()) - 1)
            && index + 1 < tokens.size()
            && tokens.get(index + 1).is("FROM");
  }

  /** A function that the file calls may be the user's own, whose name has only one spelling. */
  private void recase(Token word, String text, Edits edits) {
    boolean isCall = text.startsWith("(", word.end());
    boolean isOurs =
        isCall
            ? !original.contains(text.substring(word.start(), word.end() + 1))
            : Keywords.isReserved(word.key(), dialect);
    if (isOurs) {
      boolean lower =
          (isCall && !word.is("STRUCT")) ? style.lowerFunctions() : style.lowerKeywords();
      edits.replace(
          word.start(), word.end(), lower ? word.key().toLowerCase(Locale.ROOT) : word.key());
    }
  }

  private static void space(Token before, Token after, String text, Edits edits) {
    boolean touch = before.end() == after.start();
    boolean hugs = before.is("(") || after.is(")") || after.is(",");
    boolean apart =
        before.is(",")
            || (before.is(")") && after.is("["))
            || (after.is("(") && before.key().matches("USING|OVER|AS|IN"))
            || Stream.of(before, after).anyMatch(it -> OPERATOR.matcher(it.key()).matches());
    // Two symbols that touch may be one operator that the lexer does not know.
    boolean symbols =
        touch && before.kind() == after.kind() && !before.key().matches("[,)]") && !after.is("(");
    if (!isRemark(before, text)
        && !isRemark(after, text)
        && !(symbols && before.kind() == Token.Kind.SYMBOL)) {
      edits.replace(
          /* start= */ before.end(),
          /* end= */ after.start(),
          hugs || (touch && !apart) ? "" : " ");
    }
  }

  private String broken(String text) {
    SqlText numbered = new SqlText(text);
    Map<Integer, List<Token>> byLine =
        Lexer.stream(masked.apply(text), dialect)
            .collect(Collectors.groupingBy(token -> numbered.line(token.start()) - 1));
    byLine.keySet().retainAll(grown);
    return Edits.of(
            text,
            byLine.values().stream()
                .flatMap(line -> LineBreaks.in(text, line, 0, style).stream())
                .toList())
        .apply();
  }
}
