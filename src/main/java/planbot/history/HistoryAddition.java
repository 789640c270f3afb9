package planbot.history;

import java.util.List;
import java.util.Optional;
import planbot.plan.Run;
import planbot.report.Answer;
import planbot.service.Connection;
import planbot.slack.Addition;
import planbot.slack.Services;
import planbot.slack.blocks.Button;
import planbot.store.Postings.Posting;

/** What history adds to every posted diagnosis. */
public record HistoryAddition(Services services, History history) implements Addition {
  @Override
  public List<Button> buttons(String postingId, Answer answer) {
    Run run = answer.diagnosis().run();
    boolean offered =
        Story.canTell(run)
            && run.state() != Run.State.RUNNING
            && Optional.ofNullable(answer.connection())
                .flatMap(services.diagnoses()::connection)
                .filter(connection -> history.settings(connection).enabled())
                .isPresent();
    return offered
        ? List.of(
            new Button("Watch", Watches.NAME + " " + postingId),
            new Button("Compare with last good run", LastGoodCommand.NAME + " " + postingId, true))
        : List.of();
  }

  @Override
  public Answer amend(Posting posting, Connection connection, Answer answer) {
    return history.addTo(answer, connection);
  }
}
