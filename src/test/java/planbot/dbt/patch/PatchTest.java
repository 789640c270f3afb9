package planbot.dbt.patch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import planbot.advice.Forced;
import planbot.advice.TestDiagnoses;
import planbot.dbt.ManifestCatalog;
import planbot.dbt.Project;
import planbot.dbt.TestProject;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Finding;
import planbot.diagnosis.LateEvidence;
import planbot.diagnosis.Patch;
import planbot.diagnosis.Probe;
import planbot.diagnosis.Query;
import planbot.diagnosis.SqlPlace;
import planbot.diagnosis.Suggestion;
import planbot.diagnosis.Suggestion.Setting;
import planbot.diagnosis.Text;
import planbot.locate.Targets;
import planbot.plan.Run;
import planbot.plan.Site;
import planbot.service.Pipeline;
import planbot.sql.Catalog;
import planbot.sql.Cte;
import planbot.sql.Dialect;
import planbot.sql.Script;
import planbot.warehouse.bigquery.TestJob;

/**
 * Each case gives a model, the SQL that it compiled to, and what the file must become under real
 * git.
 */
class PatchTest {
  private static final String OR_JOIN = "split-or-join";
  private static final String NULL_KEY = "filter-null-key";
  private static final String ANTI_JOIN = "not-in-to-anti-join";

  private final TestProject project = new TestProject();
  private Dialect dialect = Dialect.REDSHIFT;
  @TempDir Path folder;

  @Test
  void repeatedTextKeepsItsRefsMacrosAndBranches() throws Exception {
    String after =
        patched(
            OR_JOIN,
            """
        {{ config(materialized='incremental') }}
        select o.id, {{ money('o.total') }} as total {# in cents #}
        from {{ ref('orders') }} o
        join {{ ref('people') }} p on p.id = o.buyer or p.id = o.seller
        where o.region = '{{ var("region") }}'
        {% if is_incremental() %} and o.day > (select max(day) from {{ this }}) {% endif %}
        """,
            """
        select o.id, round(o.total / 100, 2) as total
        from "dwh"."marts"."orders" o
        join "dwh"."marts"."people" p on p.id = o.buyer or p.id = o.seller
        where o.region = 'eu'
         and o.day > (select max(day) from "dwh"."marts"."m")
        """);
    assertThat(after)
        .doesNotContain("dwh", "'eu'", "round(")
        .contains("{# in cents #}", "union all");
    assertThat(after.split("\\{\\{ this }}", -1)).hasSameSizeAs(after.split("is_incremental", -1));
  }

  @Test
  void appliesHoweverTheFileBeginsAndEndsItsLines() throws Exception {
    String model =
        "select o.id\nfrom {{ ref('orders') }} o\nwhere o.id not in (select b.id from {{ ref('banned') }} b)\norder by 1";
    String compiled =
        "select o.id from dwh.marts.orders o where o.id not in (select b.id from dwh.marts.banned b) order by 1";
    for (String file :
        List.of(
            model,
            model + "\n",
            "\n\n" + model + "\n\n\n",
            "  " + model + " ",
            model.replace("\n", "\r\n") + "\r\n")) {
      project.model("m", "table", file);
      for (Project known : List.of(project.withFiles(), Project.of(project.manifest(), null))) {
        project.apply(folder, patch(ANTI_JOIN, compiled, known).diff());
        String after = Files.readString(folder.resolve("models/m.sql"));
        assertThat(after)
            .contains("NOT EXISTS", "{{ ref('banned') }}")
            .startsWith(file.substring(0, 14));
        assertThat(after.replace("\r\n", "").contains("\n")).isEqualTo(!file.contains("\r"));
      }
    }
  }

  @Test
  void theFirstTermOfAListTakesItsBlanksAlong() throws Exception {
    String model =
        "select o.id, p.name\nfrom {{ ref('orders') }} o\njoin {{ ref('people') }} p on p.id = o.buyer\nwhere o.is_paid\n  and o.total > p.credit\n";

    assertThat(
            patched(
                "shrink-join-side",
                model,
                model.replaceAll("\\{\\{ ref\\('(\\w+)'\\) }}", "dwh.marts.$1")))
        .contains("\nwhere o.total > p.credit");
  }

  @Test
  void anEditWhollyInsideABranchStaysThere() throws Exception {
    assertThat(
            patched(
                ANTI_JOIN,
                "select o.id from {{ ref('orders') }} o\n{% if is_incremental() %}where o.id not in (select t.id from {{ this }} t){% endif %}\n",
                "select o.id from dwh.marts.orders o where o.id not in (select t.id from dwh.marts.m t)"))
        .containsPattern(
            "(?s)is_incremental\\(\\) %}where .*not exists .*\\{\\{ this }}.*\\)\\{% endif %}\n$");
  }

