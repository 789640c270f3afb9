package planbot.slack.blocks;

/**
 * A button that sends a command, as if it were typed after {@code /plan}. So access is checked on
 * each click, and a button holds nothing that its viewer could not type.
 *
 * @param secondary whether it belongs in the overflow menu, where a command must be under 150
 *     characters
 */
public record Button(String label, String command, boolean secondary) {
  public Button(String label, String command) {
    this(label, command, false);
  }
}
