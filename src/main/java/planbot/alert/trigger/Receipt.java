package planbot.alert.trigger;

/**
 * The answer to a sender. It never quotes what was sent.
 *
 * @param accepted how many reports were stored
 */
record Receipt(int status, int accepted, String message) {
  /** A success, or the sender would deliver it again and again. */
  static Receipt nothing(String why) {
    return new Receipt(200, 0, why);
  }

  static Receipt refused(int status, String why) {
    return new Receipt(status, 0, why);
  }
}