  @Test
  void declinesWhatAnotherRunCouldGetWrong() {
    String join =
        "select o.id from {{ ref('orders') }} o join {{ ref('people') }} p on p.id = o.buyer";
    String compiled =
        "select o.id from dwh.marts.orders o join dwh.marts.people p on p.id = o.buyer";
    declines(
        NULL_KEY,
        join + "{% if is_incremental() %} or p.id is null{% endif %}",
        compiled,
        "that this run left out");
    declines(
        NULL_KEY,
        "select o.id from {{ ref('orders') }} o {{ join_people() }}",
        compiled,
        "a macro generates");
    declines(
        NULL_KEY,
        "select o.id from {{ ref('orders') }} o {% for t in ts %}join {{ t }} p on p.id = o.buyer {% endfor %}",
        compiled,
        "loop");
    declines(
        NULL_KEY,
        "{% if var('a') %}" + join + "{% else %}" + join + "{% endif %}",
        compiled,
        "more than one part");
    declines(NULL_KEY, join, compiled + " where o.day > 1", "does not match");
    declines(NULL_KEY, join.replace("people", "banned"), compiled, "does not match");
    declines(
        "sargable-range",
        "select id from {{ ref('orders') }} where date_trunc('day', at) = '{{ var(\"day\") }}'",
        "select id from dwh.marts.orders where date_trunc('day', at) = '2026-03-01'",
        "Jinja");
  }

  @Test
  void aMacroIsNotRepeatedWhereOurOwnListSpellsItByChance() throws Exception {
    String model =
        "with latest as (select k %s, max(v) as v, min(v) as w from %s group by 1, 2)\n"
            + "select p.id from %s p join latest on p.k = latest.k and p.src = latest.src";

    String patched =
        patched(
            "salt-join",
            model.formatted("{{ by_source() }}", "{{ ref('orders') }}", "{{ ref('people') }}"),
            model.formatted(", src", "dwh.marts.orders", "dwh.marts.people"));

    assertThat(patched).containsOnlyOnce("by_source");
  }

  @Test
  void theCommentAboveARemovedQualifyMovesWithItsWork() throws Exception {
    dialect = Dialect.BIGQUERY;
    String model =
        "select k, v\nfrom %s\n-- The latest of each\nqualify row_number() over (partition by k order by at_time desc) = 1";

    assertThat(
            patched(
                "array-agg-dedup",
                model.formatted("{{ ref('orders') }}"),
                model.formatted("dwh.marts.orders")))
        .containsPattern("-- The latest of each\\s+select array_agg");
  }

  @Test
  void declinesAFileThatHasChangedSinceTheManifest() {
    project.model(
        "m",
        "table",
        "select o.id from {{ ref('orders') }} o join {{ ref('people') }} p on p.id = o.buyer");
    project.files.merge("models/m.sql", " where 1 = 0", String::concat);
    assertThatThrownBy(
            () ->
                patch(
                    NULL_KEY,
                    "select o.id from dwh.marts.orders o join dwh.marts.people p on p.id = o.buyer",
                    project.withFiles()))
        .hasMessageContaining("has changed");
  }

  @Test
  void anEphemeralModelIsPatchedInItsOwnFileAndItsOtherReadersAreNamed() throws Exception {
    project
        .model(
            "clean",
            "ephemeral",
            "-- Kept.\nselect o.id from {{ ref('orders') }} o\nwhere o.id not in (select b.id from {{ ref('banned') }} b)\n")
        .withObjectProperty("config")
        .putObject("meta")
        .put("owner", "risk");
    project.model("other", "table", "select * from {{ ref('clean') }}");
    project.model("m", "table", "select * from {{ ref('clean') }}");
    String compiled =
        "with __dbt__cte__clean as (-- Kept.\nselect o.id from dwh.marts.orders o where o.id not in (select b.id from dwh.marts.banned b)\n) select * from __dbt__cte__clean";
    assertThat(patch(ANTI_JOIN, compiled, project.withFiles()).files())
        .containsExactly("models/clean.sql");
    DbtAdvisor advisor = new DbtAdvisor(query(compiled), project.withFiles());
    Finding finding = advisor.place(at(compiled, "not in"));
    assertThat(finding.place().source().url())
        .isEqualTo("https://git.example/blob/main/models/clean.sql#L3");
    assertThat(advisor.remark(List.of(finding)).plain())
        .isEqualTo("That ephemeral model is also used by other. Owner: risk.");
  }

