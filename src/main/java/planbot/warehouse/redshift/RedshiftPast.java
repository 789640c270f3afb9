package planbot.warehouse.redshift;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import planbot.plan.Origin;
import planbot.plan.QueryRef;
import planbot.plan.Run;
import planbot.plan.Statement;
import planbot.plan.past.Filter;
import planbot.plan.past.HeavyShape;
import planbot.plan.past.Histogram;
import planbot.plan.past.PastRun;
import planbot.plan.past.ShapeDay;
import planbot.plan.past.SlotHolders;
import planbot.plan.past.Span;
import planbot.warehouse.Past;

/** A cluster's history, from SYS_QUERY_HISTORY. A shape is its {@code generic_query_hash}. */
final class RedshiftPast implements Past {
  private static final String VIEW = "sys_query_history";

  /** Redshift keeps about a week, so asking for days before these would find nothing. */
  private static final int MOST_DAYS = 14;

  /** A day's reply is held whole, so this bounds the memory that it takes. */
  private static final int MOST_BUCKETS_A_DAY = 80_000;

  /** User 1 is Redshift's own housekeeping. */
  private static final String THEIRS =
      "h.user_id > 1 AND COALESCE(h.query_text, '') NOT LIKE '" + SystemViews.LABEL + "%'";

  private static final String IN_SPAN = "h.start_time >= ? AND h.start_time < ? AND " + THEIRS;
  private static final String ENDED = "TRIM(h.status) IN ('success', 'failed', 'canceled')";
  private static final String UNCACHED = "NOT COALESCE(h.result_cache_hit, FALSE)";
  private static final String SHAPE = "NULLIF(TRIM(h.generic_query_hash), '')";
  private static final String MODEL =
      "SPLIT_PART(SPLIT_PART(SPLIT_PART(h.query_text, '\"node_id\": \"', 2), '\"', 1), '.', 3)";

  /**
   * Its two values are the span's start and part of a name. The dot and the bar let a whole name be
   * asked for.
   */
  private static final String TOUCHES =
      "h.query_id IN (SELECT d.query_id FROM sys_query_detail d WHERE d.start_time >= ? AND STRPOS('.' || LOWER(TRIM(d.table_name)) || '|', ?) > 0%s)";

  private static final String RELATIVES =
      """
      WITH own AS (
        SELECT MAX(%1$s) AS shape, MAX(h.query_type) AS query_type
        FROM sys_query_history h WHERE h.query_id = ? AND h.start_time BETWEEN ? AND ?),
      related AS (
        SELECT h.query_id, %1$s AS shape, own.shape AS own_shape, h.start_time, h.elapsed_time, h.result_cache_hit, h.status,
          ROW_NUMBER() OVER (ORDER BY h.start_time DESC) AS recency,
          ROW_NUMBER() OVER (PARTITION BY %1$s, FLOOR(EXTRACT(EPOCH FROM h.start_time) / %2$d) ORDER BY h.start_time) AS place
        FROM sys_query_history h CROSS JOIN own
        WHERE %3$s AND %4$s AND h.query_id <> ? AND (%1$s = own.shape OR (h.query_type = own.query_type AND %5$s)))
      SELECT * FROM related WHERE recency <= %6$d OR place = 1 ORDER BY start_time DESC LIMIT %7$d""";

  private static final String TOP =
      """
      WITH candidates AS (
        SELECT h.query_id, h.status, h.elapsed_time, h.query_label, u.usename,
          COALESCE(h.execution_time, h.elapsed_time) AS work_time,
          COALESCE(%1$s, CAST(h.query_id AS VARCHAR)) AS shape, %2$s AS model_name, LEFT(h.query_text, %3$d) AS opening
        FROM sys_query_history h LEFT JOIN pg_user u ON u.usesysid = h.user_id
        WHERE %4$s AND %5$s AND %6$s%7$s),
      ranked AS (
        SELECT *, COUNT(*) OVER (PARTITION BY shape) AS runs,
          SUM(CASE WHEN TRIM(status) = 'success' THEN 0 ELSE 1 END) OVER (PARTITION BY shape) AS failures,
          SUM(work_time) OVER (PARTITION BY shape) AS total_time,
          ROW_NUMBER() OVER (PARTITION BY shape ORDER BY work_time DESC, query_id) AS place
        FROM candidates WHERE work_time > 0)
      SELECT * FROM ranked WHERE place = 1 ORDER BY total_time DESC, shape LIMIT %8$d""";

