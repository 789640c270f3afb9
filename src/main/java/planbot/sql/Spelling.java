package planbot.sql;

import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A column's name in the capitals that the statement gives it. Names are compared in lower case,
 * but BigQuery returns a column as it was spelled.
 */
public final class Spelling {
  private final Map<String, String> byName = new HashMap<>();

  private Spelling(Script script) {
    Stream.concat(
            script.all(Syntax.ALIAS).stream().filter(alias -> alias.parent().isItem()),
            script.all(Syntax.COLUMN).stream())
        .filter(node -> node.spelling().equalsIgnoreCase(node.name()))
        .forEach(node -> byName.putIfAbsent(node.name(), node.spelling()));
  }

  /** Quoted, if it has to be. */
  public static String of(String column, Script script) {
    String plain = Names.identifier(column, script.dialect());
    return script
        .memory(Spelling.class, () -> new Spelling(script))
        .byName
        .getOrDefault(plain, plain);
  }
}
