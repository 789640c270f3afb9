package planbot.app;

import io.micrometer.core.instrument.MeterRegistry;
import planbot.slack.Desk;
import planbot.slack.Inbox;
import planbot.slack.Publisher;
import planbot.slack.Services;

/** Connects the triggers, the alert pipeline and its commands to the rest of the service. */
record AlertWiring(
    Services services,
    Publisher publisher,
    Desk desk,
    Inbox inbox,
    HttpServer http,
    MeterRegistry meters) {
  /** Before the queue and the server start. */
  void wire(Configuration configuration) {}
}
