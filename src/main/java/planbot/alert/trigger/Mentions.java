package planbot.alert.trigger;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import planbot.plan.QueryRef;
import planbot.plan.bigquery.JobIds;
import planbot.service.References;

/** Finds the queries that a sender's JSON or text names. */
final class Mentions {
  private static final Pattern JOB_KEY = Pattern.compile("(?i)(bq_|bigquery_)?job[_-]?id");
  private static final Pattern PROJECT_KEY = Pattern.compile("(?i)project([_-]?id)?");
  private static final Pattern LOCATION_KEY = Pattern.compile("(?i)location");

  /** Keys under which a bare id is meant as one. Prometheus's {@code job} is a word, so is not. */
  private static final Pattern ID_KEY = Pattern.compile("(?i)(bq_|bigquery_)?job([_-]?id)?s?");

  private static final Pattern PLURAL = Pattern.compile("(?i)(?<=id)s$");
  private static final Pattern SEPARATOR = Pattern.compile("\\R");

  private Mentions() {}

  static List<QueryRef> in(JsonNode json) {
    List<QueryRef> found = new ArrayList<>();
    collect("", json, found);
    return distinct(found);
  }

  /** A log or a sentence; or ids alone, one a line, which may then be bare. */
  static List<QueryRef> in(String text) {
    String tidy = References.tidy(text);
    List<String> lines =
        SEPARATOR.splitAsStream(tidy).map(String::strip).filter(line -> !line.isEmpty()).toList();
    return distinct(
        lines.stream().anyMatch(line -> line.contains(" "))
            ? References.within(tidy)
            : lines.stream()
                .flatMap(line -> References.typed(line).stream())
                .filter(Mentions::isNoWord)
                .toList());
  }

  private static void collect(String key, JsonNode node, List<QueryRef> found) {
    if (node.isObject()) {
      reference(node).ifPresent(found::add);
      node.properties().forEach(field -> collect(field.getKey(), field.getValue(), found));
    } else if (node.isArray()) {
      node.forEach(item -> collect(PLURAL.matcher(key).replaceFirst(""), item, found));
    } else if (key.isEmpty()) {
      found.addAll(in(node.asText()));
    } else {
      String value = References.tidy(node.asText());
      found.addAll(References.within(key + ": " + value));
      if (ID_KEY.matcher(key).matches() && value.matches("(?=.*\\d)(?=.*[A-Za-z])[\\w.:-]{16,}")) {
        JobIds.parse(value).ifPresent(found::add);
      }
    }
  }

  /** The REST API and dbt give a job's project and location in fields beside its id. */
  private static Optional<QueryRef.Job> reference(JsonNode object) {
    Optional<String> project =
        field(object, PROJECT_KEY).filter(name -> name.matches("[a-z0-9][a-z0-9.:-]*"));
    return field(object, JOB_KEY)
        .filter(id -> id.matches("[\\w-]*[A-Za-z_-][\\w-]*"))
        .flatMap(
            id -> {
              String prefix = project.map(name -> name + ":").orElse("");
              return field(object, LOCATION_KEY)
                  .flatMap(location -> JobIds.parse(prefix + location + "." + id))
                  .or(() -> JobIds.parse(prefix + id));
            })
        .filter(job -> job.project() != null || isNoWord(job));
  }

  private static Optional<String> field(JsonNode object, Pattern key) {
    return object.properties().stream()
        .filter(field -> field.getValue().isTextual() && key.matcher(field.getKey()).matches())
        .map(field -> field.getValue().asText().strip())
        .findFirst();
  }

  private static boolean isNoWord(QueryRef ref) {
    return !(ref instanceof QueryRef.Job job)
        || job.project() != null
        || !job.id().matches("[A-Za-z-]+");
  }

  /** Each job once, in the spelling that says most of where it is. */
  private static List<QueryRef> distinct(List<QueryRef> refs) {
    Map<String, QueryRef> byId = new LinkedHashMap<>();
    refs.forEach(
        ref ->
            byId.merge(
                ref instanceof QueryRef.Job job ? job.id() : ref.text(),
                ref,
                (one, other) -> other.text().length() > one.text().length() ? other : one));
    return List.copyOf(byId.values());
  }
}