  private static final String DAY =
      """
      WITH buckets AS (
        SELECT %1$s AS shape, FLOOR(LN(CAST(GREATEST(h.elapsed_time, 1000) AS FLOAT8) / 1000) * %2$d) AS bucket,
          COUNT(*) AS runs, SUM(h.elapsed_time) AS total_time
        FROM sys_query_history h
        WHERE %3$s AND TRIM(h.status) = 'success' AND %4$s AND %1$s IS NOT NULL AND h.elapsed_time > 0
        GROUP BY 1, 2),
      weighed AS (SELECT *, SUM(total_time) OVER (PARTITION BY shape) AS weight FROM buckets)
      SELECT shape, bucket, runs, total_time FROM weighed ORDER BY weight DESC, shape LIMIT %5$d"""
          .formatted(SHAPE, Histogram.PER_E, IN_SPAN, UNCACHED, MOST_BUCKETS_A_DAY);

  /** A query holds its place from the end of its wait in the queue to its own end. */
  private static final String HOLDERS =
      """
      WITH held AS (
        SELECT h.query_id, u.usename, %1$s AS model_name,
          LEAST(COALESCE(CAST(EXTRACT(EPOCH FROM h.end_time) AS FLOAT8), ?), ?)
            - GREATEST(CAST(EXTRACT(EPOCH FROM h.start_time) AS FLOAT8) + COALESCE(h.queue_time, 0) / 1000000, ?) AS seconds_held
        FROM sys_query_history h LEFT JOIN pg_user u ON u.usesysid = h.user_id
        WHERE %2$s AND TRIM(h.status) NOT IN ('queued', 'planning') AND %3$s
          AND (? = '' OR ? IN (TRIM(h.service_class_name), 'service class ' || CAST(h.service_class_id AS VARCHAR))))
      SELECT *, SUM(seconds_held) OVER () AS total_seconds FROM held WHERE seconds_held > 0
      ORDER BY seconds_held DESC, query_id LIMIT %4$d"""
          .formatted(MODEL, IN_SPAN, UNCACHED, SlotHolders.MOST);

  private final SystemViews views;

  RedshiftPast(SystemViews views) {
    this.views = views;
  }

  @Override
  public List<PastRun> relatives(Run run, Span span) {
    Instant started = run.submitted();
    if (!(run.ref() instanceof QueryRef.Query query)
        || query.space() == QueryRef.IdSpace.STL
        || started == null) {
      return List.of();
    }
    List<Object> values =
        new ArrayList<>(
            List.of(
                query.id(),
                utc(started.minusSeconds(1)),
                utc(started.plusSeconds(1)),
                utc(span.from()),
                utc(span.to()),
                query.id()));
    Origin origin = run.origin();
    String related = "FALSE";
    if (origin.dbtModel() != null) {
      related = MODEL + " = ?";
      values.add(origin.dbtModel());
    } else if (origin.destination() != null) {
      related = TOUCHES.formatted(" AND TRIM(d.step_name) = 'insert'");
      values.addAll(
          List.of(utc(span.from()), "." + origin.destination().toLowerCase(Locale.ROOT) + "|"));
    }
    return rows(
            RELATIVES.formatted(
                SHAPE, SAMPLE_EVERY_MS / 1_000, IN_SPAN, ENDED, related, LATEST_RUNS, MOST_RUNS),
            values)
        .stream()
        .map(
            row ->
                new PastRun(
                    ref(row),
                    row.text("shape"),
                    row.textOrEmpty("shape").equals(row.text("own_shape")),
                    requireNonNull(row.instant("start_time")),
                    ms(row, "elapsed_time"),
                    Boolean.TRUE.equals(row.flag("result_cache_hit")),
                    !row.textOrEmpty("status").equals("success")))
        .sorted(Comparator.comparing(PastRun::submitted))
        .toList();
  }

