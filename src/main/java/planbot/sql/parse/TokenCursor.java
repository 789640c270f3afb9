package planbot.sql.parse;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import planbot.sql.Dialect;
import planbot.sql.Node;
import planbot.sql.SqlText;
import planbot.sql.Syntax;
import planbot.sql.parse.Token.Kind;

/** The parsers' place in the tokens. It only moves forward, so parsing takes linear time. */
final class TokenCursor {
  /** Words that Redshift reserves and that can follow an expression or a table. */
  private static final Set<String> REDSHIFT_STOPS =
      Keywords.words(
          """
          ALL AND AS ASC BETWEEN CASE CROSS DESC DISTINCT ELSE END EXCEPT FOR FROM FULL GROUP HAVING
          ILIKE IN INNER INTERSECT INTO IS JOIN LEFT LIKE LIMIT MINUS NATURAL NOT NULL OFFSET ON OR
          ORDER OUTER PIVOT QUALIFY RIGHT SELECT THEN UNION UNPIVOT USING WHEN WHERE WITH
          """);

  private static final Set<String> AFTER_QUERY =
      Keywords.words("UNION INTERSECT EXCEPT MINUS ORDER LIMIT )");

  private final SqlText text;
  private final Dialect dialect;
  private final List<Token> tokens;
  private final int[] closers;
  private int at;
  private int depth;

  TokenCursor(SqlText text, Dialect dialect) {
    this.text = text;
    this.dialect = dialect;
    tokens = Lexer.code(text.text(), dialect);
    tokens.add(new Token(Kind.END, text.text().length(), text.text().length(), text.text(), ""));
    closers = new int[tokens.size()];
    Arrays.fill(closers, tokens.size() - 1);
    Deque<Integer> open = new ArrayDeque<>();
    for (int i = 0; i < tokens.size(); i++) {
      if (tokens.get(i).is("(")) {
        open.push(i);
        checkDepth(open.size());
      } else if (tokens.get(i).is(")") && !open.isEmpty()) {
        closers[open.pop()] = i;
      }
    }
  }

  boolean bigQuery() {
    return dialect == Dialect.BIGQUERY;
  }

  Token peek() {
    return peek(0);
  }

  Token peek(int ahead) {
    return tokens.get(Math.min(at + ahead, tokens.size() - 1));
  }

  Token next() {
    if (peek().kind() == Kind.END) {
      throw unexpected();
    }
    return tokens.get(at++);
  }

  /** Where the next token starts. */
  int start() {
    return peek().start();
  }

  /** Whether no blank parts the next token from the last. */
  boolean touches() {
    return at > 0 && tokens.get(at - 1).end() == start();
  }

  boolean at(String... sequence) {
    for (int i = 0; i < sequence.length; i++) {
      if (!peek(i).is(sequence[i])) {
        return false;
      }
    }
    return true;
  }

  boolean atEnd() {
    return peek().kind() == Kind.END || at(";");
  }

  boolean take(String... sequence) {
    boolean found = at(sequence);
    at += found ? sequence.length : 0;
    return found;
  }

  boolean takeAny(String... choices) {
    for (String choice : choices) {
      if (take(choice)) {
        return true;
      }
    }
    return false;
  }

  void expect(String... sequence) {
    if (!take(sequence)) {
      throw unexpected();
    }
  }

  /** Whether the next token can be a name without quotes or a dot before it. */
  boolean atName() {
    Token token = peek();
    return token.isName()
        && !(bigQuery()
            ? Keywords.isReserved(token.key(), dialect)
            : REDSHIFT_STOPS.contains(token.key()));
  }

  String name() {
    if (!peek().isName()) {
      throw unexpected();
    }
    return next().text();
  }

  /** Whether a query, perhaps in parentheses of its own, starts that many tokens ahead. */
  boolean atQuery(int ahead) {
    int index = ahead;
    while (peek(index).is("(")) {
      if (!AFTER_QUERY.contains(peek(closers[at + index] + 1 - at).key())) {
        return false;
      }
      index++;
    }
    return peek(index).is("SELECT") || (peek(index).is("WITH") && !peek(index + 1).is("("));
  }

  boolean atSubquery() {
    return at("(") && atQuery(1);
  }

  /** Passes one token, or a whole group in parentheses. Only for what holds no query. */
  void skip() {
    int last = at("(") ? closers[at] : at;
    while (at <= last) {
      if (at("SELECT")) {
        throw unexpected();
      }
      next();
    }
  }

  List<Node> list(Function<TokenCursor, Node> element) {
    List<Node> elements = new ArrayList<>();
    do {
      elements.add(element.apply(this));
    } while (take(","));
    return elements;
  }

  void descend() {
    checkDepth(++depth);
  }

  void ascend() {
    depth--;
  }

  void checkDepth(int levels) {
    if (levels > Parser.MOST_NESTING) {
      throw new SyntaxException("it nests more than " + Parser.MOST_NESTING + " levels deep");
    }
  }

  /** A node from {@code start} to the end of the last token taken. */
  Node node(Syntax kind, String word, int start, List<Node> children) {
    return new Node(kind, word, List.of(), children, text, start, tokens.get(at - 1).end());
  }

  Node node(Syntax kind, int start, Node... children) {
    return node(kind, "", start, List.of(children));
  }

  Node named(Syntax kind, List<String> path, int start, List<Node> children) {
    return new Node(kind, "", List.copyOf(path), children, text, start, tokens.get(at - 1).end());
  }

  /** Takes the next token as a node of its own. */
  Node leaf(Syntax kind) {
    Token token = next();
    return node(kind, token.key(), token.start(), List.of());
  }

  SyntaxException unexpected() {
    return unreadable("has syntax that planbot does not know");
  }

  SyntaxException unreadable(String why) {
    return new SyntaxException("line " + text.line(start()) + " " + why);
  }
}
