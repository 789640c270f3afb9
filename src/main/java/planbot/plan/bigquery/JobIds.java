package planbot.plan.bigquery;

import static java.util.Objects.requireNonNullElse;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import planbot.plan.QueryRef;

/** Finds BigQuery job ids in what people type and what machines log. */
public final class JobIds {
  private static final String ID = "(?<id>[\\w-]{1,1024})(?![\\w-])";
  private static final String PROJECT =
      "(?<project>(?:[a-z0-9-]{1,63}(?:\\.[a-z0-9-]{1,63}){1,5}:)?[a-z0-9][a-z0-9-]{0,62})";
  private static final String LOCATION =
      "(?<location>(?i:us|eu|[a-z]{2,20}(?:-[a-z]{2,20}){1,3}-?\\d{1,2}))";
  private static final String EDGE = "(?<![\\w.@/-])";

  /** The usual form goes first, because a project such as data-prod-01 looks like a region. */
  private static final List<Pattern> WHOLE =
      List.of(
          Pattern.compile("(?:" + PROJECT + ":)?(?:" + LOCATION + "\\.)?" + ID),
          Pattern.compile("(?:" + PROJECT + ":)?" + LOCATION + ":" + ID));

  private static final Pattern QUALIFIED =
      Pattern.compile(EDGE + PROJECT + ":" + LOCATION + "\\." + ID);
  private static final Pattern RESOURCE =
      Pattern.compile(
          "projects/"
              + PROJECT
              + "/(?:locations/"
              + LOCATION
              + "/)?(?:jobs|queries)/"
              + ID
              + "(?<rest>\\?\\S{0,2000})?");
  private static final Pattern CONSOLE = Pattern.compile("/bigquery\\?(?<rest>[^\\s|>\"]{1,4000})");
  private static final Pattern CONSOLE_JOB = Pattern.compile("(?:bq:)?" + LOCATION + ":" + ID);
  private static final Pattern CONSOLE_TAB =
      Pattern.compile("!1s" + PROJECT + "!2s" + ID + "!3s" + LOCATION);
  private static final Pattern LABELLED =
      Pattern.compile(
          "(?i:\\b(?:bq_|bigquery_)?job[ _-]?id)\\\\?[\"']?\\s{0,3}[:= ]\\s{0,3}\\\\?[\"'`]?(?<rest>[\\w.:-]{6,1200})");

  /** The prefixes that Google's clients, Airflow and scheduled queries give their jobs. */
  private static final Pattern RECOGNISABLE =
      Pattern.compile(
          EDGE
              + "(?:"
              + PROJECT
              + ":)?(?=(?:bquxjob|bqjob|script_job|scheduled_query|airflow|job)_[\\w-]{12})(?=[\\w-]{0,1024}[\\dA-Z])"
              + ID);

  private static final Pattern ESCAPE =
      Pattern.compile("%(3A|2F|3F|3D|26|21|2E|2D|5F)", Pattern.CASE_INSENSITIVE);

  private JobIds() {}

  /** Reads text that is one reference and nothing else, a bare id included. */
  public static Optional<QueryRef.Job> parse(String typed) {
    String text = unescape(typed);
    return WHOLE.stream()
        .map(form -> form.matcher(text))
        .filter(Matcher::matches)
        .findFirst()
        .map(whole -> job(whole.group("project"), whole.group("location"), whole.group("id")));
  }

  /** Every job that free text clearly names, each once and in its fullest spelling. */
  public static List<QueryRef.Job> find(String freeText) {
    String text = unescape(freeText);
    Map<String, QueryRef.Job> byId = new LinkedHashMap<>();
    Consumer<QueryRef.Job> add = job -> byId.putIfAbsent(job.id(), job);
    each(CONSOLE, text, link -> fromConsole(link.group("rest")).ifPresent(add));
    each(
        QUALIFIED,
        text,
        m -> add.accept(job(m.group("project"), m.group("location"), m.group("id"))));
    each(
        RESOURCE,
        text,
        m ->
            add.accept(
                job(
                    m.group("project"),
                    m.group("location") == null
                        ? parameter(m.group("rest"), "location", LOCATION)
                        : m.group("location"),
                    m.group("id"))));
    each(
        LABELLED,
        text,
        m ->
            parse(m.group("rest").replaceFirst("[.:]+$", ""))
                .filter(JobIds::looksGenerated)
                .ifPresent(add));
    each(RECOGNISABLE, text, m -> add.accept(job(m.group("project"), null, m.group("id"))));
    return List.copyOf(byId.values());
  }

  /** Airflow numbers its own jobs too, and "job id missing" is a sentence. */
  private static boolean looksGenerated(QueryRef.Job job) {
    return !job.id().matches("\\d+|[A-Za-z]+");
  }

  private static Optional<QueryRef.Job> fromConsole(String query) {
    Matcher named = CONSOLE_JOB.matcher(requireNonNullElse(parameter(query, "j", "[\\w:-]+"), ""));
    if (named.lookingAt()) {
      return Optional.of(
          job(parameter(query, "project", PROJECT), named.group("location"), named.group("id")));
    }
    Matcher tab = CONSOLE_TAB.matcher(query);
    return tab.find()
        ? Optional.of(job(tab.group("project"), tab.group("location"), tab.group("id")))
        : Optional.empty();
  }

  private static @Nullable String parameter(@Nullable String query, String name, String form) {
    Matcher value =
        Pattern.compile("(?:^|[?&])" + name + "=(" + form + ")(?![\\w-])")
            .matcher(requireNonNullElse(query, ""));
    return value.find() ? value.group(1) : null;
  }

  private static QueryRef.Job job(@Nullable String project, @Nullable String location, String id) {
    return new QueryRef.Job(project, location == null ? null : canonicalLocation(location), id);
  }

  /** BigQuery writes multi-regions in capitals and regions in lower case. */
  public static String canonicalLocation(String location) {
    return location.length() == 2
        ? location.toUpperCase(Locale.ROOT)
        : location.toLowerCase(Locale.ROOT);
  }

  /**
   * Only the escapes that an id or link needs: a log line's other percent signs are not escapes.
   */
  private static String unescape(String text) {
    String plain = text.replace("&amp;", "&").replace("\\u0026", "&").replace("\\/", "/");
    return ESCAPE
        .matcher(plain)
        .replaceAll(m -> Character.toString(Integer.parseInt(m.group(1), 16)));
  }

  private static void each(Pattern pattern, String text, Consumer<Matcher> action) {
    for (Matcher matcher = pattern.matcher(text); matcher.find(); ) {
      action.accept(matcher);
    }
  }
}
