package planbot.advice;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import planbot.PastedForms;
import planbot.advice.offer.ChannelMask;
import planbot.advice.probe.ReadOnlySelect;
import planbot.diagnosis.Cause;
import planbot.diagnosis.ExperimentResults;
import planbot.diagnosis.Finding;
import planbot.diagnosis.KeyCounts;
import planbot.diagnosis.Probe;
import planbot.diagnosis.Query;
import planbot.diagnosis.Rewrite;
import planbot.diagnosis.Suggestion;
import planbot.diagnosis.Trial;
import planbot.plan.Site;
import planbot.service.ProbeRows;
import planbot.sql.Catalog;
import planbot.sql.Ddl;
import planbot.sql.Dialect;
import planbot.warehouse.Grid;

/** From planted data, through the probe on a real engine, to the fix and its rows. */
class FittedFixTest {
  private static final String FROM = "SELECT e.id, e.kind, c.name FROM events e ";
  private static final String INNER = FROM + "JOIN customers c ON e.k = c.k";
  private static final String OUTER = FROM + "LEFT JOIN customers c ON e.k = c.k";
  private static final Catalog TABLES =
      Catalog.of(
          Ddl.read(
              "CREATE TABLE events (k int); CREATE TABLE customers (k int)", Dialect.REDSHIFT));
  private static final Map<Dialect, TestEngine> ENGINES = new EnumMap<>(Dialect.class);

  private Dialect dialect;
  private TestEngine engine;
  private Query query;
  private String[] keys = {"k"};

