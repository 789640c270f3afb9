package planbot.sql.write;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import planbot.sql.Edits;
import planbot.sql.Fragment;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Script;
import planbot.sql.Syntax;
import planbot.sql.parse.Keywords;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Token;

/** Lays new SQL out in a statement's style, and notes what it copies. */
final class Renderer {
  private static final Pattern PIECE =
      Pattern.compile("\\{}|\\n\\t*|'[^']*'|[A-Z][A-Z0-9_.]*\\(?|(?s:.)");

  private static final Pattern QUOTED_NAME = Pattern.compile("([`\"])(\\w+)\\1((?:\\.[\\w*]+)?)");

  private static final Pattern HAS_OWN_LINES = Pattern.compile("(?i)--|#|/\\*|\\b(case|select)\\b");

  /** Nobody reviews more new text than this, so it keeps its lines. */
  private static final int LONGEST_LAID_OUT = 50_000;

  private static final Set<String> OPERATORS =
      Keywords.words("AND NOT IS IN BETWEEN LIKE ILIKE SIMILAR AT");

  private final Script script;
  private final Style style;
  private final StringBuilder out = new StringBuilder();
  private final List<Fragment.Copy> copies = new ArrayList<>();

  private int attachedAt;

  private Renderer(Script script, Style style) {
    this.script = script;
    this.style = style;
  }

  /** The text of a splice of this script. */
  static Fragment render(Splice splice, Script script, Style style) {
    Renderer renderer = new Renderer(script, style);
    String text = script.text();
    int lineStart = text.lastIndexOf('\n', splice.start() - 1) + 1;
    // What stands before it on its line decides where the line is full.
    int full = Math.min(splice.start(), lineStart + style.width() + 1);
    renderer.out.append(text, lineStart, full);
    // The last character decides whether it needs a blank before it.
    renderer.out.append(text, Math.max(full, splice.start() - 1), splice.start());
    int context = renderer.out.length();
    renderer.write(splice.sql(), indentAt(text, splice.alignAt()));
    return renderer.finish(context);
  }

  private void write(Sql sql, String base) {
    if (sql instanceof Sql.Template template) {
      template(template, base);
    } else if (sql instanceof Sql.Verbatim verbatim) {
      append(withoutNeedlessQuotes(verbatim.text()));
    } else if (sql instanceof Sql.Copy copy) {
      copy(copy, base);
    } else if (sql instanceof Sql.Attached attached) {
      attachedAt = out.length();
      write(attached.inner(), base);
    } else if (sql instanceof Sql.Grouped grouped) {
      Sql inner = grouped.inner();
      write(
          !isLoose(grouped)
              ? inner
              : alone(inner).contains("\n") ? Sql.nested(inner) : Sql.of("({})", inner),
          base);
    } else if (sql instanceof Sql.On on) {
      List<Sql> terms =
          on.terms().stream().map(on.terms().size() > 1 ? Sql::term : Sql::part).toList();
      write(
          Sql.of("\n\tON {}", Sql.join(style.indentsOnTerms() ? "\n\tAND " : "\nAND ", terms)),
          base);
    } else if (sql instanceof Sql.Clause clause) {
      boolean runsOn = clause.terms().size() == 1 || style.itemsOnOneLine();
      write(
          runsOn
              ? Sql.of(clause.keyword() + " {}", Sql.all(clause.terms()))
              : Sql.of(
                  clause.keyword() + "\n\t{}",
                  Sql.join("\nAND ", clause.terms().stream().map(Sql::term).toList())),
          base);
    } else if (sql instanceof Sql.Items list) {
      write(
          list.items().size() == 1
                  || (style.itemsOnOneLine()
                      && list.items().stream().noneMatch(item -> alone(item).contains("\n")))
              ? Sql.of(" {}", Sql.list(list.items()))
              : Sql.of("\n\t{}", Sql.join(style.leadingCommas() ? "\n, " : ",\n", list.items())),
          base);
    }
  }

  private void template(Sql.Template template, String base) {
    Matcher piece = PIECE.matcher(template.text());
    String indent = base;
    int next = 0;
    while (piece.find()) {
      String text = piece.group();
      char first = text.charAt(0);
      if (text.equals("{}")) {
        write(template.parts().get(next++), indent);
      } else if (first == '\n') {
        indent = base + style.indent().repeat(text.length() - 1);
        dropTrailingIndent();
        out.append(style.lineBreak()).append(indent);
      } else {
        boolean function = text.endsWith("(") && !text.equals("STRUCT(");
        boolean lower =
            first != '\'' && (function ? style.lowerFunctions() : style.lowerKeywords());
        out.append(piece.start() == 0 && touches(text) ? " " : "");
        out.append(lower ? text.toLowerCase(Locale.ROOT) : text);
      }
    }
  }

  /** dbt quotes each table's name, and an alias that is made from one need not be. */
  private String withoutNeedlessQuotes(String text) {
    Matcher quoted = QUOTED_NAME.matcher(text);
    return quoted.matches()
            && quoted.group(1).equals("`") == script.bigQuery()
            && Names.identifier(quoted.group(2), script.dialect()).equals(quoted.group(2))
        ? quoted.group(2) + quoted.group(3)
        : text;
  }

  /** A line that holds nothing else keeps no blanks. */
  private void dropTrailingIndent() {
    int line = out.lastIndexOf("\n") + 1;
    if (line > 0 && out.substring(line).isBlank()) {
      out.setLength(line);
    }
  }

