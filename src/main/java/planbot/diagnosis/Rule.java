package planbot.diagnosis;

/** One line of a checklist, over an engine's view {@code P} of a run. */
public interface Rule<P> {
  About about();

  Outcome check(P plan);

  /**
   * What the checklist and the generated reference say of a rule.
   *
   * @param check its cause, whose id names the check in JSON
   * @param label its name in the checklist: "Exploding join"
   * @param signal when it fires, floors included, in Markdown
   */
  record About(Cause check, String label, String signal) {}
}
