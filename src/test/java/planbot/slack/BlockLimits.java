package planbot.slack;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Slack's documented limits on blocks, and the rule that nothing of ours is left for Slack to
 * parse.
 */
public final class BlockLimits {
  private BlockLimits() {}

  /** What Slack would object to; empty when nothing. */
  public static List<String> violations(JsonNode blocks, boolean inView) {
    List<String> found = new ArrayList<>();
    if (blocks.size() > (inView ? 100 : 50)
        || blocks.toString().length() > (inView ? 100_000 : 11_000)) {
      found.add(
          "too many or too large: "
              + blocks.size()
              + " blocks, "
              + blocks.toString().length()
              + " characters");
    }
    blocks.forEach(block -> check(block, found));
    return found;
  }

  private static void check(JsonNode node, List<String> found) {
    int text =
        node.path("text").isTextual()
            ? node.path("text").asText().length()
            : node.at("/text/text").asText().length();
    boolean broken =
        switch (node.path("type").asText()) {
          case "mrkdwn", "broadcast", "usergroup" -> true;
          case "plain_text" -> text == 0 || text > 3_000;
          case "text" -> text == 0;
          case "button" -> text > 75 || node.path("value").asText().length() > 2_000;
          case "overflow" ->
              node.path("options").size() > 5
                  || node.findValuesAsText("value").stream()
                      .anyMatch(value -> value.length() > 150);
          case "actions" ->
              node.path("elements").size() > 25
                  || Set.copyOf(node.findValuesAsText("action_id")).size()
                      < node.path("elements").size();
          case "plain_text_input" -> node.path("max_length").asInt() > 3_000;
          case "rich_text", "rich_text_section", "rich_text_list", "context" ->
              node.path("elements").isEmpty();
          default -> false;
        };
    if (broken) {
      found.add("bad " + node.path("type").asText() + " element");
    }
    node.forEach(child -> check(child, found));
  }
}
