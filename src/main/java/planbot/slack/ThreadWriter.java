package planbot.slack;

import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import planbot.diagnosis.Diagnosis;
import planbot.report.Answer;
import planbot.report.DiagnosisReport;
import planbot.report.MaskedReport;
import planbot.report.chart.Charts;
import planbot.service.Case;
import planbot.service.Cores;
import planbot.slack.api.Place;
import planbot.slack.api.Poster;
import planbot.slack.api.Poster.Urgency;
import planbot.slack.api.SlackFault;
import planbot.slack.api.Work;
import planbot.slack.blocks.Layout;
import planbot.slack.blocks.Message;
import planbot.store.Faults;
import planbot.store.Later;
import planbot.store.Postings.Posting;

/** Fills a diagnosis's thread: checklist and findings, the picture, then queries and rewrites. */
record ThreadWriter(Poster poster) {
  private static final Logger LOG = LoggerFactory.getLogger(ThreadWriter.class);

  void write(Posting posting, Case diagnosed, boolean resumed, Urgency urgency) {
    Work work = new Work(posting.id() + (diagnosed.isRunning() ? "/running" : "/final"), resumed);
    Place thread = new Place(posting.channel(), posting.threadTs());
    Answer early = diagnosed.located();
    poster.postAll(
        work.step("checklist"),
        thread,
        Layout.of(new MaskedReport(DiagnosisReport.findings(early), early.dialect()), List.of())
            .thread(),
        urgency);
    RuntimeException pictureWaits = null;
    try {
      picture(work.step("picture"), thread, diagnosed.diagnosis(), urgency);
    } catch (Later | SlackFault e) {
      // Uploads have their own limit, and the queries should not wait behind it.
      pictureWaits = e;
    }
    Answer full = diagnosed.full();
    poster.postAll(
        work.step("advice"),
        thread,
        Layout.of(new MaskedReport(DiagnosisReport.advice(full), full.dialect()), List.of())
            .thread(),
        urgency);
    if (pictureWaits != null) {
      throw pictureWaits;
    }
  }

  private void picture(Work work, Place thread, Diagnosis diagnosis, Urgency urgency) {
    try {
      if (Charts.canDraw(diagnosis)) {
        poster.upload(
            work,
            thread,
            "plan.png",
            "The plan, with the culprit marked",
            () -> Cores.spare(() -> Charts.png(diagnosis)),
            urgency);
      }
    } catch (SlackFault fault) {
      if (fault.isTransient()) {
        throw fault;
      }
      noPicture(work, thread, "Slack refused it: " + fault.code());
    } catch (LinkageError | InternalError e) {
      LOG.warn("Cannot draw: {}", Faults.describe(e));
      noPicture(work, thread, "this host lacks the font libraries");
    }
  }

  private void noPicture(Work work, Place thread, String why) {
    poster.post(
        work,
        thread,
        Message.of(
            "There is no picture (" + why + "). An admin can run planbot doctor to mend that."),
        Urgency.FOLLOW_UP);
  }
}
