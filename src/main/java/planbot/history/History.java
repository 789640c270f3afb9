package planbot.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Clock;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Diagnosis;
import planbot.diagnosis.Text;
import planbot.diagnosis.change.FixCheck;
import planbot.diagnosis.trend.Regression;
import planbot.diagnosis.trend.Regressions;
import planbot.plan.Run;
import planbot.plan.past.Filter;
import planbot.plan.past.HeavyShape;
import planbot.plan.past.PastRun;
import planbot.plan.past.SlotHolders;
import planbot.plan.past.Span;
import planbot.report.Answer;
import planbot.report.past.PastWords;
import planbot.report.past.RegressionReport;
import planbot.report.past.SkewReport;
import planbot.report.past.TopReport;
import planbot.service.Connection;
import planbot.service.Diagnosers;
import planbot.service.Refusal;
import planbot.store.Lane;
import planbot.warehouse.Past;
import planbot.warehouse.WarehouseException;

/**
 * Questions about the past, for Slack and the command line alike. Each answer is cached. A method
 * that is not ready throws {@link Later}, and its work goes on; one that the settings forbid throws
 * {@link Refusal}.
 */
public final class History {
  private static final int MOST_LISTED = 20;

  private final Map<String, HistorySettings> settings;
  private final Clock clock;
  private final Inquiries inquiries;

  /** {@code settings} are by connection name. One that has none gets the defaults. */
  public History(Map<String, HistorySettings> settings, Clock clock) {
    this.settings = Map.copyOf(settings);
    this.clock = clock;
    this.inquiries = new Inquiries(clock);
  }

  public HistorySettings settings(Connection connection) {
    return settings.getOrDefault(connection.name(), HistorySettings.DEFAULT);
  }

  /** Adds a query's history to its answer, or the reason that there is none. */
  public Answer addTo(Answer answer, Connection connection) {
    if (!settings(connection).inDiagnoses() || !Story.canTell(answer.diagnosis().run())) {
      return answer;
    }
    List<Text> lines = new ArrayList<>();
    Long usual = null;
    try {
      Story story = story(connection, answer.diagnosis(), Lane.BACKGROUND);
      usual = story.precedent().usualMs();
      lines.addAll(story.lines());
      Wait.of(answer.diagnosis())
          .map(wait -> holders(connection, wait, answer.diagnosis().run()))
          .ifPresent(lines::add);
    } catch (WarehouseException e) {
      lines.add(Text.of("No history: {}", requireNonNull(e.getMessage())));
    }
    return answer.withHistory(
        usual, Stream.concat(answer.history().stream(), lines.stream()).toList());
  }

  public Story story(Connection connection, Diagnosis diagnosis, Lane lane) {
    Run run = diagnosis.run();
    if (!Story.canTell(run)) {
      throw new Refusal(
          "That run has no history to look up. It must be a query, and on Redshift one that SYS_QUERY_HISTORY has.");
    }
    return ask(
        connection,
        lane,
        Story.class,
        List.of(requireNonNull(run.ref()), run.state()),
        past -> Story.of(connection, diagnosis, past, settings(connection).window()));
  }

  /**
   * Who held a pool's slots. The span is widened to whole minutes, so that a storm's jobs share one
   * query.
   *
   * @param pool as {@link Past#holders} takes it
   */
  public SlotHolders slotHolders(
      Connection connection, @Nullable String pool, Instant from, Instant to) {
    Span span =
        new Span(
            from.truncatedTo(ChronoUnit.MINUTES),
            to.plusMillis(59_999).truncatedTo(ChronoUnit.MINUTES));
    return ask(
        connection,
        Lane.BACKGROUND,
        SlotHolders.class,
        List.of(requireNonNullElse(pool, ""), span),
        past ->
            past.holders(
                pool, new Span(span.from(), Collections.min(List.of(span.to(), clock.instant())))));
  }

  public TopReport top(Connection connection, TopRequest request) {
    return ask(
        connection,
        Lane.PEOPLE,
        TopReport.class,
        List.of(request.window(), request.filter()),
        past -> {
          Instant now = clock.instant();
          return new TopReport(
              connection.name(),
              connection.warehouse().engine(),
              request.window(),
              now,
              request.filter(),
              past.top(new Span(now.minus(request.window()), now), request.filter(), MOST_LISTED));
        });
  }

