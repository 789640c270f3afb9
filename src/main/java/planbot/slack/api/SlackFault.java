package planbot.slack.api;

import java.util.Set;
import java.util.regex.Pattern;

/** A call to Slack failed. */
public final class SlackFault extends RuntimeException {
  private static final long serialVersionUID = 1;

  static final String UNREACHABLE = "unreachable";
  private static final Set<String> PASSING =
      Set.of(
          UNREACHABLE, "internal_error", "fatal_error", "service_unavailable", "request_timeout");
  private static final Pattern SHUT_OUT =
      Pattern.compile(
          "not_in_channel|channel_not_found|is_archived|restricted_action\\w*|access_denied|no_permission|method_not_supported_for_channel_type|cannot_reply_to_message|team_access_not_granted");

  private final String code;

  SlackFault(String method, String code) {
    super(method + " failed with " + code);
    this.code = code;
  }

  /** Slack's name for the error. */
  public String code() {
    return code;
  }

  /** Whether the same call may work later. */
  public boolean isTransient() {
    return PASSING.contains(code);
  }

  /** Whether the bot may not post in that place. */
  public boolean isShutOut() {
    return SHUT_OUT.matcher(code).matches();
  }
}
