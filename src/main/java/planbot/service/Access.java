package planbot.service;

/** The rules on who sees what. They are applied to every command and every click. */
public final class Access {
  private final Directory directory;

  public Access(Directory directory) {
    this.directory = directory;
  }

  /** How much of a diagnosis a person may see. */
  public enum Level {
    NONE,
    MASKED,
    EXACT
  }

  /** A channel in {@code allow} opens the masked view to its full members, and nothing more. */
  public Level level(Allow allow, String person, String channel) {
    if (allow.names(person)) {
      return Level.EXACT;
    }
    if (!directory.isFullMember(person)) {
      return Level.NONE;
    }
    if (allow.everyone()
        || allow.groups().stream().anyMatch(group -> directory.isInGroup(person, group))) {
      return Level.EXACT;
    }
    return allow.names(channel) ? Level.MASKED : Level.NONE;
  }

  public void require(Level needed, Allow allow, String person, String channel) {
    Level level = level(allow, person, channel);
    if (level == Level.NONE) {
      throw refusal(person);
    }
    if (needed == Level.EXACT && level != Level.EXACT) {
      throw Refusal.ofAccess(
          "The exact SQL can hold customer data, and this channel grants only the masked view. Ask a planbot admin to add you, or your user group, to the connection's allow list.");
    }
  }

  /** Why a person has no access. */
  public Refusal refusal(String person) {
    return Refusal.ofAccess(
        directory.isFullMember(person)
            ? "You may not use that connection here. Try in a channel that it allows, or ask a planbot admin to add you to its allow list."
            : "Guests and people from other organisations cannot use planbot unless a connection names them. Ask a planbot admin to add your user id to its allow list.");
  }

  /**
   * Refuses a channel that outsiders can read, unless it is named. One's own DM with the bot is
   * always fine.
   */
  public void requirePostable(Allow allow, String channel) {
    if (!allow.names(channel)
        && directory
            .channel(channel)
            .filter(seen -> seen.hasOutsiders() && !seen.isDirect())
            .isPresent()) {
      throw Refusal.ofAccess(
          "That channel has guests or people from another organisation, so planbot will not post there. Use an internal channel or a DM with planbot, or ask an admin to add the channel to the connection's allow list.");
    }
  }

  public Directory directory() {
    return directory;
  }
}
