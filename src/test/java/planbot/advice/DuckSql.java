package planbot.advice;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import planbot.sql.Dialect;
import planbot.sql.Edits;
import planbot.sql.Node;
import planbot.sql.Syntax;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Parser;
import planbot.sql.parse.Token;

/** Respells the little GoogleSQL that the tests use for DuckDB. It never restructures a query. */
public final class DuckSql {
  public static final String SETUP =
      """
      SET default_null_order = 'nulls_first_on_asc_last_on_desc';
      SET threads = 1;
      CREATE TYPE FLOAT64 AS DOUBLE;
      CREATE MACRO farm_fingerprint(x) AS CAST(CAST(hash(x) AS HUGEINT) - 9223372036854775808 AS BIGINT);
      CREATE MACRO to_json_string(x) AS COALESCE(CAST(x AS VARCHAR), 'null');
      CREATE MACRO pad_right(x, n, pad) AS rpad(x, CAST(n AS INTEGER), pad);
      CREATE MACRO timestamp_add(x, span) AS x + span;
      CREATE MACRO datetime_add(x, span) AS x + span;
      CREATE MACRO timestamp_sub(x, span) AS x - span;
      CREATE MACRO to_hex(x) AS x;
      CREATE MACRO is_nan(x) AS isnan(x);
      CREATE MACRO is_inf(x) AS isinf(x);
      CREATE MACRO format_timestamp(f, x) AS strftime(x, f);
      CREATE MACRO timestamp_trunc(x, unit) AS CASE WHEN unit = 'WEEK'
        THEN date_trunc('week', x + INTERVAL 1 DAY) - INTERVAL 1 DAY ELSE date_trunc(unit, x) END;
      """;

  private static final Pattern FIELD_NAME = Pattern.compile(" AS (\\w+)");

  private static final Pattern ESCAPE = Pattern.compile("\\\\(['\\\\])");

  private DuckSql() {}

  /** A script's variable becomes DuckDB's. */
  static List<String> statements(String script) {
    List<String> statements = new ArrayList<>();
    List<String> variables = new ArrayList<>();
    for (Node statement : Parser.statements(script, Dialect.BIGQUERY)) {
      String sql = from(statement.text());
      for (String variable : variables) {
        sql = sql.replaceAll("\\b" + variable + "\\b", "getvariable('" + variable + "')");
      }
      if (statement.word().equals("DECLARE")) {
        variables.add(statement.only(Syntax.NAMES).name());
        sql = sql.replaceFirst("DECLARE (\\w+) DEFAULT", "SET VARIABLE $1 =");
      }
      if (!statement.word().equals("END")) {
        statements.add(sql);
      }
    }
    return statements;
  }

