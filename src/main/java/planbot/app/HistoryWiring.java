package planbot.app;

import java.time.Clock;
import java.util.stream.Collectors;
import planbot.history.History;
import planbot.history.HistorySettings;
import planbot.service.Connection;
import planbot.slack.Desk;
import planbot.slack.Publisher;
import planbot.slack.Services;

/** Connects history's commands, buttons and daily reports to the rest of the service. */
record HistoryWiring(Services services, Publisher publisher, Desk desk) {
  /** Before the queue starts. The result is for storms, which name the holders of slots. */
  History wire(Configuration configuration) {
    return history(configuration, services.clock());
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
