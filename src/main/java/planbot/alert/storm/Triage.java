package planbot.alert.storm;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import planbot.alert.AlertSettings;
import planbot.alert.Filters;
import planbot.alert.Sighting;
import planbot.alert.Watch;
import planbot.alert.storm.Ledger.Outcome;
import planbot.diagnosis.Text;
import planbot.plan.QueryRef;
import planbot.plan.Run;
import planbot.plan.bigquery.BigQueryRun;
import planbot.report.Answer;
import planbot.report.DiagnosisReport;
import planbot.report.MaskedReport;
import planbot.service.Case;
import planbot.service.Diagnoses;
import planbot.service.Diagnoses.Target;
import planbot.service.Refusal;
import planbot.slack.Services;
import planbot.slack.api.Place;
import planbot.slack.api.Poster;
import planbot.slack.api.SlackFault;
import planbot.slack.api.Work;
import planbot.slack.blocks.Button;
import planbot.slack.blocks.Message;
import planbot.store.Faults;
import planbot.store.Lane;
import planbot.store.Later;
import planbot.store.WorkQueue;
import planbot.warehouse.WarehouseException;

/**
 * Takes each stored report: finds the query, decides whether it matters, and enters it in the
 * ledger.
 */
public record Triage(
    Services services,
    AlertSettings settings,
    Ledger ledger,
    Storms storms,
    Announcer announcer,
    MeterRegistry meters)
    implements WorkQueue.Handler<Sighting> {
  private static final Logger LOG = LoggerFactory.getLogger(Triage.class);

  /** A query can be reported a moment before the warehouse lists it. */
  private static final int TRIES_IF_MISSING = 3;

  /** About a quarter of an hour of the queue's backoff. */
  private static final int TRIES_IF_DOWN = 20;

  @Override
  public void handle(Sighting sighting, int failures) {
    List<Watch> watches =
        sighting.connections().stream()
            .flatMap(name -> settings.watch(name).stream())
            .filter(watch -> sighting.thread() != null || watch.channel() != null)
            .toList();
    if (watches.isEmpty()) {
      LOG.warn("No alert for {}: its connection no longer has alerts", sighting.ref());
      count(Outcome.FILTERED);
      return;
    }
    QueryRef ref = sighting.query();
    if (sighting.thread() == null
        && watches.size() == 1
        && ledger.knows(watches.get(0).name(), ref, false)) {
      count(Outcome.DUPLICATE);
      return;
    }
    try {
      count(enter(sighting, locate(watches, ref), failures));
    } catch (Later | org.jdbi.v3.core.JdbiException | SlackFault e) {
      throw e;
    } catch (RuntimeException e) {
      if (failures + 1 < tries(e)) {
        throw e;
      }
      LOG.warn("Cannot diagnose {}: {}", sighting.ref(), Faults.describe(e));
      undiagnosed(
          watches.get(0),
          sighting,
          e instanceof WarehouseException
              ? requireNonNull(e.getMessage())
              : "Something went wrong inside planbot. Its log has more under this id.",
          failures);
      count(Outcome.UNDIAGNOSED);
    }
  }

  private static int tries(RuntimeException failure) {
    return failure instanceof WarehouseException e
        ? (e.isTransient()
            ? TRIES_IF_DOWN
            : e.kind() == WarehouseException.Kind.NOT_FOUND ? TRIES_IF_MISSING : 1)
        : 2;
  }

  /** A statement of a script is alerted on as its script. */
  private Target locate(List<Watch> watches, QueryRef ref) {
    Diagnoses.Lookup lookup =
        services
            .diagnoses()
            .find(
                watches.stream().map(watch -> new Target(watch.connection(), ref)).toList(),
                Lane.BACKGROUND);
    Target target = lookup.target();
    if (target == null) {
      throw new WarehouseException(
          WarehouseException.Kind.AMBIGUOUS,
          "That number may be "
              + lookup.choices().stream()
                  .map(choice -> choice.target().text())
                  .collect(Collectors.joining(" or "))
              + ". Have the sender say which.");
    }
    return run(target) instanceof BigQueryRun job
            && job.script() == null
            && job.parentJobId() != null
            && job.ref() != null
        ? new Target(
            target.connection(),
            new QueryRef.Job(job.ref().project(), job.ref().location(), job.parentJobId()))
        : target;
  }

  private Run run(Target target) {
    return services.diagnoses().get(target, Lane.BACKGROUND).diagnosis().run();
  }

  private Outcome enter(Sighting sighting, Target target, int failures) {
    Watch watch = settings.watch(target.connection().name()).orElseThrow();
    Case diagnosed = services.diagnoses().get(target, Lane.BACKGROUND);
    Run run = diagnosed.diagnosis().run();
    boolean wanted =
        switch (sighting.claim()) {
          case ASKED -> !Filters.isOwn(run);
          case FLAGGED -> watch.filters().admit(run);
          case SEEN -> watch.filters().admit(run) && watch.thresholds().crossedBy(run);
        };
    long now = services.clock().millis();
    Member member = Member.of(target, diagnosed, now);
    if (!wanted) {
      return Outcome.FILTERED;
    }
    Ledger.Entry entry =
        ledger.add(Arrival.of(watch, diagnosed.diagnosis(), member, sighting.thread(), now));
    announcer.hurry(entry);
    Place thread = sighting.thread();
    if (thread != null) {
      // No storm means silenced. The lead's own thread gets the whole diagnosis instead.
      storms
          .of(member)
          .filter(
              storm ->
                  !storm.leadRef().equals(member.ref())
                      || !thread.equals(new Place(storm.leadChannel(), storm.leadThread())))
          .ifPresent(
              storm ->
                  reply(
                      watch,
                      thread,
                      member,
                      brief(diagnosed.verdict(), watch.name() + " " + member.ref()),
                      failures));
    }
    return entry.outcome();
  }

  private static Message brief(Answer answer, String command) {
    return planbot.slack.blocks.Layout.of(
            new MaskedReport(DiagnosisReport.top(answer), answer.dialect()),
            List.of(new Button("Diagnose", command)))
        .top();
  }

  private void undiagnosed(Watch watch, Sighting sighting, String why, int failures) {
    Member member =
        Member.undiagnosed(watch.name(), sighting.query(), why, services.clock().millis());
    Place thread = sighting.thread();
    if (thread == null) {
      announcer.hurry(ledger.add(Arrival.trouble(watch, member)));
    } else {
      reply(
          watch,
          thread,
          member,
          Message.of(Text.of("I could not diagnose {}. {}", Text.name(member.ref()), why)),
          failures);
    }
  }

  private void reply(Watch watch, Place thread, Member member, Message message, int failures) {
    Work work =
        Work.of(
            "alert/reply/" + thread.channel() + "/" + thread.threadTs() + "/" + member.id(),
            failures);
    try {
      new Outlet(services).post(watch.connection(), work, thread, message, Poster.Urgency.BULK);
    } catch (Later later) {
      // Hundreds of replies may be waiting for a channel that takes one a second.
      throw new Later(
          later
              .delay()
              .plusMillis(java.util.concurrent.ThreadLocalRandom.current().nextLong(5_000)));
    } catch (Refusal | SlackFault e) {
      if (e instanceof SlackFault fault && fault.isTransient()) {
        throw e;
      }
      announcer.trace(
          work.id(), watch.name(), thread.channel(), member.ref(), requireNonNull(e.getMessage()));
    }
  }

  private void count(Outcome outcome) {
    meters
        .counter("planbot.alerts", "outcome", outcome.name().toLowerCase(Locale.ROOT))
        .increment();
  }
}
