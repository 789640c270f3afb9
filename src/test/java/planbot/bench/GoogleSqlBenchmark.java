package planbot.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import planbot.advice.Forced;
import planbot.advice.RandomData;
import planbot.advice.RandomQueries;
import planbot.advice.TestDiagnoses;
import planbot.advice.Trials;
import planbot.advice.WastefulQueries;
import planbot.advice.flow.Together;
import planbot.advice.law.Laws;
import planbot.advice.probe.ReadOnlySelect;
import planbot.advice.rewrite.SaltJoin;
import planbot.advice.rewrite.SargableRange;
import planbot.advice.trial.Digests;
import planbot.advice.trial.ResultColumn;
import planbot.advice.trial.TrialForms;
import planbot.advice.trial.TrialForms.Form;
import planbot.diagnosis.ExperimentResults;
import planbot.diagnosis.KeyCounts;
import planbot.diagnosis.Probe;
import planbot.diagnosis.Query;
import planbot.diagnosis.Rewrite;
import planbot.diagnosis.Trial;
import planbot.locate.Targets;
import planbot.plan.Site;
import planbot.sql.Catalog;
import planbot.sql.Dialect;

/**
 * Sends what planbot writes for random queries to Google's own SQL engine, and compares each
 * rewrite's rows with the original's there. A script can only be parsed, and a statement with a
 * function that the engine cannot evaluate only analysed. The arguments are the engine's launcher,
 * a seed, and {@code laws} to run the laws' rewrites alone.
 */
public final class GoogleSqlBenchmark {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int EACH = 20;
  private static final int QUERIES = 1_500;
  private static final int TRIED_EACH = 4;

  /** A key's type, a hot value and another as SQL, and the hot one as BigQuery shows it. */
  private static final String KEYS =
      """
      INT64;9007199254740993;9007199254740992;9007199254740993
      INT64;-77;5;-77
      NUMERIC;77.50;77;77.5
      FLOAT64;77;0.25;77.0
      FLOAT64;1e21;1;1.0E21
      STRING;'007';'7';007
      STRING;'o\\'ha\\\\ra';'x';o'ha\\ra
      STRING;'1.50';'x';1.50
      STRING;'YWJjZA==';'x';YWJjZA==
      BYTES;b'\\xfb\\xff\\xfeabcd';b'x';+//+YWJjZA==
      BOOL;TRUE;FALSE;true
      DATE;'2026-03-01';'2026-03-02';2026-03-01
      DATETIME;'2026-03-01 10:00:00';'2026-03-02';2026-03-01T10:00:00
      TIMESTAMP;'2026-03-01 10:00:00.25';'2026-03-02';2026-03-01 10:00:00.250000 UTC
      TIMESTAMP;'2026-03-01 10:00:00';'2026-03-02';2026-03-01T10:00:00Z""";

  private final BufferedWriter requests;
  private final BufferedReader replies;
  private final Map<String, Integer> compared = new TreeMap<>();
  private final Map<String, Integer> tried = new TreeMap<>();
  private final Map<String, Integer> outcomes = new TreeMap<>();
  private final Map<String, Integer> statements = new TreeMap<>();

  /** Sent with the next request. The engine keeps them. */
  private Map<String, String> tables = Map.of();

  private int faults;
  private boolean lawsOnly;

  private GoogleSqlBenchmark(Process engine) {
    requests = engine.outputWriter();
    replies = engine.inputReader();
  }

