package planbot.sql.parse;

import java.util.ArrayList;
import java.util.List;
import planbot.sql.Dialect;
import planbot.sql.Node;
import planbot.sql.SqlText;
import planbot.sql.Syntax;

/**
 * Reads statements by recursive descent. Every query and expression is parsed in full; only what
 * cannot hold a query, such as a table's options or a {@code GRANT}, is passed over.
 */
public final class Parser {
  /** Real statements stay under 30 levels; this many fit a small thread stack. */
  public static final int MOST_NESTING = 200;

  /**
   * Over BigQuery's own limit of 1 MB. Reading and rewriting this much takes half of a 256 MB heap.
   */
  public static final int MOST_CHARACTERS = 1_250_000;

  private Parser() {}

  /**
   * The statements of a script.
   *
   * @throws SyntaxException if any of them cannot be read
   */
  public static List<Node> statements(String text, Dialect dialect) {
    return statements(new SqlText(text), dialect);
  }

  public static List<Node> statements(SqlText text, Dialect dialect) {
    if (text.text().length() > MOST_CHARACTERS) {
      throw new SyntaxException("it is over planbot's limit of 1.25 million characters");
    }
    TokenCursor c = new TokenCursor(text, dialect);
    List<Node> statements = new ArrayList<>();
    while (c.peek().kind() != Token.Kind.END) {
      Node control = c.bigQuery() ? ControlParser.head(c) : null;
      if (control != null) {
        statements.add(control);
      } else if (!c.takeAny(";", "BEGIN")) {
        statements.add(statement(c));
        if (!c.atEnd()) {
          throw c.unexpected();
        }
      }
    }
    return statements;
  }

  /**
   * Each CREATE and ALTER TABLE of a schema's dump, without its query, so that one odd view does
   * not hide the rest.
   *
   * @throws SyntaxException if a name or a list of columns cannot be read
   */
  public static List<Node> definitions(String text, Dialect dialect) {
    TokenCursor c = new TokenCursor(new SqlText(text), dialect);
    List<Node> statements = new ArrayList<>();
    while (c.peek().kind() != Token.Kind.END) {
      int start = c.start();
      List<Node> parts = new ArrayList<>();
      String word = "ALTER";
      if (c.take("CREATE")) {
        word = CreateParser.head(c, parts);
      } else if (c.take("ALTER", "TABLE")) {
        c.take("ONLY");
        List<String> path = FromParser.tableName(c);
        List<Node> properties = new ArrayList<>();
        if (c.take("ADD") && !c.at("COLUMN")) {
          while (!c.atEnd()) {
            CreateParser.property(c, properties);
          }
        }
        parts.add(c.named(Syntax.TARGET, path, start, properties));
      } else {
        c.next();
      }
      while (!parts.isEmpty() && !c.atEnd() && !c.at("CREATE")) {
        c.next();
      }
      if (!parts.isEmpty()) {
        statements.add(c.node(Syntax.STATEMENT, word, start, parts));
      }
    }
    return statements;
  }

  private static Node statement(TokenCursor c) {
    if (c.take("EXPLAIN")) {
      c.take("VERBOSE");
    }
    int start = c.start();
    List<Node> parts = new ArrayList<>();
    QueryParser.with(c, parts);
    if (c.at("(") || c.at("SELECT")) {
      return c.node(
          Syntax.STATEMENT, "SELECT", start, List.of(QueryParser.queryAfter(c, start, parts)));
    }
    if (c.peek().kind() != Token.Kind.WORD
        || !(parts.isEmpty() || c.at("INSERT") || c.at("UPDATE") || c.at("DELETE"))) {
      throw c.unexpected();
    }
    String word = c.next().key();
    switch (word) {
      case "CREATE", "EXPORT" -> word = create(c, parts);
      case "COPY" -> {
        int at = c.start();
        parts.add(c.named(Syntax.TARGET, FromParser.tableName(c), at, List.of()));
        skipTo(c, ";");
      }
      case "INSERT" -> insert(c, parts);
      case "MERGE" -> merge(c, parts);
      case "UPDATE", "DELETE" -> change(c, parts);
      case "DECLARE", "SET" -> variable(c, parts);
      case "CALL", "ASSERT", "EXECUTE", "RAISE" -> {
        while (!c.atEnd()) {
          if (c.atSubquery()) {
            parts.add(QueryParser.subquery(c));
          } else {
            c.next();
          }
        }
      }
      // SELECT is the name of a privilege here, and starts no query.
      case "GRANT", "REVOKE" -> {
        while (!c.atEnd()) {
          c.next();
        }
      }
      case "ALTER" -> {
        boolean privileges = c.at("DEFAULT", "PRIVILEGES");
        while (privileges && !c.atEnd()) {
          c.next();
        }
        skipTo(c, ";");
      }
      default -> skipTo(c, ";");
    }
    return c.node(Syntax.STATEMENT, word, start, parts);
  }

