package planbot.history;

import java.util.List;
import planbot.diagnosis.Text;
import planbot.report.past.RegressionReport;
import planbot.service.Access;
import planbot.slack.Command;
import planbot.slack.Publisher;
import planbot.slack.Reply;
import planbot.slack.Services;
import planbot.slack.api.Place;
import planbot.store.Lane;

/** Lists the queries that got worse. */
public record RegressionsCommand(Services services, History history, Publisher publisher)
    implements Command {
  @Override
  public String name() {
    return "regressions";
  }

  @Override
  public List<Text> help() {
    return List.of(
        Text.of(
            "{} lists the queries that got worse, by time lost.",
            Text.name("/plan regressions [connection]")));
  }

  @Override
  public void run(Reply reply, String arguments) {
    reply.require(Access.Level.MASKED, services.anyConnection());
    reply
        .oneOf(
            Words.connections(arguments, services.diagnoses().connections()),
            connection -> "regressions " + connection.name())
        .ifPresent(
            connection -> {
              reply.audit("regressions", connection.name(), "");
              RegressionReport report =
                  reply.withProgress(
                      "reading the daily figures",
                      () ->
                          history.regressions(
                              connection, new DailyFigures(services.database()), Lane.PEOPLE));
              Place thread = reply.publish(connection, report.report(), List.of());
              new RegressionThread(services, publisher, Lane.PEOPLE)
                  .fill(reply.work(), connection, report, thread, reply.request().person());
            });
  }
}