  public static void main(String[] arguments) throws IOException {
    Path launcher = Path.of(arguments.length > 0 ? arguments[0] : "../shared/tools/googlesql/run");
    if (!Files.exists(launcher)) {
      System.out.println("Skipped: " + launcher + " is absent");
      return;
    }
    Process engine =
        new ProcessBuilder(launcher.toString())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    GoogleSqlBenchmark judge = new GoogleSqlBenchmark(engine);
    Random random = new Random(arguments.length > 1 ? Long.parseLong(arguments[1]) : 1);
    RandomQueries queries = new RandomQueries(random, Dialect.BIGQUERY);
    WastefulQueries wasteful = new WastefulQueries(random, Dialect.BIGQUERY);
    judge.lawsOnly = arguments.length > 2;
    if (!judge.lawsOnly) {
      KEYS.lines().forEach(line -> judge.salt(line.split(";")));
      judge.tryEveryType();
    }
    // The other engines have no such arrays.
    for (String test : List.of("n > 1", "n IS NULL OR n = f.id", "n = 0 AND f.id > 2")) {
      judge.tables = asQueries(RandomData.refill(random));
      judge.check(
          "SELECT DISTINCT f.k FROM (SELECT id, k, [k, j] AS ns FROM facts) f, UNNEST(f.ns) AS n WHERE "
              + test,
          Catalog.EMPTY,
          false,
          random);
    }
    for (int i = 0; i < QUERIES; i++) {
      judge.tables = asQueries(RandomData.refill(random));
      judge.check(
          i % 3 == 0 || judge.lawsOnly ? wasteful.next() : queries.next(),
          random.nextBoolean() ? RandomData.catalog(Dialect.BIGQUERY) : Catalog.EMPTY,
          i % 25 == 0 && !judge.lawsOnly,
          random);
    }
    judge.requests.close();
    System.out.printf(
        "%d faults%nStatements: %s%nRewrites: %s%nTrials: %s%n",
        judge.faults, judge.statements, judge.compared, judge.outcomes);
  }

  /** The test for a hot value must suit the key's type, and match it. */
  private void salt(String[] key) {
    String values = " AS %s) AS k FROM UNNEST(GENERATE_ARRAY(1, %s)) AS id";
    String row = "SELECT id, CAST(IF(id > 1, %s, %s)".formatted(key[1], key[2]);
    tables = Map.of("e", row + values.formatted(key[0], 9), "c", row + values.formatted(key[0], 2));
    Query query =
        TestDiagnoses.knowing(
            Forced.query("SELECT e.id FROM e JOIN c ON e.k = c.k", Dialect.BIGQUERY, Catalog.EMPTY),
            ExperimentResults.of(
                "", new KeyCounts(List.of(KeyCounts.Value.of(List.of(key[3]), 8, 89)))));
    String salted =
        Forced.attempt(SaltJoin.REMEDY, query, Targets.of(Site.Kind.JOIN, query.script()).get(0))
            .rewrite()
            .sql()
            .replace("SELECT e.id FROM", "SELECT COUNT(*) = 9 AND COUNT(DISTINCT c.salt) > 4 FROM");
    if (!accept("typed key", "run", salted).at("/rows/0").asText().contains("true")) {
      fault("the hot " + key[0] + " is not spread", salted);
    }
  }

  /** The random tables have only the plain ones. */
  private void tryEveryType() {
    String sql =
        "SELECT id, [id, 2] AS ids, STRUCT(k, [id] AS more) AS pair, JSON '{\"a\": 1}' AS body, b'x' AS raw,"
            + " CAST(id AS BIGNUMERIC) / 3 AS third, INTERVAL 2 DAY AS span, id / 3, NULL AS nothing FROM e ORDER BY id";
    Query query = Forced.query(sql, Dialect.BIGQUERY, Catalog.EMPTY);
    trial(
        "right",
        query,
        Trials.replacing(sql, sql.replace("FROM e", "FROM e WHERE TRUE"), Dialect.BIGQUERY),
        Set.of(Trial.Rows.SAME));
    trial(
        "broken",
        query,
        Trials.replacing(sql, sql.replace("[id] AS", "[1] AS"), Dialect.BIGQUERY),
        Set.of(Trial.Rows.DIFFERENT));
  }

