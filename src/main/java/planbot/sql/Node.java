package planbot.sql;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import planbot.sql.parse.Lexer;

/**
 * A piece of a statement, with its place in the text. A span runs from its first token to its last,
 * so text put beside it never lands in a comment. Nodes are equal only to themselves.
 */
public final class Node {
  /** A chain of operators is as deep as it is long, so a walk goes on from here with a stack. */
  private static final int MOST_RECURSION = 50;

  private final Syntax kind;
  private final String word;
  private final List<String> path;
  private final List<Node> children;
  private final SqlText source;
  private final int start;
  private final int end;
  private @Nullable Node parent;

  public Node(
      Syntax kind,
      String word,
      List<String> path,
      List<Node> children,
      SqlText source,
      int start,
      int end) {
    this.kind = kind;
    this.word = word;
    this.path = path;
    this.children = List.copyOf(children);
    this.source = source;
    this.start = start;
    this.end = end;
    for (Node child : children) {
      child.parent = this;
    }
  }

  public Syntax kind() {
    return kind;
  }

  /** The operator, function, type or keyword in upper case; see each {@link Syntax}. */
  public String word() {
    return word;
  }

  /** The parts of a dotted name, as written, quotes included. */
  public List<String> path() {
    return path;
  }

  /** One part of the name, for comparing: unquoted, in lower case. */
  public String name(int part) {
    return Names.unquote(path.get(part)).toLowerCase(Locale.ROOT);
  }

  /** The last part of the name, for comparing. */
  public String name() {
    return name(path.size() - 1);
  }

  public int start() {
    return start;
  }

  public int end() {
    return end;
  }

  public String text() {
    return source.text().substring(start, end);
  }

  /** Its text, with a string in the single quotes that BigQuery's double ones stand for. */
  public String singleQuoted() {
    return isString() && text().matches("\"[^'\"]*\"") ? text().replace('"', '\'') : text();
  }

  SqlText source() {
    return source;
  }

  /** Equal for two spellings of one expression that differ only in case, quotes or layout. */
  public String shape(Dialect dialect) {
    return shapeOf(bare().text(), dialect);
  }

  public static String shapeOf(String text, Dialect dialect) {
    return Lexer.code(text, dialect).stream()
        .map(
            token ->
                token.isName()
                    ? Names.unquote(token.text()).toLowerCase(Locale.ROOT)
                    : token.text())
        .collect(Collectors.joining(" "));
  }

  /** From 1. */
  public int line() {
    return source.line(start);
  }

  public boolean is(Syntax other) {
    return kind == other;
  }

  public boolean is(Syntax other, String otherWord) {
    return kind == other && word.equals(otherWord);
  }

  public boolean isColumn() {
    return kind == Syntax.COLUMN;
  }

  public boolean isLiteral() {
    return kind == Syntax.LITERAL;
  }

  public boolean isNumber() {
    return is(Syntax.LITERAL, "NUMBER");
  }

  public boolean isString() {
    return is(Syntax.LITERAL, "STRING");
  }

  public boolean isParameter() {
    return kind == Syntax.PARAMETER;
  }

  public boolean isCast() {
    return kind == Syntax.CAST;
  }

  public boolean isStar() {
    return kind == Syntax.STAR;
  }

  public boolean isItem() {
    return kind == Syntax.ITEM;
  }

  public boolean isOr() {
    return kind == Syntax.OR;
  }

  public boolean isOperator(String... words) {
    return kind == Syntax.OPERATOR && List.of(words).contains(word);
  }

  /** Of a select item or a relation. */
  public @Nullable Node alias() {
    return child(Syntax.ALIAS);
  }

  /** The last part of the name, as written. */
  public String spelling() {
    return path.get(path.size() - 1);
  }

  /** The names in it, outside subqueries. */
  public List<Node> columns() {
    return own(Syntax.COLUMN);
  }

  /** The calls in it, outside subqueries. */
  public List<Call> calls() {
    return own(Syntax.CALL).stream().map(Call::new).toList();
  }