  @Test
  void pointsIntoAMacro() {
    project.macro(
        "join_people",
        "{# Joins. #}\n\n",
        "{% macro join_people(alias) %}\njoin {{ ref('people') }} p\n  on p.id = {{ alias }}.buyer\n{% endmacro %}");
    project.model("m", "table", "select o.id\nfrom {{ ref('orders') }} o {{ join_people('o') }}");
    String compiled =
        "select o.id from dwh.marts.orders o join dwh.marts.people p on p.id = o.buyer";
    assertThat(
            new DbtAdvisor(query(compiled), project.withFiles())
                .place(at(compiled, "on p.id"))
                .place()
                .text()
                .plain())
        .isEqualTo("macros/all.sql:5, in the macro join_people, called at models/m.sql:2");
    assertThat(
            new DbtAdvisor(query(compiled), Project.of(project.manifest(), null))
                .place(at(compiled, "on p.id"))
                .place()
                .text()
                .plain())
        .isEqualTo("macros/all.sql, line 3 of the macro join_people, called at models/m.sql:2");
  }

  @Test
  void layoutBecomesConfiguration() throws Exception {
    project.model("m", "table", "select 1");
    project.model("people", "table", "select 1 as id\nunion all select 2\n");
    project.model(
        "orders",
        "incremental",
        "{{ config(\n    materialized='incremental',\n    dist='id',\n) }}\nselect 1 as id\n");
    Suggestion both =
        layout(
            project.withFiles(),
            new Setting("marts.people", Setting.Property.DIST_KEY, List.of("id")),
            new Setting("marts.orders", Setting.Property.DIST_KEY, List.of("buyer")));
    project.apply(folder, both.patch().diff());
    assertThat(folder.resolve("models/people.sql"))
        .content()
        .startsWith(
            "{# Joins on id then find their rows on the same slice. #}\n{{ config(dist='id') }}\n\nselect");
    assertThat(folder.resolve("models/orders.sql")).content().contains("    dist='buyer',\n)");
    assertThat(both.text().plain())
        .contains("full refresh of orders")
        .doesNotContain("refresh of people");
    assertThat(
            layout(
                    project.withFiles(),
                    new Setting("people", Setting.Property.DIST_STYLE, List.of("ALL")))
                .probe())
        .isNull();
    assertThat(
            layout(
                    project.withFiles(),
                    new Setting("raw.people", Setting.Property.DIST_STYLE, List.of("ALL")))
                .text()
                .plain())
        .isEqualTo("Change it.");
    assertThat(
            layout(null, new Setting("people", Setting.Property.SORT_KEY, List.of("day")))
                .text()
                .plain())
        .contains("If dbt builds people, set sort=['day']");
  }

  @ParameterizedTest
  @EnumSource(Dialect.class)
  void aMatchIsBoundedByTheNewRowsAndNeverByAWindow(Dialect engine) throws Exception {
    dialect = engine;
    project
        .model("m", "incremental", "{{ config(unique_key='id') }}\nselect 1 as id\n")
        .withObjectProperty("config")
        .put("unique_key", "id")
        .put("sort", "seen")
        .putObject("partition_by")
        .put("field", "seen");
    Setting setting = new Setting("dwh.marts.m", Setting.Property.MATCH_BOUND, List.of("seen"));
    Suggestion bound = layout(project.withFiles(), setting);
    project.apply(folder, bound.patch().diff());
    assertThat(folder.resolve("models/m.sql")).content().contains("meta={'match_range': 'seen'}");
    assertThat(folder.resolve(bound.patch().files().get(1)))
        .content()
        .contains("min({{ column }})", " is null")
        .doesNotContain("current_");
    assertThat(bound.text().plain()).contains("A key must keep its seen");

    project.macro(
        "default__get_merge_sql", "", "{% macro default__get_merge_sql() %}{% endmacro %}");
    assertThat(layout(project.withFiles(), setting).patch() == null)
        .isEqualTo(engine == Dialect.BIGQUERY);
  }