  public static String from(String googleSql) {
    Edits edits = new Edits(googleSql);
    for (Node node : Parser.statements(googleSql, Dialect.BIGQUERY).get(0).all()) {
      if (node.is(Syntax.JOIN, "COMMA") && node.child(1).text().equals(",")) {
        edits.replace(node.child(1), " CROSS JOIN");
      } else if (node.is(Syntax.CALL, "DATE_SUB")) {
        edits.replace(node.start(), node.start() + "DATE_SUB".length(), "timestamp_sub");
      } else if (node.is(Syntax.CALL, "DATE_TRUNC")) {
        edits.replace(node.start(), node.start() + "DATE_TRUNC".length(), "timestamp_trunc");
        edits.replace(node.child(1), "'" + node.child(1).word() + "'");
      } else if (node.is(Syntax.CALL, "TIMESTAMP_TRUNC")) {
        edits.replace(node.child(1), "'" + node.child(1).word() + "'");
      } else if (node.is(Syntax.CALL, "ARRAY_AGG") && node.has(Syntax.LIMIT)) {
        // DuckDB's any_value is the first that is not NULL.
        Node ignore = node.child(Syntax.MODIFIER);
        boolean skipsNulls = ignore != null && ignore.word().equals("IGNORE");
        edits.replace(
            node.start(), node.start() + "ARRAY_AGG".length(), skipsNulls ? "any_value" : "first");
        if (skipsNulls) {
          edits.replace(ignore.start(), ignore.start() + "IGNORE NULLS".length(), "");
        }
        Node whole = node.parent().isOperator("[]") ? node.parent() : node;
        edits.replace(node.only(Syntax.LIMIT).start(), whole.end(), ")");
      } else if (node.is(Syntax.CALL, "UNNEST") && node.value().text().startsWith("first_rows")) {
        // The array of one row has become that row.
        edits.replace(
            node.parent(),
            "(SELECT UNNEST(" + node.value().text() + ")) " + node.parent().alias().text());
      } else if (node.is(Syntax.CALL, "ARRAY_REVERSE")) {
        edits.replace(node.start(), node.start() + "ARRAY_REVERSE".length(), "list_reverse");
      } else if (node.is(Syntax.CALL, "OFFSET") && !node.parent().value().has(Syntax.LIMIT)) {
        edits.replace(node, "1");
      } else if (node.is(Syntax.CALL, "CURRENT_TIMESTAMP") && node.text().endsWith(")")) {
        edits.replace(node, "CAST(now() AS TIMESTAMP)");
      } else if (node.is(Syntax.CALL, "STRUCT")) {
        struct(node, googleSql, edits);
      } else if (node.is(Syntax.CALL) && node.text().toUpperCase(Locale.ROOT).startsWith("SAFE.")) {
        edits
            .replace(node.start(), node.start() + "SAFE.".length(), "TRY(")
            .insert(node.end(), ")");
      } else if (node.is(Syntax.MODIFIER, "FOR")) {
        edits.replace(node, "");

      } else if (node.is(Syntax.CALL, "UNNEST")
          && node.value().word().matches("GENERATE_(DATE_)?ARRAY")) {
        Node alias = node.parent().only(Syntax.ALIAS);
        edits.replace(node.start(), node.value().child(0).start(), "generate_series(");
        String step = node.value().word().contains("DATE") ? ", INTERVAL 1 DAY" : "";
        edits.replace(
            node.value().end() - 1,
            alias.end(),
            step + ") AS %1$s_series(%1$s)".formatted(alias.name()));
        // In GoogleSQL the name of an UNNEST hides any column that has it too.
        node.ancestor(Syntax.SELECT).columns().stream()
            .filter(column -> column.path().equals(alias.path()))
            .forEach(column -> edits.replace(column, "%1$s_series.%1$s".formatted(alias.name())));
      }
    }
    return requoted(edits.apply())
        .replace("RPAD(", "pad_right(")
        .replace("* EXCEPT (", "* EXCLUDE (")
        .replace("SAFE_CAST(", "TRY_CAST(")
        .replace(" AS NUMERIC)", " AS DECIMAL(38, 9))");
  }

  private static String requoted(String sql) {
    Edits edits = new Edits(sql);
    for (Token token : Lexer.code(sql, Dialect.BIGQUERY)) {
      if (token.kind() == Token.Kind.QUOTED_NAME) {
        edits.replace(token.start(), token.end(), token.text().replace('`', '"'));
      } else if (token.kind() == Token.Kind.STRING) {
        edits.replace(
            token.start(),
            token.end(),
            ESCAPE
                .matcher(token.text())
                .replaceAll(escape -> escape.group(1).equals("'") ? "''" : "$1"));
      }
    }
    return edits.apply();
  }

  private static void struct(Node call, String sql, Edits edits) {
    boolean named = call.parent().is(Syntax.CALL, "ARRAY_AGG");
    edits.replace(call.start(), call.start() + "STRUCT".length(), named ? "struct_pack" : "row");
    for (Node field : named ? call.children() : List.<Node>of()) {
      Matcher alias = FIELD_NAME.matcher(sql).region(field.end(), call.end());
      if (alias.lookingAt()) {
        edits
            .insert(field.start(), alias.group(1) + " := ")
            .replace(alias.start(), alias.end(), "");
      }
    }
  }
}