  private void check(String sql, Catalog catalog, boolean withProbes, Random random) {
    List<Map.Entry<String, Rewrite>> rewrites =
        Stream.of(
                named("", Forced.everywhere(sql, Dialect.BIGQUERY, catalog)),
                named("spans ", Forced.withLargerRightSide(sql, Dialect.BIGQUERY, catalog))
                    .filter(each -> each.getValue().sql().contains("_spans")),
                named(
                    "together ", Together.everyPlace(Forced.query(sql, Dialect.BIGQUERY, catalog))),
                named("fitted ", Forced.fitted(sql, Dialect.BIGQUERY, catalog, random)))
            .flatMap(each -> each)
            .filter(
                each ->
                    compared.getOrDefault(each.getKey(), 0) < EACH
                        && (!lawsOnly || isOfALaw(each.getKey())))
            .toList();
    JsonNode original = rewrites.isEmpty() && !withProbes ? null : ask("run", sql);
    if (original == null || original.has("error") || original.path("rows").isEmpty()) {
      return;
    }
    for (Map.Entry<String, Rewrite> each : rewrites) {
      Rewrite rewrite = each.getValue();
      compared.merge(each.getKey(), 1, Integer::sum);
      JsonNode result =
          accept("rewrite", rewrite.addsStatements() ? "parse" : "run", rewrite.sql());
      boolean holds =
          rewrite.conditionCheck() == null
              ? rewrite.effect() == Rewrite.Effect.SAME
              : accept("condition", "run", rewrite.conditionCheck().sql())
                  .at("/rows/0")
                  .asText()
                  .equals("[int64_value: 0 ]");
      if (holds && result.has("rows")) {
        if (!(rows(result).equals(rows(original))
            && result.get("columns").equals(original.get("columns")))) {
          fault("other rows or columns than " + sql, rewrite.sql());
        }
        if (!lawsOnly && tried.merge(each.getKey(), 1, Integer::sum) <= TRIED_EACH) {
          tryRightAndBroken(
              Forced.query(sql, Dialect.BIGQUERY, catalog), rewrite, original, random);
        }
      }
      if (!lawsOnly && rewrite.comparison() != null) {
        accept("comparison", "run", rewrite.comparison().sql());
      }
    }
    for (Probe probe : withProbes ? Forced.probes(sql, Dialect.BIGQUERY) : List.<Probe>of()) {
      accept("probe", "run", probe.sql());
    }
  }

  private static Stream<Map.Entry<String, Rewrite>> named(
      String prefix, List<Forced.Attempt> attempts) {
    return attempts.stream()
        .filter(attempt -> attempt.rewrite() != null)
        .map(
            attempt ->
                Map.entry(
                    prefix + attempt.id() + " " + form(attempt.rewrite()), attempt.rewrite()));
  }

  /** One remedy can have several forms, which the words of its new SQL tell apart. */
  private static List<String> form(Rewrite rewrite) {
    return Stream.of(
            "OVER", "CROSS JOIN", "HAVING", "ARRAY_AGG", "INTERVAL", "NULLIF", "_in_range", "LEAST")
        .filter(
            word ->
                rewrite.sql().split(word, -1).length > rewrite.original().split(word, -1).length)
        .toList();
  }

  private static boolean isOfALaw(String name) {
    return Stream.concat(Laws.REMEDIES.stream(), Stream.of(SargableRange.REMEDY))
        .anyMatch(remedy -> name.contains(remedy.id()));
  }

  private void tryRightAndBroken(Query query, Rewrite right, JsonNode original, Random random) {
    trial("right", query, right, Set.of(Trial.Rows.SAME, Trial.Rows.NONE));
    for (int attempt = 0; attempt < 4; attempt++) {
      String broken = Trials.broken(right.sql(), random);
      JsonNode result = ask("run", broken);
      if (result.has("rows") && !rows(result).equals(rows(original))) {
        trial(
            "broken",
            query,
            Trials.replacing(right.original(), broken, Dialect.BIGQUERY),
            Set.of(Trial.Rows.DIFFERENT, Trial.Rows.IN_DOUBT));
        return;
      }
    }
  }