  /** Brings the stored daily figures up to date, and looks through them. */
  public RegressionReport regressions(Connection connection, DailyFigures figures, Lane lane) {
    LocalDate today = Span.day(clock.instant());
    return ask(
        connection,
        lane,
        RegressionReport.class,
        List.of(today),
        past -> {
          figures.update(connection.name(), past, clock.instant(), settings(connection).cache());
          Regressions regressions = new Regressions(today, MOST_LISTED);
          figures.eachShape(
              connection.name(), today.minusDays(Regressions.DAYS - 1), regressions::add);
          Regressions.Found found = regressions.found();
          // Names and SQL are not stored, so they are looked up for the few that are listed.
          List<HeavyShape> samples =
              found.worst().stream()
                  .map(Regression::lastDay)
                  .min(Comparator.naturalOrder())
                  .map(
                      since ->
                          past.top(
                              new Span(Span.start(since), clock.instant()),
                              Filter.ofShapes(
                                  found.worst().stream().map(Regression::shape).toList()),
                              MOST_LISTED))
                  .orElse(List.of());
          return new RegressionReport(
              connection.name(),
              connection.warehouse().engine(),
              today,
              found,
              samples.stream().collect(Collectors.toMap(HeavyShape::shape, shape -> shape)));
        });
  }

  /** Stores the daily figures without looking through them. */
  void remember(Connection connection, DailyFigures figures) {
    ask(
        connection,
        Lane.BACKGROUND,
        DailyFigures.class,
        List.of(Span.day(clock.instant())),
        past -> {
          figures.update(connection.name(), past, clock.instant(), settings(connection).cache());
          return figures;
        });
  }

  SkewReport newSkew(Connection connection, LocalDate day) {
    return ask(
        connection,
        Lane.BACKGROUND,
        SkewReport.class,
        List.of(day),
        past -> SkewSurvey.of(connection, past, day));
  }

  /** The runs since a watch began, judged against the watched one. Empty when there are none. */
  Optional<FixCheck> fixCheck(
      Connection connection, Diagnosis watched, Instant since, boolean sameShapeOnly) {
    Past past = past(connection);
    record Checked(Optional<FixCheck> check) {}
    return inquiries
        .ask(
            connection.name(),
            Lane.BACKGROUND,
            Checked.class,
            List.of(requireNonNull(watched.run().ref()), since),
            Inquiries.BRIEFLY,
            () -> {
              List<PastRun> streak =
                  FixCheck.streak(
                      watched.run(),
                      past.relatives(watched.run(), new Span(since, clock.instant())).stream()
                          .filter(run -> run.same() || !sameShapeOnly)
                          .toList());
              return new Checked(
                  Optional.of(streak)
                      .filter(runs -> !runs.isEmpty())
                      .map(
                          runs ->
                              FixCheck.of(
                                  watched,
                                  runs,
                                  Diagnosers.diagnose(
                                      connection.warehouse().fetch(PastRun.median(runs).ref())))));
            })
        .check();
  }

  private Text holders(Connection connection, Wait wait, Run victim) {
    try {
      return PastWords.holders(
          slotHolders(connection, wait.pool(), wait.span().from(), wait.span().to())
              .besides(victim.ref()));
    } catch (WarehouseException e) {
      return Text.of("Who held the slots is unknown: {}", requireNonNull(e.getMessage()));
    }
  }

  private <T> T ask(
      Connection connection, Lane lane, Class<T> type, List<?> question, Function<Past, T> work) {
    Past past = past(connection);
    return inquiries.ask(
        connection.name(),
        lane,
        type,
        question,
        settings(connection).cache(),
        () -> work.apply(past));
  }

  private Past past(Connection connection) {
    HistorySettings own = settings(connection);
    if (!own.enabled()) {
      throw new Refusal(
          "History is turned off for "
              + connection.name()
              + ". A planbot admin can set history.enabled to true.");
    }
    return connection.warehouse().past(new Past.Limits(own.maxBytes(), own.timeout()));
  }
}
