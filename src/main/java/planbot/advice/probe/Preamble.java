package planbot.advice.probe;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import planbot.diagnosis.Decline;
import planbot.sql.Node;
import planbot.sql.Script;

/** Puts before a query what it borrows from the user's script, so that it runs as it stands. */
public final class Preamble {
  private static final Pattern OWN_CTES = Pattern.compile("(?i)WITH\\s(?!\\s*RECURSIVE\\b)");

  private Preamble() {}

  /** The query, after the CTEs that {@code borrowed} reads and the definitions that it names. */
  public static String before(String query, List<Node> borrowed, Script script) {
    String whole = withCtes(query, borrowed, script);
    List<Node> needed = script.definitionsFor(whole);
    Decline.unless(
        needed.stream().noneMatch(definition -> definition.word().equals("DECLARE"))
            || !script.has("SET", "FOR"),
        "it needs a variable that the script sets as it runs");
    return needed.stream()
            .map(definition -> definition.text() + ";\n")
            .collect(Collectors.joining())
        + whole;
  }

  /** For a query that stays in the script, beside its variables. */
  public static String withCtes(String query, List<Node> borrowed, Script script) {
    List<Node> ctes = script.ctesFor(borrowed);
    Decline.unless(
        ctes.stream().map(Node::name).distinct().count() == ctes.size(),
        "two CTEs that it needs have the same name");
    boolean recursive = ctes.stream().anyMatch(cte -> cte.parent().word().equals("RECURSIVE"));
    if (ctes.isEmpty()) {
      return query;
    }
    String rest =
        OWN_CTES.matcher(query).lookingAt()
            ? ",\n" + query.substring("WITH ".length())
            : "\n" + query;
    String with = recursive ? "WITH RECURSIVE " : "WITH ";
    boolean isLower = ctes.get(0).parent().text().startsWith("w");
    return ctes.stream()
        .map(Preamble::dedented)
        .collect(Collectors.joining(",\n", isLower ? with.toLowerCase(Locale.ROOT) : with, rest));
  }

  /** A phone shows few columns. Text with a string that spans lines is left exactly as it is. */
  private static String dedented(Node cte) {
    String text = cte.text();
    String lastLine = text.substring(text.lastIndexOf('\n') + 1);
    boolean spansLines =
        cte.all().stream().anyMatch(node -> node.isLiteral() && node.text().contains("\n"));
    return spansLines || !lastLine.strip().equals(")")
        ? text
        : text.replace("\n" + lastLine.substring(0, lastLine.length() - 1), "\n");
  }
}
