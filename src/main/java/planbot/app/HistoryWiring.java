package planbot.app;

import java.time.Clock;
import java.util.stream.Collectors;
import planbot.history.CompareCommand;
import planbot.history.DailyReports;
import planbot.history.History;
import planbot.history.HistoryAddition;
import planbot.history.HistorySettings;
import planbot.history.LastGoodCommand;
import planbot.history.RegressionsCommand;
import planbot.history.TopCommand;
import planbot.history.Watches;
import planbot.service.Connection;
import planbot.slack.Desk;
import planbot.slack.Publisher;
import planbot.slack.Services;

/** Connects history's commands, buttons and daily reports to the rest of the service. */
record HistoryWiring(Services services, Publisher publisher, Desk desk) {
  /** Before the queue starts. The result is for storms, which name the holders of slots. */
  History wire(Configuration configuration) {
    History history = history(configuration, services.clock());
    publisher.add(new HistoryAddition(services, history));
    desk.add(new TopCommand(services, history));
    desk.add(new CompareCommand(services, false));
    desk.add(new CompareCommand(services, true));
    desk.add(new LastGoodCommand(services, history));
    desk.add(new RegressionsCommand(services, history, publisher));
    desk.add(new Watches(services, history));
    new DailyReports(services, history, publisher).schedule();
    return history;
  }

  static History history(Configuration configuration, Clock clock) {
    return new History(
        configuration.connections().stream()
            .collect(
                Collectors.toMap(
                    Connection::name,
                    connection -> HistorySettings.read(configuration.sectionOf(connection)))),
        clock);
  }
}
