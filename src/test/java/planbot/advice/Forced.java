package planbot.advice;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import planbot.advice.keys.HotKeys;
import planbot.advice.keys.KeyUniqueness;
import planbot.advice.law.Laws;
import planbot.advice.law.Waste;
import planbot.advice.offer.Remedies;
import planbot.advice.rewrite.BucketRangeJoin;
import planbot.advice.rewrite.FilterNullKey;
import planbot.advice.rewrite.SaltJoin;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.ExperimentResults;
import planbot.diagnosis.KeyCounts;
import planbot.diagnosis.Probe;
import planbot.diagnosis.Query;
import planbot.diagnosis.Rewrite;
import planbot.locate.Problem;
import planbot.locate.Target;
import planbot.locate.Targets;
import planbot.plan.Engine;
import planbot.plan.Site;
import planbot.plan.Statement;
import planbot.sql.Catalog;
import planbot.sql.Dialect;
import planbot.sql.Key;
import planbot.sql.Script;
import planbot.sql.write.SqlWriter;

/** Applies rewrites wherever they could apply, whatever a plan might say. */
public final class Forced {
  private Forced() {}

  /** A rewrite, or why it declined. */
  public record Attempt(String id, Rewrite rewrite, String reason) {}

  public static List<Remedy> rewrites() {
    return Remedies.ALL.stream().filter(remedy -> remedy.form() == Remedy.Form.REWRITE).toList();
  }

  public static List<Attempt> everywhere(String sql, Dialect dialect) {
    return everywhere(sql, dialect, Catalog.EMPTY);
  }

  public static List<Attempt> everywhere(String sql, Dialect dialect, Catalog catalog) {
    Query query = query(sql, dialect, catalog);
    List<Attempt> attempts = new ArrayList<>();
    for (Remedy remedy : rewrites()) {
      for (Site.Kind kind :
          remedy.engines().contains(query.run().engine()) ? remedy.kinds() : Set.<Site.Kind>of()) {
        Targets.of(kind, query.script())
            .forEach(target -> attempts.add(attempt(remedy, query, target)));
      }
    }
    attempts.addAll(byLaws(query));
    return attempts;
  }

  /** The fix for each waste that a law finds, unless the remedy's own edit has been tried there. */
  private static List<Attempt> byLaws(Query query) {
    List<Attempt> attempts = new ArrayList<>();
    for (Waste waste : Laws.ALL.stream().flatMap(law -> law.find(query)).toList()) {
      Remedy remedy = waste.remedy();
      if (waste.fix() != null
          && (waste.target() == null || waste.target().kind() == Site.Kind.SCAN)) {
        try {
          SqlWriter writer = new SqlWriter(query.script());
          attempts.add(
              new Attempt(
                  remedy.id(),
                  Rewriter.finish(remedy.id(), remedy.title(), writer, waste.fix().apply(writer))
                      .rewrite(),
                  null));
        } catch (Decline declined) {
          attempts.add(new Attempt(remedy.id(), null, declined.reason()));
        }
      }
    }
    return attempts;
  }

  /** As if a plan had said that each join's right side is the larger, or that both are large. */
  public static List<Attempt> withLargerRightSide(String sql, Dialect dialect, Catalog catalog) {
    Query query = query(sql, dialect, catalog);
    List<Attempt> attempts = new ArrayList<>();
    for (Site.Kind kind : List.of(Site.Kind.JOIN, Site.Kind.LOOP_JOIN)) {
      for (Target join : Targets.of(kind, query.script())) {
        Target sized = sized(join, 1, 1_001);
        attempts.add(attempt(BucketRangeJoin.REMEDY, query, sized(join, 1_000_000, 50_000)));
        attempts.add(attempt(BucketRangeJoin.REMEDY, query, sized(join, 50_000, 1_000_000)));
        rewrites().stream()
            .filter(
                remedy ->
                    remedy.kinds().contains(kind)
                        && remedy.engines().contains(query.run().engine()))
            .forEach(remedy -> attempts.add(attempt(remedy, query, sized)));
      }
    }
    return attempts;
  }

  static Target sized(Target join, long... rows) {
    List<Target.Input> inputs =
        IntStream.range(0, 2)
            .mapToObj(
                i ->
                    new Target.Input(
                        join.inputs().get(i).relation(),
                        join.inputs().get(i).keys(),
                        new Site.Side(List.of(), List.of(), rows[i], 99, false)))
            .toList();
    return new Target(join.kind(), join.node(), join.scope(), inputs);
  }

