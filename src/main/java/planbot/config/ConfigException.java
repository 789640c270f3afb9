package planbot.config;

/** The configuration or environment is wrong. The message says where, and what to write instead. */
public final class ConfigException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public ConfigException(String message) {
    super(message);
  }
}