  @AfterAll
  static void stop() throws SQLException {
    for (TestEngine engine : ENGINES.values()) {
      engine.close();
    }
  }

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void nullKeysAreKeptOutAndNeedNoSalt(Dialect dialect) throws SQLException {
    plant(dialect, "int", "i", "WHEN i % 10 < 9 THEN NULL");
    for (String sql : List.of(INNER, OUTER)) {
      Finding fitted = fit(sql, "hot-keys");
      assertThat(fitted.why().plain()).isEqualTo("One value holds 90% of events.k: NULL.");
      assertThat(fitted.suggestions().get(0).text().plain())
          .isEqualTo("Keep NULL keys out of the join.");
      assertThat(ids(fitted)).doesNotContain("salt-join", "filter-sentinel-key", "hot-keys");
      assertThat(fitted.rewrites().get(0).title()).isEqualTo("Stop NULL keys from piling up");
      assertSameRows(fitted, "filter-null-key");
    }
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '~',
      textBlock =
          """
          BIGQUERY, int, i, -1, the placeholder -1
          REDSHIFT, int, i, -1, the placeholder -1
          BIGQUERY, text, 'c' || i, '', the empty string
          REDSHIFT, text, 'c' || i, 'N/A', the placeholder N/A
          """)
  void aPlaceholderIsKeptOutByName(
      Dialect dialect, String type, String key, String hot, String name) throws SQLException {
    plant(dialect, type, key, "WHEN i % 2 = 0 THEN " + hot + " WHEN i % 10 = 1 THEN NULL");
    for (String sql : List.of(INNER, OUTER)) {
      Finding fitted = fit(sql, "hot-keys");
      assertThat(fitted.why().plain())
          .contains("2 values hold 60%", name + " (50%) and NULL (10%)");
      assertThat(fitted.suggestions().get(0).text().plain())
          .isEqualTo("Keep " + name + " out of the join.");
      assertThat(engine.query(fitted.rewrites().get(0).conditionCheck().sql()).rows())
          .containsExactly("0");
      assertSameRows(fitted, "filter-sentinel-key");
    }
  }

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void aPlaceholderThatHasARowOfItsOwnIsSalted(Dialect dialect) throws SQLException {
    plant(dialect, "int", "i - 2", "WHEN i % 2 = 0 THEN -1");
    Finding fitted = fit(OUTER, "hot-keys");
    Rewrite filter = fitted.rewrites().get(0);
    assertThat(engine.query(filter.conditionCheck().sql()).rows()).containsExactly("1");
    assertThat(fitted.rewrites().get(1).id()).isEqualTo("salt-join");

    assertSameRows(
        learn(ExperimentResults.of(ExperimentResults.key(filter, dialect), Trial.CONDITION_FAILS)),
        "salt-join");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          int; i
          bigint; i + 9000000000000000000
          text; 'c-' || i
          text; '00' || i
          numeric(12, 2); i / 4.0
          float8; i / 4.0
          date; DATE '2020-01-01' + CAST(i AS int)
          timestamp; TIMESTAMP '2020-01-01 10:00:00.25' + i * INTERVAL '1 minute'
          """)
  void onlyTheHotValuesAreSaltedWhateverTheirType(String type, String key) throws SQLException {
    for (Dialect each : Dialect.values()) {
      plant(
          each,
          type,
          key,
          "WHEN i % 2 = 0 THEN " + at(key, 77) + " WHEN i % 10 = 1 THEN " + at(key, 93));
      for (String sql : List.of(INNER, OUTER)) {
        Finding fitted = fit(sql, "hot-keys");
        assertThat(fitted.why().plain())
            .isEqualTo("2 values hold 60% of events.k, the largest 50%.");
        assertThat(fitted.suggestions().get(0).text().plain())
            .isEqualTo("Salt only the 2 hot values, 64 ways.");
        assertSameRows(fitted, "salt-join");
        assertThat(saltsUsed(fitted)).isEqualTo(64);
      }
    }
  }

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void aKeyOfSeveralColumnsIsSalted(Dialect dialect) throws SQLException {
    plant(dialect, "int", "i", "WHEN i % 2 = 0 THEN 78");
    keys = new String[] {"k", "flag"};
    for (String sql :
        List.of(OUTER + " AND c.flag = e.flag", FROM + "JOIN customers c USING (k, flag)")) {
      Finding fitted = fit(sql, "hot-keys");
      assertThat(fitted.why().plain()).isEqualTo("One value holds 50% of the key in events.");
      assertSameRows(fitted, "salt-join");
      assertThat(saltsUsed(fitted)).isEqualTo(64);
    }
  }

  @Test
  void aDecimalKeyIsWrittenAsAnIntegerForAnIntegerSide() throws SQLException {
    plant(Dialect.REDSHIFT, "numeric(12, 2)", "i", "WHEN i % 2 = 0 THEN 77");
    engine.execute("ALTER TABLE customers ALTER k TYPE int");
    Finding fitted = fit(INNER, "CREATE TABLE customers (k int, flag bool, name text)", "hot-keys");
    assertSameRows(fitted, "salt-join");
    assertThat(saltsUsed(fitted)).isEqualTo(64);
  }

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void theJoinMayBeInACteAViewOrAMerge(Dialect dialect) throws SQLException {
    plant(dialect, "int", "i", "WHEN i % 2 = 0 THEN 77");
    String ctes =
        "WITH late AS (SELECT * FROM events WHERE id > 2000), j AS ("
            + OUTER.replace("events", "late")
            + ")";
    assertSameRows(
        fit(ctes + " SELECT name, SUM(id) AS total FROM j GROUP BY 1", "hot-keys"), "salt-join");

    Rewrite view =
        fit("SELECT * FROM joined", "CREATE VIEW joined AS " + OUTER, "hot-keys").rewrites().get(0);
    assertThat(view.view()).isEqualTo("joined");
    assertThat(engine.query(view.sql().replace("CREATE VIEW joined AS ", "")))
        .isEqualTo(engine.query(OUTER));

    engine.execute("CREATE TABLE sink (id int, name text)");
    String merge =
        "MERGE INTO sink USING ("
            + OUTER
            + ") s ON sink.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.name)";
    Rewrite salted = fit(merge, "hot-keys").rewrites().get(0);
    assertThat(salted.id()).isEqualTo("salt-join");
    assertThat(engine.after(salted.sql(), "SELECT * FROM sink").rows())
        .hasSize(20_000)
        .isEqualTo(engine.after(merge, "SELECT * FROM sink").rows());
  }

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void oneKeyWithHalfTheRowsIsSpreadEightfoldForFewCopies(Dialect dialect) throws SQLException {
    plant(dialect, "int", "i", "WHEN i % 2 = 0 THEN 77");
    String salted = fit(INNER, "hot-keys").rewrites().get(0).sql();
    String steps = salted.substring(0, salted.indexOf("SELECT e.id"));

    long before = largestOf64Partitions(INNER, "e.k");
    long after = largestOf64Partitions(salted, "e.k || '/' || c.salt");
    long copies = number(steps + "SELECT COUNT(*) FROM customers_salted") - 2_000;
    System.out.printf(
        "%s: largest partition %d rows, was %d; %d copies beside 2000%n",
        dialect, after, before, copies);
    assertThat(after).isLessThan(before / 8);
    assertThat(copies).isBetween(1L, 2_000L / 20 - 1);
  }

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void repeatedKeysGetExistsOrOneRowForEach(Dialect dialect) throws SQLException {
    plant(dialect, "int", "i", "WHEN FALSE THEN 0");
    engine.execute("INSERT INTO customers SELECT c.* FROM customers c, generate_series(1, 3)");

    Finding reads = fit(OUTER, "key-uniqueness");
    assertThat(reads.why().plain()).contains("customers.k repeats", "inflated 4x on average");
    assertThat(ids(reads)).startsWith("dedupe-join-side");
    assertThat(engine.query(reads.rewrites().get(0).sql()).rows()).hasSize(20_000);

    Finding filters =
        fit("SELECT DISTINCT e.kind FROM events e JOIN customers c ON e.k = c.k", "key-uniqueness");
    assertThat(filters.why().plain()).doesNotContain("inflated");
    assertSameRows(filters, "join-to-exists");
  }

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void withNoFaultTheAdviceIsWithdrawn(Dialect dialect) throws SQLException {
    plant(dialect, "int", "i", "WHEN FALSE THEN 0");
    Finding even = fit("SELECT e.id FROM events e JOIN customers c ON e.k = c.k", "hot-keys");
    assertThat(even.why().plain())
        .contains("No value of events.k is hot: the most common holds 0.05% of the rows.");
    assertThat(ids(even))
        .startsWith("key-uniqueness")
        .doesNotContain("salt-join", "filter-null-key");

    Finding unique = learn(run(even, "key-uniqueness"));
    assertThat(unique.why().plain()).contains("customers.k is unique");
    assertThat(unique.rewrites()).isEmpty();
    assertThat(ids(unique)).startsWith("no-hot-key");
    assertThat(
            fit(
                    "SELECT c.name, COUNT(*) AS n FROM events e JOIN customers c ON e.k = c.k GROUP BY 1",
                    "hot-keys")
                .rewrites())
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          NULL; SELECT * FROM unknown_view; Keep the rows with a NULL key out
          -1; SELECT * FROM unknown_view; Keep the rows with a placeholder
          77; SELECT * FROM unknown_view; Join the rows that have a hot value apart
          NULL; SELECT e.id FROM events e FULL JOIN customers c ON e.k = c.k; Spread the rows with a NULL key
          77; SELECT c.name, COUNT(*) AS n FROM events e JOIN customers c ON e.k = c.k GROUP BY 1; Aggregate events before the join
          77; MERGE events e USING customers c ON e.k = c.k WHEN MATCHED THEN DELETE; Join the rows that have a hot value apart
          """)
  void whereTheUsualFixCannotBeWrittenTheNextBestIsOffered(String hot, String sql, String next)
      throws SQLException {
    plant(Dialect.BIGQUERY, "int", "i", "WHEN i % 2 = 0 THEN " + hot);
    assertThat(fit(sql, "hot-keys").suggestions().get(0).text().plain()).startsWith(next);
  }