  @Test
  void aPackagesModelIsConfiguredInTheProjectsOwnFile() throws Exception {
    ObjectNode model = project.model("people", "table", "select 1").put("package_name", "crm");
    model.putArray("fqn").add("crm").add("marts").add("people");
    String added =
        "      people:\n        # Joins on id then find their rows on the same slice.\n        +dist: 'id'\n";
    Map.of(
            "name: shop", "name: shop\n\nmodels:\n  crm:\n    marts:\n" + added,
            "models:\n  shop:\n    +schema: a\n",
                "models:\n  crm:\n    marts:\n" + added + "  shop:\n    +schema: a\n",
            "models:\n  crm:\n    marts: # ours\n      +tags: a\n",
                "models:\n  crm:\n    marts: # ours\n" + added + "      +tags: a\n",
            "models:\n  crm:\n    marts:\n      people:\n        dist: all\n",
                "models:\n  crm:\n    marts:\n      people:\n        dist: 'id'\n")
        .forEach(
            (before, after) -> {
              project.files.put("dbt_project.yml", before);
              Patch patch =
                  layout(
                          project.withFiles(),
                          new Setting("marts.people", Setting.Property.DIST_KEY, List.of("id")))
                      .patch();
              assertThatCode(() -> project.apply(folder, patch.diff())).doesNotThrowAnyException();
              assertThat(folder.resolve("dbt_project.yml")).content().isEqualTo(after);
            });
  }

  @Test
  void aPlaceholderIsNotPatched() {
    project.model("people", "table", "--placeholder--");
    Suggestion advice =
        layout(
            Project.of(project.manifest(), null),
            new Setting("marts.people", Setting.Property.DIST_KEY, List.of("id")));
    assertThat(advice.patch()).isNull();
    assertThat(advice.text().plain()).contains("Set dist='id' in models/people.sql");
  }

  @Test
  void aViewOverAnIncrementalTableIsNotMadeATable() {
    String sql = "select a.id from dwh.marts.v a join dwh.marts.v b on a.id = b.id";
    for (String beneath : List.of("incremental", "table")) {
      project.model("orders", beneath, "select 1 as id");
      project.model("v", "view", "select id from {{ ref('orders') }}");
      project.model("m", "table", sql.replace("dwh.marts.v", "{{ ref('v') }}"));
      Script script =
          Script.parse(sent(sql), dialect, ManifestCatalog.of(project.manifest(), sql, dialect));
      Suggestion advice =
          StoredModel.restate(
              Suggestion.saying("x"),
              Cte.in(script).get(0),
              new SourceMap(project.withFiles(), script, project.manifest().byId("model.shop.m")));
      assertThat(advice.patch() == null).isEqualTo(beneath.equals("incremental"));
      assertThat(advice.text().plain().contains("materialized")).isEqualTo(beneath.equals("table"));
    }
  }

  @Test
  void theTargetsScanIsToldFromTheWatermarksAndBoundedByItsPartitionColumn() {
    String model = "select id, day, seen from %s where seen > (select max(seen) from %s)";
    project
        .model(
            "m",
            "incremental",
            "{{ config(unique_key='id') }}\n"
                + model.formatted("{{ ref('orders') }}", "{{ this }}"))
        .withObjectProperty("config")
        .put("unique_key", "id")
        .putObject("partition_by")
        .put("field", "day")
        .put("data_type", "date");
    Run run =
        TestJob.lasting(600)
            .sql(
                "/* {\"node_id\": \"model.shop.m\"} */ merge into `dwh`.`marts`.`m` as DBT_INTERNAL_DEST using (\n"
                    + model.formatted("`dwh`.`marts`.`orders`", "`dwh`.`marts`.`m`")
                    + "\n) as DBT_INTERNAL_SOURCE on DBT_INTERNAL_SOURCE.id = DBT_INTERNAL_DEST.id when matched then update set day = DBT_INTERNAL_SOURCE.day")
            .bytes(9e12)
            .stage("Input", 0, 600)
            .step("READ", "$1:id, $2:day, $3:seen", "FROM dwh.marts.m")
            .workers(20_000, 20_000)
            .rows(4e10, 4e10)
            .phase("read", 40, 60)
            .figure("slotMs", 8e8)
            .run();

    List<Suggestion> advice =
        Pipeline.diagnose(run, LateEvidence.NOTHING, project.withFiles())
            .findings()
            .get(0)
            .suggestions();

    assertThat(advice).extracting(Suggestion::id).containsExactly("prune-merge-target");
    assertThat(advice.get(0).patch().diff()).contains("meta={'match_range': 'day'}");
  }