  private static String create(TokenCursor c, List<Node> parts) {
    String word = CreateParser.head(c, parts);
    if (c.at("PROCEDURE")) {
      throw c.unreadable("defines a stored procedure; give the statements inside it instead");
    }
    while (!c.atEnd() && !c.take("AS") && !c.atSubquery()) {
      c.skip();
    }
    if (!c.atEnd()) {
      boolean expression = word.equals("FUNCTION") && !c.atQuery(0);
      parts.add(expression ? ExpressionParser.expression(c) : QueryParser.query(c));
      if (c.at("OPTIONS") || c.at("LANGUAGE") || c.at("WITH", "NO", "SCHEMA")) {
        skipTo(c, ";");
      }
    }
    return word;
  }

  private static void insert(TokenCursor c, List<Node> parts) {
    c.take("INTO");
    int start = c.start();
    List<String> path = FromParser.tableName(c);
    List<Node> columns = c.at("(") && !c.atSubquery() ? List.of(QueryParser.names(c)) : List.of();
    parts.add(c.named(Syntax.TARGET, path, start, columns));
    if (c.take("VALUES")) {
      parts.addAll(c.list(ExpressionParser::expression));
    } else if (!c.take("DEFAULT", "VALUES")) {
      parts.add(QueryParser.query(c));
    }
  }

  private static void merge(TokenCursor c, List<Node> parts) {
    c.take("INTO");
    Node target = FromParser.relation(c);
    if (!c.at("USING")) {
      throw c.unexpected();
    }
    List<Node> join =
        new ArrayList<>(List.of(target, c.leaf(Syntax.KEYWORD), FromParser.relation(c)));
    QueryParser.clause(c, Syntax.ON, join);
    parts.add(
        c.node(Syntax.FROM, target.start(), c.node(Syntax.JOIN, "MERGE", target.start(), join)));
    c.take("REMOVE", "DUPLICATES");
    while (c.at("WHEN")) {
      parts.add(when(c));
    }
  }

  private static Node when(TokenCursor c) {
    int start = c.next().start();
    String word = c.take("NOT") ? "NOT MATCHED" : "MATCHED";
    c.expect("MATCHED");
    if (c.take("BY") && c.next().is("SOURCE")) {
      word += " BY SOURCE";
    }
    List<Node> parts = new ArrayList<>();
    int at = c.start();
    if (c.take("AND")) {
      parts.add(c.node(Syntax.CONDITION, at, ExpressionParser.expression(c)));
    }
    c.expect("THEN");
    parts.add(action(c));
    return c.node(Syntax.WHEN, word, start, parts);
  }

  private static Node action(TokenCursor c) {
    Token verb = c.peek();
    List<Node> parts = new ArrayList<>();
    if (c.take("UPDATE", "SET")) {
      parts.addAll(c.list(ExpressionParser::expression));
    } else if (!c.take("DELETE")) {
      c.expect("INSERT");
      if (c.at("(")) {
        parts.add(QueryParser.names(c));
      }
      if (!c.take("ROW")) {
        c.expect("VALUES", "(");
        parts.addAll(c.list(ExpressionParser::expression));
        c.expect(")");
      }
    }
    return c.node(Syntax.ACTION, verb.key(), verb.start(), parts);
  }

  /** An UPDATE or DELETE joins its target to whatever else it reads, as a comma does. */
  private static void change(TokenCursor c, List<Node> parts) {
    c.take("FROM");
    Node target = FromParser.relation(c);
    int start = c.start();
    if (c.take("SET")) {
      parts.add(c.node(Syntax.ACTION, "UPDATE", start, c.list(ExpressionParser::expression)));
    }
    Node relation = target;
    if (c.at("FROM") || c.at("USING")) {
      relation =
          c.node(
              Syntax.JOIN,
              "COMMA",
              target.start(),
              List.of(target, c.leaf(Syntax.KEYWORD), FromParser.joins(c)));
    }
    parts.add(c.node(Syntax.FROM, target.start(), relation));
    QueryParser.clause(c, Syntax.WHERE, parts);
  }

  private static void variable(TokenCursor c, List<Node> parts) {
    int start = c.start();
    if (c.peek().isName()) {
      List<String> names = new ArrayList<>();
      do {
        names.add(c.name());
      } while (c.take(","));
      parts.add(c.named(Syntax.NAMES, names, start, List.of()));
    }
    if (c.bigQuery() && skipTo(c, "DEFAULT", "=")) {
      parts.add(ExpressionParser.expression(c));
    } else if (!c.bigQuery() && skipTo(c, "FOR")) {
      parts.add(QueryParser.query(c));
    }
  }

  /** Whether one of the words was found, and taken, before the statement's end. */
  private static boolean skipTo(TokenCursor c, String... words) {
    while (!c.atEnd()) {
      if (c.takeAny(words)) {
        return true;
      }
      c.skip();
    }
    return false;
  }
}
