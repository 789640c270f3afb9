package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Engine;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Comparison;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.Type;
import planbot.sql.Value;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * A series of days that each row is repeated for, of which a later filter keeps only some.
 *
 * <pre>
 * UNNEST(GENERATE_DATE_ARRAY(a, b)) d WHERE d &gt;= x   →   …(GREATEST(a, x), b)…
 * </pre>
 */
final class LongSeries implements Law {
  static final Remedy REMEDY =
      Remedy.named("cut-series", "Generate only the days that are kept")
          .about(
              "Each row's `GENERATE_DATE_ARRAY` of single days, where a later filter bounds the day by a constant date.")
          .serves(Strategy.SHRINK_FIRST)
          .on(Engine.BIGQUERY)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    boolean hasSeries =
        requireNonNull(query.script()).scopes().stream()
            .flatMap(scope -> scope.sources().stream())
            .anyMatch(LongSeries::isDaysOfEachRow);
    return hasSeries ? Law.inScopes(query, LongSeries::in) : Stream.empty();
  }

  private static Stream<Waste> in(Scope scope) {
    Map<Source, List<Comparison>> bySeries = new LinkedHashMap<>();
    for (Comparison test : Reads.constantBounds(scope).toList()) {
      Value day = Descent.lowestOwn(Value.of(test.left(), scope.script()));
      Source series = day == null ? null : day.source();
      if (series != null && isDaysOfEachRow(series)) {
        bySeries.computeIfAbsent(series, unused -> new ArrayList<>()).add(test);
      }
    }
    return bySeries.entrySet().stream().flatMap(each -> at(each.getKey(), each.getValue()));
  }

  private static boolean isDaysOfEachRow(Source source) {
    Node array = source.array();
    return array != null
        && array.word().equals("GENERATE_DATE_ARRAY")
        && source.isLateral()
        && !source.hasOptions()
        && (array.children().size() == 2
            || (array.children().size() == 3
                && array.child(2).text().matches("(?i)INTERVAL\\s+1\\s+DAY")));
  }

  private static Stream<Waste> at(Source series, List<Comparison> tests) {
    Node array = requireNonNull(series.array());
    Comparison start = uncut(array.child(0), tests, true);
    Comparison end = uncut(array.child(1), tests, false);
    // An end of today takes little off a series that reaches far back.
    if (start == null || !Reads.mayBeLarge(series.scope().sources())) {
      return Stream.empty();
    }
    Text name = Reads.name(series);
    return Waste.of(REMEDY, series.scope(), Cause.EXPLODING_JOIN, "Generates days that it drops")
        .at(series.node(), start.node())
        .because(
            "Each row is repeated for every day since its own start, and the filter on {} comes only afterwards.",
            name)
        .saves(0.8, Site.Kind.JOIN)
        .inWords("Start the series of {} no earlier than the filter does, with GREATEST.", name)
        .fix(
            writer -> {
              cut(array.child(0), "GREATEST", start, series.scope(), writer);
              if (end != null) {
                cut(array.child(1), "LEAST", end, series.scope(), writer);
              }
              return RewriteDraft.same("A row that ended before that start is then not repeated.")
                  .saying("Generate only the days that the filter on {} keeps", name);
            })
        .weighing(0.65);
  }

  /** A test that limits one end of the series, unless that end names its constant already. */
  private static @Nullable Comparison uncut(Node end, List<Comparison> tests, boolean isLow) {
    return tests.stream()
        .filter(test -> Bounds.limits(test, isLow) && !end.text().contains(test.right().text()))
        .findFirst()
        .orElse(null);
  }

  private static void cut(
      Node end, String function, Comparison test, Scope scope, SqlWriter writer) {
    Node day = test.right();
    Decline.unless(
        day.columns().isEmpty() || scope.script().scopeOf(day).equals(scope),
        "a column there could hide the filter's variable");
    writer.replace(
        end, function + "({}, {})", asDate(end, scope, writer), asDate(day, scope, writer));
  }

  /** A column there is a date already, and a string or a parameter only reads as one. */
  private static Sql asDate(Node value, Scope scope, SqlWriter writer) {
    boolean isDate =
        Types.of(value, scope.script()) == Type.DATE || !Binding.isConstant(value, scope.script());
    return isDate ? Sql.part(value) : writer.forms().asTime(value, Type.DATE);
  }
}
