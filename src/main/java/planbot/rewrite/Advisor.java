package planbot.rewrite;

import java.util.List;
import java.util.Optional;
import planbot.diagnosis.Diagnosis;
import planbot.plan.Run;
import planbot.sql.Parameters;

/** Reads the user's SQL beside a diagnosis. */
public final class Advisor {
  private Advisor() {}

  /** One piece of advice for each finding, in order. */
  public static List<Advice> advise(Diagnosis diagnosis) {
    return locate(diagnosis);
  }

  /** The cheap part of {@link #advise}: only the line, the filled site and the remark. */
  public static List<Advice> locate(Diagnosis diagnosis) {
    return diagnosis.findings().stream()
        .map(finding -> new Advice(null, finding.site(), List.of(), List.of(), List.of()))
        .toList();
  }

  /** The statement that ran, with its parameters filled in. */
  public static Optional<String> exactStatement(Run run) {
    return Optional.ofNullable(run.statement())
        .map(sql -> Parameters.fill(sql.text(), run.engine().dialect(), sql.parameters()));
  }
}
