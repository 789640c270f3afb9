package planbot.service;

/** A request that cannot be met as it stands. The message tells the person why, and what to do. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean forAccess;

  public Refusal(String message) {
    this(message, false);
  }

  private Refusal(String message, boolean forAccess) {
    super(message, null, false, false);
    this.forAccess = forAccess;
  }

  /** A refusal that goes to the audit log, so its message must not quote what the person typed. */
  public static Refusal ofAccess(String message) {
    return new Refusal(message, true);
  }

  public boolean isForAccess() {
    return forAccess;
  }
}
