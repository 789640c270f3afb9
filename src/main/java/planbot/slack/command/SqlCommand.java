package planbot.slack.command;

import planbot.report.DiagnosisReport;
import planbot.service.Access;
import planbot.slack.Command;
import planbot.slack.Reply;
import planbot.slack.Subjects;
import planbot.slack.blocks.Window;
import planbot.store.Lane;
import planbot.store.Postings.Posting;

/** The Full SQL button: the exact statement, queries and rewrites, for one person's eyes. */
public record SqlCommand(Subjects subjects) implements Command {
  @Override
  public String name() {
    return "sql";
  }

  @Override
  public boolean opensWindow(String arguments) {
    return true;
  }

  @Override
  public void run(Reply reply, String postingId) {
    Posting posting = subjects.posting(postingId);
    boolean ownPaste =
        posting.connection().equals(Subjects.PASTED)
            && reply.request().person().equals(posting.askedBy());
    reply.require(ownPaste ? Access.Level.MASKED : Access.Level.EXACT, subjects.allow(posting));
    reply.audit("full-sql", posting.connection(), posting.ref());
    reply.show(
        Window.showing(
            "Full SQL", DiagnosisReport.exactSql(subjects.load(posting, Lane.PEOPLE).full())));
  }
}