  private void copy(Sql.Copy copy, String base) {
    String source = script.scriptOf(copy.anchor()).text();
    String old = indentAt(source, copy.start());
    int done = copy.start();
    boolean runsOn = out.length() > 0 && out.charAt(out.length() - 1) == '(' && isPlainCall(copy);
    for (Splice splice : copy.splices().stream().sorted(Splice.IN_ORDER).toList()) {
      span(source, done, splice.start(), runsOn ? null : old, base);
      write(splice.sql(), shifted(indentAt(source, splice.alignAt()), old, base));
      done = splice.end();
    }
    span(source, done, copy.end(), runsOn ? null : old, base);
  }

  /** Inside another call, its own line breaks would no longer fit. */
  private static boolean isPlainCall(Sql.Copy copy) {
    Node node = copy.anchor();
    return node.is(Syntax.CALL)
        && copy.start() == node.start()
        && copy.end() == node.end()
        && !HAS_OWN_LINES.matcher(node.text()).find();
  }

  /** Its later lines move with its first, or with null join it, unless a string runs over them. */
  private void span(String source, int start, int end, @Nullable String old, String base) {
    String text = source.substring(start, end);
    if (text.contains("\n")
        && Lexer.code(text, script.dialect()).stream()
            .noneMatch(token -> token.text().contains("\n"))) {
      text =
          old == null
              ? text.replaceAll("\\s*\\n\\s*", " ")
              : Pattern.compile("\\n([ \\t]*+)(?![\\r\\n])")
                  .matcher(text)
                  .replaceAll(line -> "\n" + shifted(line.group(1), old, base));
    }
    append(text);
    if (!text.isBlank()) {
      copies.add(
          new Fragment.Copy(
              out.length() - text.stripLeading().length(),
              out.length() - text.length() + text.stripTrailing().length(),
              source,
              start));
    }
  }

  private static String shifted(String indent, String old, String base) {
    return indent.length() >= old.length()
        ? base + indent.substring(old.length())
        : base.substring(0, Math.max(0, base.length() - old.length() + indent.length()));
  }

  private void append(String text) {
    out.append(touches(text) ? " " : "").append(text);
  }

  private boolean touches(String text) {
    return out.length() != attachedAt
        && !text.isEmpty()
        && Edits.joins(out.charAt(out.length() - 1))
        && Edits.joins(text.charAt(0));
  }

  private String alone(Sql sql) {
    Renderer alone = new Renderer(script, style);
    alone.write(sql, "");
    return alone.out.toString();
  }

  /** Whether an operator outside any brackets would bind to what stands beside it. */
  private boolean isLoose(Sql.Grouped grouped) {
    if (!grouped.asOperand()
        && grouped.inner() instanceof Sql.Copy copy
        && copy.splices().isEmpty()
        && copy.start() == copy.anchor().start()
        && copy.end() == copy.anchor().end()) {
      return copy.anchor().isOr();
    }
    int depth = 0;
    for (Token token : Lexer.code(alone(grouped.inner()), script.dialect())) {
      depth += LineBreaks.opens(token) ? 1 : 0;
      boolean operator =
          token.kind() == Token.Kind.SYMBOL
              ? !token.is(".") && !token.is("::")
              : OPERATORS.contains(token.key());
      if (depth == 0 && (token.is("OR") || (grouped.asOperand() && operator))) {
        return true;
      }
      depth -= LineBreaks.closes(token) ? 1 : 0;
    }
    return false;
  }

  /** Breaks the lines that are too long, and leaves out the text that was only context. */
  private Fragment finish(int context) {
    String whole = out.toString();
    List<Edits.Edit> breaks =
        whole.length() <= style.width() || whole.length() > LONGEST_LAID_OUT
            ? List.of()
            : LineBreaks.in(
                whole, Lexer.tokens(whole.substring(context), script.dialect()), context, style);
    breaks = breaks.stream().filter(blank -> !isOnCopiedLine(blank.start(), whole)).toList();
    TreeMap<Integer, Integer> shifts = new TreeMap<>(Map.of(0, -context));
    for (Edits.Edit blank : breaks) {
      shifts.put(
          blank.end(),
          shifts.lastEntry().getValue() + blank.text().length() - (blank.end() - blank.start()));
    }
    IntUnaryOperator moved =
        offset -> offset + requireNonNull(shifts.floorEntry(offset)).getValue();
    return new Fragment(
        Edits.of(whole, breaks).apply(context, whole.length()),
        copies.stream()
            .map(
                copy ->
                    new Fragment.Copy(
                        moved.applyAsInt(copy.start()),
                        moved.applyAsInt(copy.end() - 1) + 1,
                        copy.original(),
                        copy.from()))
            .toList());
  }

  /** A line that is wholly the user's own stays as it was. */
  private boolean isOnCopiedLine(int offset, String text) {
    int line = text.lastIndexOf('\n', offset - 1) + 1;
    int next = text.indexOf('\n', offset);
    int start = line + indentAt(text, offset).length();
    int end = line + text.substring(line, next < 0 ? text.length() : next).stripTrailing().length();
    return copies.stream().anyMatch(copy -> copy.start() <= start && end <= copy.end());
  }

  static String indentAt(String text, int offset) {
    int start = text.lastIndexOf('\n', offset - 1) + 1;
    int end = start;
    while (end < offset && (text.charAt(end) == ' ' || text.charAt(end) == '\t')) {
      end++;
    }
    return text.substring(start, end);
  }
}
