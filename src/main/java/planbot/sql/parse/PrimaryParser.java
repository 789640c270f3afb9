package planbot.sql.parse;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Syntax;
import planbot.sql.parse.Token.Kind;

/** Reads the operands of an expression: values, names, casts and constructors. */
final class PrimaryParser {
  private static final Set<String> WITHOUT_ARGUMENTS =
      Keywords.words("CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_DATETIME");
  private static final Set<String> REDSHIFT_WITHOUT_ARGUMENTS =
      Keywords.words(
          "SYSDATE USER CURRENT_USER CURRENT_USER_ID SESSION_USER LOCALTIME LOCALTIMESTAMP");
  private static final Set<String> RESERVED_FUNCTIONS =
      Keywords.words(
          "IF LEFT RIGHT ARRAY EXISTS UNNEST EXTRACT GROUPING ROLLUP CUBE COLLATE RANGE STRUCT OFFSET");
  private static final Set<String> UNITS =
      Keywords.words("YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND MILLISECOND MICROSECOND");

  private PrimaryParser() {}

  static Node primary(TokenCursor c) {
    int start = c.start();
    Token token = c.peek();
    if (token.kind() == Kind.STRING || token.kind() == Kind.NUMBER) {
      do {
        c.next();
      } while (token.kind() == Kind.STRING && c.peek().kind() == Kind.STRING);
      return c.node(Syntax.LITERAL, token.kind().name(), start, List.of());
    }
    if (token.kind() == Kind.PARAMETER) {
      return c.leaf(Syntax.PARAMETER);
    }
    return switch (token.key()) {
      case "NULL", "TRUE", "FALSE" -> c.leaf(Syntax.LITERAL);
      case "DEFAULT" -> c.leaf(Syntax.KEYWORD);
      case "(" -> c.atSubquery() ? QueryParser.subquery(c) : group(c, start);
      case "[" -> array(c, start);
      case "CASE" -> cases(c);
      case "INTERVAL" -> interval(c);
      default -> named(c, start);
    };
  }

  /** The first word of a type, which is all that rewrites ask about. */
  static String type(TokenCursor c) {
    String word = Names.unquote(c.name()).toUpperCase(Locale.ROOT);
    while (c.take(".")) {
      c.name();
    }
    c.takeAny("PRECISION", "VARYING");
    if (c.bigQuery() && Set.of("ARRAY", "STRUCT", "RANGE").contains(word) && c.take("<")) {
      for (int open = 1; open > 0; ) {
        Token token = c.next();
        open += token.is("<") ? 1 : token.is(">") ? -1 : 0;
      }
      return word;
    }
    if (c.at("(")) {
      c.skip();
    }
    c.take("WITHOUT", "TIME", "ZONE");
    if (c.take("[", "]")) {
      return "ARRAY";
    }
    return c.take("WITH", "TIME", "ZONE") ? word + "TZ" : word;
  }

  private static Node named(TokenCursor c, int start) {
    String word = c.peek().key();
    Token after = c.peek(1);
    if (after.is("(")
        && (word.equals("CAST") || word.equals("SAFE_CAST") || word.equals("TRY_CAST"))) {
      return cast(c, start);
    }
    if (after.is("[") && c.take("ARRAY")) {
      return array(c, start);
    }
    if (c.bigQuery() && (c.at("ARRAY", "<") || c.at("STRUCT", "<"))) {
      type(c);
      return c.at("[") ? array(c, start) : CallParser.call(c, List.of(word), start);
    }
    if (c.take("GROUPING", "SETS")) {
      return CallParser.call(c, List.of("GROUPING SETS"), start);
    }
    if (!c.bigQuery()
        && (after.is("COUNT") || after.is("PERCENTILE_DISC"))
        && c.take("APPROXIMATE")) {
      return CallParser.call(c, List.of(c.name()), start);
    }
    boolean typed =
        after.kind() == Kind.STRING
            || c.at("RANGE", "<")
            || c.at("TIMESTAMP", "WITH", "TIME")
            || c.at("TIMESTAMP", "WITHOUT", "TIME");
    if (typed && (c.atName() || c.at("RANGE"))) {
      return c.node(Syntax.CAST, type(c), start, List.of(primary(c)));
    }
    if (!after.is("(")
        && (WITHOUT_ARGUMENTS.contains(word)
            || (!c.bigQuery() && REDSHIFT_WITHOUT_ARGUMENTS.contains(word)))) {
      return c.leaf(Syntax.CALL);
    }
    if (!c.atName() && !(after.is("(") && RESERVED_FUNCTIONS.contains(word))) {
      throw c.unexpected();
    }
    List<String> path = new ArrayList<>(List.of(c.name()));
    while (c.peek(1).isName() && c.take(".")) {
      path.add(c.name());
    }
    return c.at("(") && !c.at("(", "+", ")")
        ? CallParser.call(c, path, start)
        : c.named(Syntax.COLUMN, path, start, List.of());
  }

  private static Node cast(TokenCursor c, int start) {
    c.next();
    c.expect("(");
    List<Node> parts = new ArrayList<>(List.of(ExpressionParser.expression(c)));
    c.expect("AS");
    String type = type(c);
    if (c.take("FORMAT")) {
      parts.add(ExpressionParser.expression(c));
    }
    c.expect(")");
    return c.node(Syntax.CAST, type, start, parts);
  }

  private static Node group(TokenCursor c, int start) {
    c.expect("(");
    List<Node> values = c.at(")") ? List.of() : c.list(ExpressionParser::expression);
    c.expect(")");
    return values.size() == 1
        ? c.node(Syntax.PARENS, "", start, values)
        : c.node(Syntax.OPERATOR, ",", start, values);
  }

  private static Node array(TokenCursor c, int start) {
    c.expect("[");
    List<Node> values = c.at("]") ? List.of() : c.list(ExpressionParser::expression);
    c.expect("]");
    return c.node(Syntax.OPERATOR, "ARRAY", start, values);
  }

  private static Node cases(TokenCursor c) {
    int start = c.next().start();
    List<Node> parts = new ArrayList<>();
    if (!c.at("WHEN")) {
      parts.add(ExpressionParser.expression(c));
    }
    while (c.take("WHEN")) {
      parts.add(ExpressionParser.expression(c));
      c.expect("THEN");
      parts.add(ExpressionParser.expression(c));
    }
    if (c.take("ELSE")) {
      parts.add(ExpressionParser.expression(c));
    }
    c.expect("END");
    return c.node(Syntax.OPERATOR, "CASE", start, parts);
  }

  private static Node interval(TokenCursor c) {
    int start = c.next().start();
    Node amount = c.bigQuery() ? ExpressionParser.operand(c) : primary(c);
    if (UNITS.contains(c.peek().key())) {
      c.next();
      if (c.take("TO")) {
        c.name();
      }
    }
    return c.node(Syntax.CAST, "INTERVAL", start, List.of(amount));
  }
}