  private void trial(String truth, Query query, Rewrite rewrite, Set<Trial.Rows> allowed) {
    TrialForms forms = Trials.forms(query, rewrite);
    Digests digests =
        forms.digests(
            columns(forms.described(Form.ORIGINAL)), columns(forms.described(Form.REWRITE)));
    accept("digest with time travel", "analyze", digests.of(Form.REWRITE).sql());
    List<BigDecimal> before = cells(digests.of(Form.ORIGINAL));
    List<BigDecimal> after = cells(digests.of(Form.REWRITE));
    Trial.Rows outcome =
        before.isEmpty() || after.isEmpty() ? null : digests.match(before, after).rows();
    outcomes.merge(truth + " " + outcome, 1, Integer::sum);
    if (outcome == null || !allowed.contains(outcome)) {
      fault(truth + ", and " + outcome + " against " + rewrite.original(), rewrite.sql());
    }
  }

  private List<ResultColumn> columns(ReadOnlySelect described) {
    return accept("description", "run", now(described))
        .path("columns")
        .valueStream()
        .map(column -> column.asText().split(" ", -1))
        .map(
            words ->
                new ResultColumn(
                    words[0], words[2].replace("TYPE_", "").replace("DOUBLE", "FLOAT")))
        .toList();
  }

  /** The engine gives a NUMERIC as bytes, so the row is fetched as text. */
  private List<BigDecimal> cells(ReadOnlySelect digest) {
    return Pattern.compile("-?\\d+|NULL")
        .matcher(
            accept("digest", "run", "SELECT FORMAT('%t', d) FROM (" + now(digest) + ") d")
                .at("/rows/0")
                .asText())
        .results()
        .map(cell -> new BigDecimal(cell.group().replace("NULL", "0")))
        .toList();
  }

  /** The engine's tables have no past. */
  private static String now(ReadOnlySelect select) {
    return select.sql().replaceAll(" FOR SYSTEM_TIME AS OF TIMESTAMP '[^']*'", "");
  }

  private JsonNode accept(String kind, String mode, String sql) {
    JsonNode reply = ask(mode, sql);
    if (mode.equals("run")
        && reply.path("error").asText().contains("Unsupported built-in function")) {
      return accept(kind, "analyze", sql);
    }
    statements.merge(mode + " " + kind, 1, Integer::sum);
    if (reply.has("error")) {
      fault(reply.get("error").asText(), sql);
    }
    return reply;
  }

  private JsonNode ask(String mode, String sql) {
    ObjectNode request = JSON.createObjectNode().put("mode", mode).put("sql", sql);
    if (!tables.isEmpty()) {
      request.putPOJO("tables", tables);
      tables = Map.of();
    }
    try {
      requests.write(JSON.writeValueAsString(request) + "\n");
      requests.flush();
      return JSON.readTree(replies.readLine());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void fault(String what, String sql) {
    faults++;
    System.out.println("FAULT " + what + "\n" + sql + "\n");
  }

  private static List<String> rows(JsonNode reply) {
    return reply.get("rows").valueStream().map(JsonNode::asText).sorted().toList();
  }

  /** The engine takes each table as a query. */
  private static Map<String, String> asQueries(String inserts) {
    Map<String, String> queries = new TreeMap<>();
    Matcher table = Pattern.compile("CREATE TABLE (\\w+) \\((.*)\\);").matcher(RandomData.TABLES);
    while (table.find()) {
      Matcher values =
          Pattern.compile("INSERT INTO " + table.group(1) + " VALUES ([^;]*);").matcher(inserts);
      String columns =
          table
              .group(2)
              .replace(" int", " INT64")
              .replace("float8", "FLOAT64")
              .replace("varchar(9)", "STRING");
      queries.put(
          table.group(1),
          "SELECT * FROM UNNEST(ARRAY<STRUCT<%s>>[%s])"
              .formatted(columns, values.find() ? values.group(1) : ""));
    }
    return queries;
  }
}
