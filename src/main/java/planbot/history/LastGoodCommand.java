package planbot.history;

import planbot.plan.past.PastRun;
import planbot.report.past.PastWords;
import planbot.service.Access;
import planbot.service.Diagnoses.Target;
import planbot.service.Refusal;
import planbot.slack.Command;
import planbot.slack.Reply;
import planbot.slack.Services;
import planbot.slack.Subjects;
import planbot.store.Lane;
import planbot.store.Postings.Posting;

/** The button that compares a diagnosed run with the last good one. */
public record LastGoodCommand(Services services, History history) implements Command {
  static final String NAME = "compare-last-good";

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void run(Reply reply, String postingId) {
    Subjects subjects = new Subjects(services);
    Posting posting = subjects.posting(postingId);
    reply.require(Access.Level.MASKED, subjects.allow(posting));
    reply.audit(NAME, posting.connection(), posting.ref());
    Target target = subjects.target(posting);
    PastRun good =
        reply
            .withProgress(
                "looking for earlier runs",
                () ->
                    history.story(
                        target.connection(),
                        subjects.load(posting, Lane.PEOPLE).diagnosis(),
                        Lane.PEOPLE))
            .precedent()
            .lastGood();
    if (good == null) {
      throw new Refusal(
          "I found no successful run in the "
              + PastWords.length(history.settings(target.connection()).window())
              + " before this one. If you know of one, use /plan compare BEFORE AFTER.");
    }
    new CompareCommand(services, false)
        .answer(reply, new Target(target.connection(), good.ref()), target);
  }
}