  /** The outermost subqueries in it, with their parentheses. */
  public List<Node> subqueries() {
    return own(Syntax.SUBQUERY);
  }

  /** The terms of a chain of AND; any other expression is one term. */
  public List<Node> conjuncts() {
    return terms(Syntax.AND);
  }

  /** The tests that a condition is made of, under any AND and OR. */
  public List<Node> tests() {
    Predicate<Node> connects = node -> node.is(Syntax.AND) || node.isOr() || node.is(Syntax.PARENS);
    return walk(connects).stream().filter(connects.negate()).toList();
  }

  public List<Node> alternatives() {
    return terms(Syntax.OR);
  }

  /** Some of its text that has no node of its own. */
  Node part(int from, int to) {
    Node part = new Node(Syntax.KEYWORD, "", List.of(), List.of(), source, from, to);
    part.parent = this;
    return part;
  }

  /** The last line that it reaches, from 1. */
  public int lastLine() {
    return source.line(end);
  }

  public List<Node> children() {
    return children;
  }

  public List<Node> children(Syntax wanted) {
    return children.stream().filter(child -> child.kind == wanted).toList();
  }

  public Node child(int index) {
    return children.get(index);
  }

  public @Nullable Node child(Syntax wanted) {
    for (Node child : children) {
      if (child.kind == wanted) {
        return child;
      }
    }
    return null;
  }

  public boolean has(Syntax wanted) {
    return child(wanted) != null;
  }

  /** A child that the grammar guarantees. */
  public Node only(Syntax wanted) {
    return requireNonNull(child(wanted));
  }

  /** The root is its own parent. */
  public Node parent() {
    return parent == null ? this : parent;
  }

  public @Nullable Node ancestor(Syntax wanted) {
    Node node = parent;
    while (node != null && node.kind != wanted) {
      node = node.parent;
    }
    return node;
  }

  public boolean contains(Node other) {
    return start <= other.start && other.end <= end && source.equals(other.source);
  }

  /** The one expression of a select item, sort key, cast, prefix operator or clause. */
  public Node value() {
    return children.get(0);
  }

  /** This expression without the parentheses around it. */
  public Node bare() {
    Node node = this;
    while (node.kind == Syntax.PARENS) {
      node = node.value();
    }
    return node;
  }

  /** The terms of a chain of {@code AND} or of {@code OR}; any other expression is one term. */
  public List<Node> terms(Syntax connective) {
    if (!bare().is(connective)) {
      return List.of(this);
    }
    return bare().children.stream().flatMap(term -> term.terms(connective).stream()).toList();
  }

  /** This node and all below it, in the order of the text. */
  public List<Node> all() {
    return walk(node -> true);
  }

  public List<Node> all(Syntax wanted) {
    return collect(node -> true, node -> node.kind == wanted);
  }

  /** Like {@link #all(Syntax)}, but does not look inside subqueries. */
  public List<Node> own(Syntax wanted) {
    return collect(node -> node.kind != Syntax.SUBQUERY, node -> node.kind == wanted);
  }

  /** This node, and the children of each node that may be entered. */
  public List<Node> walk(Predicate<Node> enter) {
    return collect(enter, node -> true);
  }

  private List<Node> collect(Predicate<Node> enter, Predicate<Node> keep) {
    List<Node> found = new ArrayList<>();
    collect(enter, keep, found, 0);
    return found;
  }

  private void collect(Predicate<Node> enter, Predicate<Node> keep, List<Node> found, int depth) {
    if (depth < MOST_RECURSION) {
      if (keep.test(this)) {
        found.add(this);
      }
      for (int i = enter.test(this) ? 0 : children.size(); i < children.size(); i++) {
        children.get(i).collect(enter, keep, found, depth + 1);
      }
      return;
    }
    Deque<Node> pending = new ArrayDeque<>();
    pending.push(this);
    while (!pending.isEmpty()) {
      Node node = pending.pop();
      if (keep.test(node)) {
        found.add(node);
      }
      if (enter.test(node)) {
        for (int i = node.children.size() - 1; i >= 0; i--) {
          pending.push(node.children.get(i));
        }
      }
    }
  }
}
