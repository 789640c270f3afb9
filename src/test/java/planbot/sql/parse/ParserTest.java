package planbot.sql.parse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import planbot.sql.Dialect;
import planbot.sql.Node;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Syntax;
import planbot.sql.replay.ReadingParts;

class ParserTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT a, b, FROM my-project-1.d.t_* AS t, t.items WITH OFFSET o",
        "SELECT a FROM t CROSS JOIN UNNEST(xs) a WITH OFFSET i CROSS JOIN UNNEST(ys) WITH OFFSET j ON i = j",
        "SELECT AS STRUCT t.* EXCEPT (a) REPLACE (1 AS b), x[SAFE_OFFSET(0)].y, STRUCT<a ARRAY<INT64>>([1]) FROM t",
        "SELECT SUM(a) OVER w FROM t FOR SYSTEM_TIME AS OF @at QUALIFY TRUE WINDOW w AS (ORDER BY a ROWS 1 PRECEDING)",
        "((SELECT 1) UNION ALL (SELECT ((SELECT 2) + 1))) ORDER BY 1 LIMIT 1 OFFSET 2",
        "SELECT * FROM t PIVOT (SUM(v) AS s FOR k IN ('a' AS a, 'b')) p LEFT JOIN UNNEST(p.x) y JOIN u USING (k)",
        "CREATE OR REPLACE TABLE d.t PARTITION BY DATE(a) OPTIONS (x = 'y') AS (WITH a AS (SELECT 1) SELECT * FROM a);",
        "CREATE TEMP FUNCTION f(x INT64) AS (x >> 1); INSERT d.t (a) SELECT f(1)",
        "MERGE t USING s ON t.k = s.k WHEN MATCHED AND s.gone THEN DELETE WHEN NOT MATCHED BY TARGET THEN INSERT (k) VALUES (s.k)",
        "UPDATE t SET a = s.a FROM s WHERE t.k = s.k AND t.v NOT IN UNNEST(@list)",
        "SELECT ARRAY_AGG(DISTINCT a IGNORE NULLS ORDER BY a DESC LIMIT 1), EXTRACT(WEEK(MONDAY) FROM d AT TIME ZONE 'UTC') FROM t GROUP BY ALL"
      })
  void readsGoogleSql(String sql) {
    assertSpansNest(sql, Dialect.BIGQUERY);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT TOP 5 a::decimal(9, 2), CONVERT(varchar(9), b), APPROXIMATE COUNT(DISTINCT c) INTO #t FROM s.t",
        "SELECT LISTAGG(a, ',') WITHIN GROUP (ORDER BY a) OVER (), TRIM(BOTH 'x' FROM b), SUBSTRING(c FROM 1 FOR 2) FROM t",
        "SELECT 1 FROM a JOIN b JOIN c ON b.k = c.k ON a.k = b.k WHERE d > SYSDATE - INTERVAL '1 day' MINUS SELECT 2",
        "CREATE TEMP TABLE t DISTKEY (a) AS SELECT a SIMILAR TO 'x', b::timestamp without time zone FROM u",
        "DELETE FROM t USING s WHERE t.k = s.k"
      })
  void readsRedshift(String sql) {
    assertSpansNest(sql, Dialect.REDSHIFT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT a b c FROM t",
        "SELECT (secret FROM t",
        "SELECT 'secret",
        "SELECT SUM(secret) OVER FROM t",
        "SELECT 1 FROM t WHERE",
        "FROM t |> SELECT a"
      })
  void refusesWhatItDoesNotUnderstandWithoutQuotingIt(String sql) {
    assertThatThrownBy(() -> Parser.statements(sql, Dialect.BIGQUERY))
        .isInstanceOf(SyntaxException.class)
        .hasMessageStartingWith("line 1")
        .hasMessageNotContaining("secret");
  }

  @Test
  void aCommaBindsMoreLooselyOnlyInRedshift() {
    String sql = "SELECT 1 FROM a, b JOIN c ON b.k = c.k";
    assertThat(Parser.statements(sql, Dialect.BIGQUERY).get(0).all(Syntax.JOIN))
        .extracting(Node::word)
        .containsExactly("INNER", "COMMA");
    assertThat(Parser.statements(sql, Dialect.REDSHIFT).get(0).all(Syntax.JOIN))
        .extracting(Node::word)
        .containsExactly("COMMA", "INNER");
  }

  @Test
  void datePartsAreNotColumns() {
    assertThat(
            Parser.statements("SELECT DATEADD(day, n, d) FROM t", Dialect.REDSHIFT)
                .get(0)
                .all(Syntax.COLUMN))
        .extracting(Node::text)
        .containsExactly("n", "d");
  }

  @Test
  void longChainsParseAndDeepNestingIsRefused() {
    assertThat(
            Parser.statements("SELECT a" + " + a".repeat(50_000), Dialect.BIGQUERY)
                .get(0)
                .all(Syntax.COLUMN))
        .hasSize(50_001);
    assertThatThrownBy(
            () -> Parser.statements("SELECT " + "CASE WHEN ".repeat(9_000), Dialect.BIGQUERY))
        .hasMessageContaining("200 levels");
  }

  private static void assertSpansNest(String sql, Dialect dialect) {
    List<Node> statements = Parser.statements(sql, dialect);
    assertThat(sql.substring(statements.get(statements.size() - 1).end())).matches(";?");
    statements.forEach(
        statement -> assertThat(statement.all()).allMatch(node -> node.parent().contains(node)));
    for (int end = 0; end < sql.length(); end++) {
      try {
        Parser.statements(sql.substring(0, end), dialect);
      } catch (SyntaxException refused) {
        assertThat(refused).hasMessageStartingWith("line 1");
      }
    }
  }

  @Test
  void readsTheQueriesThatAScriptPassesOn() {
    String script =
        "CALL jobs.load(ARRAY[], ARRAY(SELECT x FROM a)); ASSERT (SELECT COUNT(*) FROM b) > 0 AS 'none'; SELECT ARRAY[] FROM c";

    assertThat(Script.parse(script, Dialect.BIGQUERY).tables().stream().map(Source::table))
        .containsExactly("a", "b", "c");
  }

  @Test
  void aStoredProcedureOfRedshiftIsNamedAsTheCause() {
    assertThatThrownBy(
            () ->
                Script.parse(
                    "CREATE OR REPLACE PROCEDURE load() AS $$ BEGIN END; $$ LANGUAGE plpgsql",
                    Dialect.REDSHIFT))
        .hasMessageContaining("stored procedure; give the statements inside it");
  }

  @Test
  void readsTheStatementsInsideAScriptsBranchesAndLoops() {
    String script =
        """
      CREATE OR REPLACE PROCEDURE jobs.load(since DATE) OPTIONS (strict_mode = FALSE)
      BEGIN
        IF EXISTS (SELECT 1 FROM a) THEN INSERT b SELECT * FROM c;
        ELSEIF since IS NULL THEN DELETE d WHERE TRUE;
        ELSE SELECT * FROM e;
        END IF;
        days: FOR day IN (SELECT x FROM f) DO
          WHILE (SELECT COUNT(*) FROM g) > 0 DO SELECT * FROM h; END WHILE;
        END FOR days;
        REPEAT SELECT * FROM i; UNTIL (SELECT done FROM j) END REPEAT;
        CASE (SELECT mode FROM l) WHEN 1 THEN SELECT * FROM m; ELSE SELECT * FROM n; END CASE;
        CASE WHEN EXISTS (SELECT 1 FROM o) THEN SELECT * FROM p; END CASE;
      EXCEPTION WHEN ERROR THEN SELECT * FROM k;
      END""";
    Script parsed = Script.parse(script, Dialect.BIGQUERY);

    assertThat(parsed.tables().stream().map(Source::table))
        .containsExactly("a", "c", "d", "e", "f", "g", "h", "i", "j", "l", "m", "n", "o", "p", "k");
    assertThat(parsed.loops()).isTrue();
    assertThat(ReadingParts.forDryRun(parsed).stream().map(ReadingParts.Part::sql))
        .contains("SELECT EXISTS (SELECT 1 FROM a)", "SELECT x FROM f")
        .contains("SELECT (SELECT mode FROM l)", "SELECT EXISTS (SELECT 1 FROM o)");
  }
}