  public static Attempt first(String id, String sql, Dialect dialect) {
    return first(id, sql, dialect, Catalog.EMPTY);
  }

  public static Attempt first(String id, String sql, Dialect dialect, Catalog catalog) {
    List<Attempt> attempts =
        everywhere(sql, dialect, catalog).stream()
            .filter(attempt -> attempt.id().equals(id))
            .toList();
    return attempts.stream()
        .filter(attempt -> attempt.rewrite() != null)
        .findFirst()
        .orElseGet(() -> attempts.get(0));
  }

  public static Rewrite rewrite(String id, String sql, Dialect dialect) {
    return rewrite(id, sql, dialect, Catalog.EMPTY);
  }

  public static Rewrite rewrite(String id, String sql, Dialect dialect, Catalog catalog) {
    Attempt attempt = first(id, sql, dialect, catalog);
    assertThat(attempt.reason()).as(id).isNull();
    return attempt.rewrite();
  }

  /**
   * The rewrites that are fitted to a probe's result, as if each join's probe had found these hot.
   */
  public static List<Attempt> fitted(String sql, Dialect dialect, Catalog catalog, Random random) {
    Query query = query(sql, dialect, catalog);
    List<Attempt> attempts = new ArrayList<>();
    for (Target join :
        sql.contains("lefts") ? List.<Target>of() : Targets.of(Site.Kind.JOIN, query.script())) {
      List<String> keys =
          join.input(join.larger()).keys().stream().map(Key::text).distinct().toList();
      List<KeyCounts.Value> hot = new ArrayList<>();
      for (int i = random.nextInt(3); i >= 0; i--) {
        hot.add(
            KeyCounts.Value.of(
                keys.stream()
                    .map(
                        key ->
                            key.contains("_at")
                                ? "2026-03-0" + (1 + random.nextInt(2))
                                : "" + (random.nextInt(4) - 1))
                    .toList(),
                20,
                20));
      }
      if (random.nextBoolean()) {
        hot.add(new KeyCounts.Value(KeyCounts.Kind.NULL, List.of(), 20, 20));
      }
      Query probed = TestDiagnoses.knowing(query, ExperimentResults.of("", new KeyCounts(hot)));
      attempts.add(attempt(SaltJoin.REMEDY, probed, join));
      if (hot.stream().anyMatch(value -> value.kind() == KeyCounts.Kind.PLACEHOLDER)) {
        attempts.add(attempt(FilterNullKey.SENTINELS, probed, join));
      }
    }
    return attempts;
  }

  /** Every probe that the statement's joins, groups and windows give. */
  public static List<Probe> probes(String sql, Dialect dialect) {
    Query query = query(sql, dialect, Catalog.EMPTY);
    List<Probe> probes = new ArrayList<>();
    for (Site.Kind kind : List.of(Site.Kind.JOIN, Site.Kind.AGGREGATE, Site.Kind.WINDOW)) {
      for (Target target : Targets.of(kind, query.script())) {
        for (Remedy remedy :
            kind == Site.Kind.JOIN
                ? List.of(HotKeys.REMEDY, KeyUniqueness.REMEDY)
                : List.of(HotKeys.REMEDY)) {
          try {
            probes.add(remedy.action().apply(problem(query, target)).probe());
          } catch (Decline declined) {
            // Not every place has a key to probe.
          }
        }
      }
    }
    return probes;
  }

  public static Query query(String sql, Dialect dialect, Catalog catalog) {
    Query query =
        TestDiagnoses.query(
            dialect == Dialect.BIGQUERY ? Engine.BIGQUERY : Engine.REDSHIFT,
            Statement.of(sql),
            catalog);
    if (query.script() == null) {
      // Throws the parser's own reason.
      Script.parse(sql, dialect);
    }
    return query;
  }

  public static Attempt attempt(Remedy remedy, Query query, Target target) {
    try {
      return new Attempt(
          remedy.id(), remedy.action().apply(problem(query, target)).rewrite(), null);
    } catch (Decline declined) {
      return new Attempt(remedy.id(), null, declined.reason());
    }
  }

  private static Problem problem(Query query, Target target) {
    return new Problem(
        query, TestDiagnoses.finding(Cause.EXPLODING_JOIN, Site.some(target.kind())), target, "");
  }
}
