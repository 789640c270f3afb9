package planbot.rewrite;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import planbot.sql.Lineage;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Syntax;

/**
 * What a value seems to be. There is no schema, so a wrong guess may cost speed or a failed cast,
 * but never rows.
 */
enum ValueType {
  TIME,
  NUMBER,
  UNKNOWN;

  private static final Pattern TIME_WORD =
      Pattern.compile(
          "(CURRENT_|TO_)?(DATE|DATETIME|TIMESTAMP|TIMESTAMPTZ)(_?ADD|_SUB|_TRUNC)?|GETDATE|SYSDATE|INTERVAL");
  private static final Pattern NUMBER_WORD =
      Pattern.compile(
          "(BIG|SMALL)?INT(EGER|\\d+)?|FLOAT\\d*|(BIG)?NUMERIC|DECIMAL|DOUBLE|NET.IPV4_TO_INT64|UNIX_\\w+|[*/]");
  private static final Pattern TIME_NAME = Pattern.compile(".*_at");
  private static final Pattern NUMBER_NAME =
      Pattern.compile("(.*_)?(num|int|sk|amount|price|score|age|weight|qty|quantity|epoch|ms)");

  /** These values are compared with one another, so a sign on any of them counts for all. */
  static ValueType guess(List<Node> values, Scope scope) {
    List<Node> definitions = new ArrayList<>(values);
    values.stream()
        .filter(value -> value.bare().is(Syntax.COLUMN))
        .forEach(
            value ->
                definitions.addAll(
                    Lineage.of(Lineage.columnsOf(value, scope)).expressions().stream()
                        .limit(1)
                        .toList()));
    for (Node value : definitions) {
      String word = value.bare().word();
      if (TIME_WORD.matcher(word).matches() || NUMBER_WORD.matcher(word).matches()) {
        return TIME_WORD.matcher(word).matches() ? TIME : NUMBER;
      }
    }
    Node point = values.get(0).bare();
    String name = point.is(Syntax.COLUMN) ? point.name() : "";
    return TIME_NAME.matcher(name).matches()
        ? TIME
        : NUMBER_NAME.matcher(name).matches() ? NUMBER : UNKNOWN;
  }
}
