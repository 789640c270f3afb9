package planbot.sql.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import planbot.dbt.jinja.Tag;
import planbot.sql.Dialect;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Token;

/** New SQL is laid out as a reviewer and a linter want it, and means what it did. */
class NewSqlTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT first_long_column_name, second_long_column_name, third_long_column_name, fourth_name FROM t",
        "SELECT ABS(MOD(FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(a_long_name.first_id, a_long_name.second_id))), 32)) AS salt FROM t",
        "SELECT 1 FROM `my-project.d.t` WHERE a_rather_long_column_name BETWEEN -a_rather_long_lower_bound AND a_rather_long_upper_bound",
        "SELECT CASE WHEN a_rather_long_column_name = 'a, b AND c' THEN another_rather_long_column_name ELSE 0 END AS x FROM t"
      })
  void aLongLineIsBrokenBetweenItsTokens(String line) {
    String laidOut = laidOut("SELECT 1\n", line);

    assertThat(laidOut.lines()).hasSizeGreaterThan(1).allMatch(each -> each.length() <= 80);
    assertThat(words(laidOut)).isEqualTo(words(line));
  }

  @Test
  void addedLinesTakeTheFilesStyleAndTheRestStay() {
    String before = "with a as (\n    select x  ,y\n    from {{ ref('t') }}\n)\nselect * from a\n";
    String after =
        before.replace(
            "\n)\n", "\n  UNION ALL\n  SELECT\n x ,{{ f('a  ,b') }}\n  FROM u WHERE x=1\n)\n");

    assertThat(laidOut(before, after))
        .isEqualTo(
            before.replace(
                "\n)\n",
                "\n    union all\n    select\n        x, {{ f('a  ,b') }}\n    from u where x = 1\n)\n"));
  }

  @Test
  void callsThatOnlyWrapAnotherShareTheirLines() {
    String argument = "a_column_with_a_name_that_is_long_enough_to_fill_nearly_all_of_a_line";

    assertThat(laidOut("SELECT 1\n", "SELECT TO_HEX(MD5(TRIM(" + argument + "))) AS k"))
        .isEqualTo("SELECT TO_HEX(MD5(TRIM(\n    " + argument + "\n))) AS k");
  }

  @Test
  void aFewTermsThatAreOutOfPlaceMoveWithANewOneAndNoOtherLineDoes() {
    String head =
        "with a as (\n    select\n        x,\n       y,\n        z\n    from t\n    join u\n";
    String before = head + "      on t.x = u.x\n)\nselect * from a\n";

    assertThat(laidOut(before, before.replace("u.x\n", "u.x\n      and t.y = u.y\n")))
        .startsWith(head + "        on t.x = u.x\n            and t.y = u.y\n)");
  }

  @Test
  void onlyOurOwnFunctionsTakeTheFilesCase() {
    String before = "SELECT\n    SUM(a),\n    MAX(b),\n    myUdf(c)\nFROM t\n";

    assertThat(laidOut(before, before.replace("(c)\n", "(c),\n    any_value(myUdf(d))\n")))
        .contains("    ANY_VALUE(myUdf(d))\n");
  }

  @Test
  void aCallThatMovesIntoAnotherIsLaidOutAnew() {
    Script script = Script.parse("SELECT LEAST(a,\n             b) FROM t", Dialect.BIGQUERY);
    Node least = script.scopes().get(0).items().get(0).value();
    SqlWriter writer = new SqlWriter(script);

    writer.replace(least, "MAX({})", least);

    assertThat(writer.edits().apply()).isEqualTo("SELECT MAX(LEAST(a, b)) FROM t");
  }

  @Test
  void aLongNameKeepsItsLastWord() {
    SqlWriter writer = new SqlWriter(Script.parse("SELECT 1", Dialect.BIGQUERY));

    assertThat(writer.fresh("complete_monthly_ridership_with_adjustments_and_estimates_totals"))
        .isEqualTo("complete_monthly_ridership_with_totals");
  }

  @Test
  void aNewTermLeavesACommentOnItsOwnLine() {
    Script script =
        Script.parse("SELECT k\nFROM t\nWHERE v > 0 -- refunds\nGROUP BY k", Dialect.BIGQUERY);
    SqlWriter writer = new SqlWriter(script);
    writer.addFilter(script.scopes().get(0), Sql.notNull("k"));

    assertThat(writer.edits().apply())
        .isEqualTo("SELECT k\nFROM t\nWHERE v > 0 -- refunds\n  AND k IS NOT NULL\nGROUP BY k");
  }

  @Test
  void aNewJoinDoesNotTakeTheWhereOntoItsLine() {
    Script script = Script.parse("select k from t where v > 0", Dialect.BIGQUERY);
    Scope scope = script.scopes().get(0);
    SqlWriter writer = new SqlWriter(script);
    writer.addJoin(scope, scope.from(), Sql.of("LEFT JOIN u{}", Sql.on(List.of("u.k = t.k"))));

    assertThat(writer.edits().apply())
        .isEqualTo("select k from t\nleft join u\n  on u.k = t.k\nwhere v > 0");
  }

  @Test
  void aStepUnderACommentLeavesNoCommaOnALineAlone() {
    String sql =
        "WITH a AS (SELECT 1),\n\n-- About b\nb AS (SELECT 2),\n\nc AS (SELECT 3)\nSELECT * FROM c";
    Script script = Script.parse(sql, Dialect.BIGQUERY);
    SqlWriter writer = new SqlWriter(script);
    writer.removeFromList(
        List.of(script.scopes().get(0).sources().get(0).subquery().cte().parent().child(1)));

    assertThat(writer.edits().apply())
        .isEqualTo("WITH a AS (SELECT 1),\n\nc AS (SELECT 3)\nSELECT * FROM c");
  }

  @Test
  void aColumnTakesItsOwnCommentsWithItAndLeavesAHeading() {
    String sql = "SELECT\n  a,\n  -- Totals\n  b,\n  c,\n  -- About d\n  d -- and more\nFROM t";
    Script script = Script.parse(sql, Dialect.BIGQUERY);
    List<Node> items = script.scopes().get(0).items();
    SqlWriter writer = new SqlWriter(script);
    writer.removeFromList(List.of(items.get(1), items.get(3)));

    assertThat(writer.edits().apply()).contains("-- Totals").doesNotContain("About d", "and more");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"),\\nb AS (|),\\n\\nnew AS (", ")\\n, b AS (|)\\n\\n, new AS ("})
  void aNewStepHasABlankLineAndTheCommaOfTheOtherSteps(String between, String expected) {
    String sql =
        "WITH a AS (\n  SELECT x\n    , y\n    , z\n  FROM t\n"
            + between.replace("\\n", "\n")
            + "SELECT x FROM a)\nSELECT x FROM b";
    Script script = Script.parse(sql, Dialect.BIGQUERY);
    SqlWriter writer = new SqlWriter(script);
    Sql step = writer.addStep(script.scopes().get(1), "new", Sql.of("SELECT 1"), null);
    writer.replace(script.scopes().get(1).sources().get(0).node(), step);

    assertThat(writer.edits().apply()).contains(expected.replace("\\n", "\n"));
  }

  @Test
  void aTermFarAlongALongLineKeepsOneBlankBeforeIt() {
    String head = "SELECT " + "x".repeat(300) + " FROM ";
    Script script = Script.parse(head + "t", Dialect.BIGQUERY);
    SqlWriter writer = new SqlWriter(script);
    writer.replace(script.scopes().get(0).sources().get(0).node(), "u");

    assertThat(writer.edits().apply()).isEqualTo(head + "u");
  }

  private static String laidOut(String before, String after) {
    return NewLines.laidOut(before, after, Dialect.BIGQUERY, Tag::masked);
  }

  private static List<String> words(String sql) {
    return Lexer.tokens(sql, Dialect.BIGQUERY).stream().map(Token::text).toList();
  }
}
