package planbot.slack.command;

import planbot.service.Access;
import planbot.slack.Command;
import planbot.slack.Publisher;
import planbot.slack.Reply;
import planbot.slack.Services;
import planbot.slack.Subjects;
import planbot.store.Lane;
import planbot.store.Postings.Posting;

/** The Refresh button on a running query. */
public record RefreshCommand(Services services, Subjects subjects, Publisher publisher)
    implements Command {
  @Override
  public String name() {
    return "refresh";
  }

  @Override
  public void run(Reply reply, String postingId) {
    Posting posting = subjects.posting(postingId);
    reply.require(Access.Level.MASKED, subjects.allow(posting));
    reply.audit("refresh", posting.connection(), posting.ref());
    services
        .steps()
        .runOnce(
            reply.work().step("forget").id(),
            () -> services.diagnoses().forget(subjects.target(posting)));
    reply.withProgress("waiting for the warehouse", () -> subjects.load(posting, Lane.PEOPLE));
    publisher.refresh(posting, reply.work().resumed(), Lane.PEOPLE);
  }
}