  @Test
  void aKeyWithFewValuesIsSaltedWhole() throws SQLException {
    plant(Dialect.BIGQUERY, "int", "i", "WHEN TRUE THEN i % 30 + 1");
    Finding fitted = fit(INNER, "hot-keys");
    assertThat(fitted.suggestions().get(0).text().plain()).isEqualTo("Salt the join.");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "o'hara'); DROP TABLE events; --",
        "corp\\ada\\",
        "a\\' OR 1=1 --",
        "<!channel> ```x``` /*",
        "yes",
        "$$é"
      })
  void aValueStaysALiteralAndOutOfAChannel(String value) throws SQLException {
    for (Dialect each : Dialect.values()) {
      String literal =
          "'"
              + (each == Dialect.REDSHIFT ? value.replace("\\", "\\\\") : value).replace("'", "''")
              + "'";
      plant(
          each,
          "text",
          "CASE WHEN i = 77 THEN " + literal + " ELSE 'c' || i END",
          "WHEN i % 2 = 0 THEN " + literal);
      Finding fitted = fit(INNER, "hot-keys");
      assertSameRows(fitted, "salt-join");
      assertThat(saltsUsed(fitted)).isEqualTo(64);

      Rewrite salted = fitted.rewrites().get(0);
      assertThat(
              List.of(
                  salted.diff(ChannelMask.of(query)::apply),
                  ChannelMask.of(query).apply(salted.comparison().sql()),
                  fitted.why().plain()
                      + fitted.suggestions().get(0).text().plain()
                      + salted.why().plain(),
                  fitted.declined().toString(),
                  query.lateEvidence().experimentResults().toString()))
          .allSatisfy(
              shown ->
                  assertThat(shown).doesNotContain("hara", "ada", "1=1", "channel", "yes", "é"));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"{{ run_query('drop table t') }}", "{% raw %}", "${ref('t')}", "a\nb", "a\u202eb"})
  void aValueThatATemplateWouldRunIsNeverWritten(String value) {
    query = Forced.query(INNER, Dialect.BIGQUERY, Catalog.EMPTY);
    Finding fitted =
        learn(
            ExperimentResults.of(
                "", new KeyCounts(List.of(KeyCounts.Value.of(List.of(value), 900, 90)))));
    assertThat(fitted.rewrites().get(0).id()).isEqualTo("salt-join");
    assertThat(fitted.rewrites().get(0).sql()).doesNotContain("'");
  }

  @Test
  void theProbeHasTheQuerysFilterOnce() {
    String sql = INNER + " WHERE e.kind IN ('first', 'second')";
    assertThat(Forced.probes(sql, Dialect.BIGQUERY).get(0).sql()).containsOnlyOnce("'second'");
  }

  /** 2,000 customers, and ten events for each but where a case of {@code hot} gives the key. */
  private void plant(Dialect in, String type, String key, String hot) throws SQLException {
    dialect = in;
    if (!ENGINES.containsKey(in)) {
      ENGINES.put(in, new TestEngine(in));
    }
    engine = ENGINES.get(in);
    engine.execute(
        """
        DROP TABLE IF EXISTS events; DROP TABLE IF EXISTS customers;
        CREATE TABLE customers AS SELECT CAST(%2$s AS %1$s) AS k, i %% 2 = 0 AS flag, 'n' || i AS name FROM generate_series(1, 2000) s(i);
        CREATE TABLE events AS SELECT n AS id, n %% 7 AS kind, i %% 2 = 0 AS flag, CAST(CASE %3$s ELSE %2$s END AS %1$s) AS k
          FROM (SELECT n, n %% 2000 + 1 AS i FROM generate_series(1, 20000) s(n)) s;
        ANALYZE events; ANALYZE customers"""
            .formatted(type, key, hot));
  }

  private static String at(String key, int i) {
    return key.replaceAll("\\bi\\b", "" + i);
  }

  private Finding fit(String sql, String probe) throws SQLException {
    return fit(sql, "", probe);
  }

  private Finding fit(String sql, String ddl, String probe) throws SQLException {
    query = Forced.query(sql, dialect, Catalog.of(Ddl.read(ddl, dialect)));
    return learn(run(learn(ExperimentResults.NOTHING), probe));
  }

  /** However the result is pasted, it says what the fetched one does. */
  private ExperimentResults run(Finding finding, String id) throws SQLException {
    Probe probe =
        finding.probes().stream().filter(each -> each.id().equals(id)).findFirst().orElseThrow();
    Grid grid =
        engine.grid(ReadOnlySelect.of(probe.sql(), dialect, query.catalog().orElse(TABLES)).sql());
    ExperimentResults fetched = ProbeRows.fetched(grid);
    if (!grid.rows().toString().contains("```")) {
      assertThat(PastedForms.of(grid.columns(), grid.rows()))
          .allSatisfy(pasted -> assertThat(ProbeRows.paste(pasted)).isEqualTo(fetched));
    }
    return fetched;
  }

  private Finding learn(ExperimentResults result) {
    query = TestDiagnoses.knowing(query, result);
    return TestDiagnoses.advise(
        query,
        Cause.SKEW,
        Site.of(
            Site.Kind.JOIN,
            TestDiagnoses.side("events", 20_000, keys),
            TestDiagnoses.side("customers", 2_000, keys)));
  }

  private void assertSameRows(Finding fitted, String best) throws SQLException {
    assertThat(ids(fitted)).startsWith(best);
    Rewrite rewrite = fitted.rewrites().get(0);
    TestEngine.Result original = engine.query(rewrite.original());
    assertThat(original.rows()).isNotEmpty();
    assertThat(engine.query(rewrite.sql()).equals(original)).as(rewrite.sql()).isTrue();
  }

  /** More than one only if the written values match the data. */
  private long saltsUsed(Finding fitted) throws SQLException {
    String sql = fitted.rewrites().get(0).sql();
    String salt = sql.replaceFirst("(?s).*\\b(salt(_for_\\w+)?)\\b.*", "$1");
    return number(sql.replace("e.id, e.kind, c.name FROM", "COUNT(DISTINCT c." + salt + ") FROM"));
  }

  private long largestOf64Partitions(String sql, String key) throws SQLException {
    String hash = dialect == Dialect.BIGQUERY ? "FARM_FINGERPRINT" : "FNV_HASH";
    String placed =
        sql.replace(
            "e.id, e.kind, c.name FROM", "ABS(MOD(" + hash + "(" + key + "), 64)) AS part FROM");
    return number(
        "SELECT MAX(n) FROM (SELECT COUNT(*) AS n FROM (" + placed + ") p GROUP BY part) c");
  }

  private long number(String sql) throws SQLException {
    return Long.parseLong(engine.query(sql).rows().get(0));
  }

  private static List<String> ids(Finding finding) {
    return finding.suggestions().stream().map(Suggestion::id).toList();
  }
}
