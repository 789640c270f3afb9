package planbot.diagnosis;

import java.util.ArrayList;
import java.util.List;

/** A checklist line with its outcome. */
public record Check(Rule.About rule, Outcome outcome) {
  public static <P> List<Check> all(List<? extends Rule<P>> rules, P plan) {
    List<Check> checks = new ArrayList<>();
    for (Rule<P> rule : rules) {
      checks.add(new Check(rule.about(), rule.check(plan)));
    }
    return checks;
  }
}