  @Test
  void aRepeatedCteBecomesAModel() throws Exception {
    String sql =
        "with base as (select id, total from %s),\nbig as (\n  select id from base where total > 9\n)\nselect a.id from big a join big b on a.id = b.id\n";
    project.model(
        "m",
        "table",
        "{{ config(tags=['daily'], dist='id') }}\n" + sql.formatted("{{ ref('orders') }}"));
    Script script = query(sql.formatted("dwh.marts.orders")).script();
    Supplier<Suggestion> restated =
        () ->
            StoredModel.restate(
                Suggestion.saying("x"),
                Cte.in(script).get(1),
                new SourceMap(
                    project.withFiles(), script, project.manifest().byId("model.shop.m")));
    project.apply(folder, restated.get().patch().diff());
    assertThat(folder.resolve("models/m.sql"))
        .content()
        .contains("big as (\n  select * from {{ ref('m__big') }}\n)");
    assertThat(folder.resolve("models/m__big.sql"))
        .content()
        .contains("{{ config(materialized='table', tags=['daily']) }}")
        .contains("{{ ref('orders') }}")
        .endsWith("select * from big\n");

    project.model(
        "m",
        "incremental",
        sql.formatted("{{ ref('orders') }}{% if is_incremental() %} where 1 = 0{% endif %}"));
    assertThat(restated.get().patch()).isNull();
    assertThat(restated.get().text().plain()).contains("a model of its own", "There is no patch");
  }

  @Test
  void aUniqueTestJoinsWhateverPropertiesThereAre() throws Exception {
    project.apply(
        folder,
        UniqueTest.of(project.manifest().byId("model.shop.people"), "id", project.withFiles())
            .diff());
    assertThat(folder.resolve("models/_people.yml"))
        .content()
        .contains("- name: id\n        data_tests: [unique]");
    project.model("people", "table", "select 1").put("patch_path", "shop://models/all.yml");
    String head = "# 😀\nmodels:\n  - name: people\n";
    Map<String, String> cases =
        Map.of(
            "", "    columns:\n      - name: id\n        data_tests: [unique]\n",
            "    columns:\n    - name: age\n",
                "    columns:\n    - name: id\n      data_tests: [unique]\n    - name: age\n",
            "    columns:\n      - name: id # key\n",
                "    columns:\n      - name: id # key\n        data_tests: [unique]\n",
            "    columns:\n      - name: id\n        tests: [not_null]\n",
                "    columns:\n      - name: id\n        tests: [unique, not_null]\n",
            "    columns:\n      - name: id\n        data_tests:\n          - not_null\n",
                "    columns:\n      - name: id\n        data_tests:\n          - unique\n          - not_null\n");
    for (Map.Entry<String, String> each : cases.entrySet()) {
      project.files.put("models/all.yml", head + each.getKey());
      project.apply(
          folder,
          UniqueTest.of(project.manifest().byId("model.shop.people"), "id", project.withFiles())
              .diff());
      assertThat(folder.resolve("models/all.yml")).content(UTF_8).isEqualTo(head + each.getValue());
    }
  }

  @Test
  void aKeyIsTestedOnlyWhereTheJoinReadsAllOfTheModel() {
    Function<String, AssumedKey> keyOf =
        people ->
            AssumedKey.of(
                Targets.of(
                        Site.Kind.JOIN,
                        query(
                                "with p as ("
                                    + people
                                    + ") select 1 from dwh.marts.orders o left join p on p.id = o.buyer")
                            .script())
                    .get(0),
                project.manifest());
    assertThat(keyOf.apply("select * from dwh.marts.people"))
        .isEqualTo(new AssumedKey(project.manifest().byId("model.shop.people"), List.of("id")));
    assertThat(keyOf.apply("select * from dwh.marts.people where is_current")).isNull();
  }

  private Suggestion layout(Project known, Setting... settings) {
    return new LayoutAdvice(query("select 1"), known)
        .restate(
            Suggestion.saying("Change it.")
                .running(Probe.command(Text.EMPTY, "ALTER"))
                .setting(List.of(settings)));
  }

  private void declines(String id, String model, String compiled, String reason) {
    project.model("m", "incremental", model);
    assertThatThrownBy(() -> patch(id, compiled, project.withFiles()))
        .isInstanceOf(Decline.class)
        .hasMessageContaining(reason);
  }

  private String patched(String id, String model, String compiled) throws Exception {
    project.model("m", "incremental", model);
    project.apply(folder, patch(id, compiled, project.withFiles()).diff());
    return Files.readString(folder.resolve("models/m.sql"));
  }

  private Patch patch(String id, String compiled, Project known) {
    return new DbtAdvisor(query(compiled), known)
        .patch(Forced.rewrite(id, sent(compiled), dialect));
  }

  private Finding at(String compiled, String words) {
    return TestDiagnoses.finding(Cause.SKEW, null)
        .at(new SqlPlace(1, null, null, 1, sent(compiled).indexOf(words), words, null), null);
  }

  private Query query(String compiled) {
    return Forced.query(sent(compiled), dialect, Catalog.EMPTY);
  }

  private static String sent(String compiled) {
    return "/* {\"node_id\": \"model.shop.m\"} */\ncreate table dwh.marts.m__dbt_tmp as (\n"
        + compiled
        + "\n);";
  }
}
