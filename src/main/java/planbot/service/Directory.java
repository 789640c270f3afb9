package planbot.service;

import java.util.Collection;
import java.util.Optional;
import java.util.Set;

/**
 * What the chat service knows of people and channels. A look-up that fails throws, so access fails
 * closed.
 */
public interface Directory {
  /** False for guests, people from other organisations and deactivated accounts. */
  boolean isFullMember(String person);

  boolean isInGroup(String person, String group);

  /**
   * Empty when the bot cannot see it: a private channel that it is not in, or other people's DM.
   */
  Optional<Channel> channel(String id);

  /** Starts the look-ups that a check will need, so that they run side by side. */
  void prefetch(String person, String channel, Collection<String> groups);

  /**
   * A conversation that the bot can see.
   *
   * @param hasOutsiders whether it is shared with another organisation or has a guest in it
   */
  record Channel(
      boolean isPrivate,
      boolean isDirect,
      boolean hasBot,
      boolean hasOutsiders,
      Set<String> members) {}
}
