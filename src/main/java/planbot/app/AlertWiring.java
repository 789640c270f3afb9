package planbot.app;

import io.micrometer.core.instrument.MeterRegistry;
import planbot.alert.AlertSettings;
import planbot.alert.Intake;
import planbot.alert.storm.AlertAddition;
import planbot.alert.storm.AlertsCommand;
import planbot.alert.storm.Announcer;
import planbot.alert.storm.Ledger;
import planbot.alert.storm.Lookout;
import planbot.alert.storm.PastHolders;
import planbot.alert.storm.RunningJobs;
import planbot.alert.storm.SilenceCommand;
import planbot.alert.storm.Silences;
import planbot.alert.storm.Storms;
import planbot.alert.storm.Triage;
import planbot.alert.storm.UnmuteCommand;
import planbot.alert.trigger.Endpoint;
import planbot.alert.trigger.Incidents;
import planbot.alert.trigger.OtherBots;
import planbot.alert.trigger.Payloads;
import planbot.alert.trigger.Poller;
import planbot.history.History;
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
  /** Before the queue and the server start, and after any other addition to a diagnosis. */
  void wire(Configuration configuration, History history) {
    AlertSettings settings =
        AlertSettings.read(
            configuration.root(), configuration.connections(), configuration::sectionOf);
    Intake intake = new Intake(services.queue(), settings.endpoints().queueLimit(), meters);
    Payloads payloads = new Payloads(settings, intake, new Incidents(services, settings, intake));
    Endpoint.all(settings.endpoints(), payloads, services.clock(), meters).forEach(http::add);
    if (settings.watches().isEmpty()) {
      return;
    }

    Ledger ledger = new Ledger(services.database(), services.clock());
    Storms storms = new Storms(services.database());
    Lookout lookout =
        new Lookout(
            services, ledger, storms, new PastHolders(new RunningJobs(services.clock()), history));
    Announcer announcer = new Announcer(services, settings, publisher, storms, lookout, meters);
    services
        .queue()
        .handle(
            Intake.SIGHTINGS, new Triage(services, settings, ledger, storms, announcer, meters));
    publisher.add(new AlertAddition(storms));

    settings.watches().forEach(watch -> new Poller(services, watch, intake, ledger).schedule());
    if (!settings.watchedChannels().isEmpty()) {
      new OtherBots(settings, intake, services.self()).listen(inbox.app());
    }

    Silences silences = new Silences(services.database(), services.clock());
    desk.add(new AlertsCommand(services, settings, storms, silences));
    desk.add(new SilenceCommand("snooze", services, settings, storms, silences));
    desk.add(new SilenceCommand("mute", services, settings, storms, silences));
    desk.add(new UnmuteCommand(services, settings, silences));
  }
}
