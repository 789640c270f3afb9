package planbot.service;

import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Diagnosis;
import planbot.plan.Run;
import planbot.report.Answer;
import planbot.rewrite.Advisor;

/**
 * A diagnosed query. The costlier parts of its answer are worked out when first wanted, and kept.
 */
public final class Case {
  private final @Nullable Connection connection;
  private final Diagnosis diagnosis;
  private @Nullable Answer full;
  private volatile @Nullable Answer located;
  private volatile @Nullable Answer amended;

  /** A saved or pasted plan has no connection. */
  public Case(@Nullable Connection connection, Diagnosis diagnosis) {
    this.connection = connection;
    this.diagnosis = diagnosis;
  }

  public @Nullable Connection connection() {
    return connection;
  }

  public Diagnosis diagnosis() {
    return diagnosis;
  }

  public boolean isRunning() {
    return diagnosis.run().state() == Run.State.RUNNING;
  }

  /** Enough for the top message. It calls no warehouse. */
  public Answer verdict() {
    Answer answer = located;
    if (answer == null) {
      answer =
          Answer.of(
              diagnosis, Advisor.locate(diagnosis), connection == null ? null : connection.name());
      located = answer;
    }
    return answer;
  }

  /** The full answer, with its history if that has arrived. */
  public Answer latest() {
    Answer answer = amended;
    return answer == null ? full() : answer;
  }

  public void amend(Answer withHistory) {
    amended = withHistory;
  }

  /** With queries and rewrites, dry-run where the warehouse can. It may take seconds. */
  public synchronized Answer full() {
    if (full == null) {
      Answer advised =
          Answer.of(
              diagnosis, Advisor.advise(diagnosis), connection == null ? null : connection.name());
      full =
          connection == null ? advised : new Afterthoughts(connection.warehouse()).addTo(advised);
    }
    return full;
  }
}
