package planbot.slack.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;

/**
 * One attempt at a stored task.
 *
 * @param resumed whether an earlier attempt failed or died, perhaps between posting and recording
 */
public record Work(String id, boolean resumed) {
  public static Work of(String id, int failures) {
    return new Work(id, failures > 0);
  }

  /** A short, stable id for what this work makes, fit for a button. */
  public String shortId() {
    return UUID.nameUUIDFromBytes(id.getBytes(UTF_8)).toString().replace("-", "").substring(0, 20);
  }

  public Work step(String name) {
    return new Work(id + "/" + name, resumed);
  }
}