  @Override
  public List<HeavyShape> top(Span span, Filter filter, int most) {
    List<Object> values = new ArrayList<>(List.of(utc(span.from()), utc(span.to())));
    StringBuilder wanted = new StringBuilder();
    if (!filter.shapes().isEmpty()) {
      wanted.append(" AND " + SHAPE + " IN (?)");
      values.add(filter.shapes());
    }
    for (Filter.Term term : filter.terms()) {
      StringJoiner anyField = new StringJoiner(" OR ", " AND (", ")");
      for (Filter.Field field : term.fields()) {
        anyField.add(
            switch (field) {
              case USER -> "STRPOS(LOWER(CAST(u.usename AS VARCHAR)), ?) > 0";
              case LABEL -> "STRPOS('query_group=' || LOWER(TRIM(h.query_label)), ?) > 0";
              case MODEL -> "STRPOS(LOWER(" + MODEL + "), ?) > 0";
              case TABLE -> TOUCHES.formatted("");
            });
        values.addAll(
            field == Filter.Field.TABLE
                ? List.of(utc(span.from()), term.part())
                : List.of(term.part()));
      }
      wanted.append(anyField);
    }
    return rows(
            TOP.formatted(
                SHAPE, MODEL, HeavyShape.OPENING_LENGTH, IN_SPAN, ENDED, UNCACHED, wanted, most),
            values)
        .stream()
        .map(
            row ->
                new HeavyShape(
                    row.textOrEmpty("shape"),
                    row.id("runs"),
                    row.id("failures"),
                    ms(row, "total_time"),
                    null,
                    ref(row),
                    ms(row, "elapsed_time"),
                    origin(row),
                    opening(row)))
        .toList();
  }

  @Override
  public void days(LocalDate first, LocalDate last, Consumer<List<ShapeDay>> each) {
    first
        .datesUntil(last.plusDays(1))
        .filter(day -> day.isAfter(last.minusDays(MOST_DAYS)))
        .forEach(day -> each.accept(day(day)));
  }

  @Override
  public SlotHolders holders(@Nullable String pool, Span span) {
    double from = (double) span.from().getEpochSecond();
    double to = (double) span.to().getEpochSecond();
    String queue = requireNonNullElse(pool, "");
    List<Row> rows =
        rows(
            HOLDERS,
            List.of(
                to,
                to,
                from,
                utc(span.from().minus(Duration.ofDays(1))),
                utc(span.to()),
                queue,
                queue));
    return new SlotHolders(
        SlotHolders.Reach.QUEUE,
        span,
        rows.stream()
            .map(
                row ->
                    new SlotHolders.Holder(ref(row), origin(row), row.id("seconds_held") * 1_000))
            .toList(),
        rows.isEmpty() ? 0 : rows.get(0).id("total_seconds") * 1_000);
  }

  private List<ShapeDay> day(LocalDate day) {
    List<Row> rows = rows(DAY, List.of(day.atStartOfDay(), day.plusDays(1).atStartOfDay()));
    Map<String, List<Row>> byShape =
        rows.stream()
            .collect(
                Collectors.groupingBy(
                    row -> row.textOrEmpty("shape"), LinkedHashMap::new, Collectors.toList()));
    if (rows.size() == MOST_BUCKETS_A_DAY) {
      // The limit may have cut the lightest shape short.
      byShape.remove(rows.get(rows.size() - 1).textOrEmpty("shape"));
    }
    return byShape.entrySet().stream()
        .limit(ShapeDay.MOST_A_DAY)
        .map(
            shape -> {
              Histogram times =
                  new Histogram(
                      shape.getValue().stream()
                          .collect(
                              Collectors.toMap(
                                  row -> (int) row.id("bucket"),
                                  row -> row.id("runs"),
                                  Long::sum,
                                  TreeMap::new)));
              return new ShapeDay(
                  shape.getKey(),
                  day,
                  times.runs(),
                  shape.getValue().stream().mapToLong(row -> ms(row, "total_time")).sum(),
                  null,
                  times);
            })
        .toList();
  }

  private List<Row> rows(String sql, List<Object> values) {
    return views.read(VIEW, sql, values.toArray()).required();
  }

  private static String opening(Row row) {
    Statement statement = StoredText.of(List.of(), StoredText.SYS_WIDTH, row.text("opening"));
    return statement == null ? "" : statement.text();
  }

  private static Origin origin(Row row) {
    String label = row.textOrEmpty("query_label");
    return new Origin(
        row.text("usename"),
        row.text("model_name"),
        null,
        null,
        label.isEmpty() || label.equals("default") ? Map.of() : Map.of("query_group", label));
  }

  private static QueryRef ref(Row row) {
    return new QueryRef.Query(null, QueryRef.IdSpace.SYS, row.id("query_id"));
  }

  private static long ms(Row row, String column) {
    return requireNonNullElse(row.millis(column), 0L);
  }

  private static LocalDateTime utc(Instant moment) {
    return LocalDateTime.ofInstant(moment, ZoneOffset.UTC);
  }
}
