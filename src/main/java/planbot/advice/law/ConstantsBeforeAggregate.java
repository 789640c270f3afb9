package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.plan.Engine;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.SelectSteps;
import planbot.sql.Source;
import planbot.sql.Value;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * A list of constants that repeats every row, though no aggregate reads it.
 *
 * <pre>
 * SELECT p, APPROX_QUANTILES(v, 100)[OFFSET(p)] FROM t, UNNEST([50, 90]) p GROUP BY p
 *   →   SELECT p, q[OFFSET(p)] FROM (SELECT APPROX_QUANTILES(v, 100) AS q FROM t), UNNEST([50, 90]) p
 * </pre>
 */
final class ConstantsBeforeAggregate implements Law {
  static final Remedy REMEDY =
      Remedy.named("constants-last", "Cross join the constants after the aggregate")
          .about(
              "An `UNNEST` of distinct constants, such as percentiles, that is a group key and that no aggregate or filter reads.")
          .serves(Strategy.SHRINK_FIRST)
          .on(Engine.BIGQUERY)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Law.atJoins(query, ConstantsBeforeAggregate::at);
  }

  /** Whether the join only repeats each group, with the same aggregates in every copy. */
  static boolean fits(Join join) {
    Scope scope = join.scope();
    Source list = join.only(Side.RIGHT);
    return list != null
        && copies(list) > 1
        && scope.groupBy() != null
        && !scope.steps().hasSubtotals()
        && join.isInner()
        && join.using() == null
        && join.conditions().isEmpty()
        && !scope.steps().aggregates().isEmpty()
        && scope.steps().groupKeys().stream().anyMatch(key -> isElement(key, list))
        && Stream.of(
                Stream.of(scope.from()),
                scope.whereTerms().stream(),
                scope.steps().aggregates().stream().map(Call::node),
                scope.steps().groupKeys().stream().filter(key -> !isElement(key, list)))
            .flatMap(Function.identity())
            .noneMatch(part -> Binding.mayRead(part, list));
  }

  private static Stream<Waste> at(Join join) {
    Scope scope = join.scope();
    if (!fits(join) || !Reads.mayBeLarge(scope.sources())) {
      return Stream.empty();
    }
    Source list = requireNonNull(join.only(Side.RIGHT));
    return Waste.of(REMEDY, scope, Cause.EXPLODING_JOIN, "Multiplies rows before it aggregates")
        .at(list.node())
        .at(scope.steps().aggregates().stream().map(Call::node).toList())
        .because(
            "Every row is repeated for {} values of {}, and the same aggregates are computed for each.",
            copies(list),
            Reads.name(list))
        .saves(1 - 1.0 / copies(list), Site.Kind.JOIN, Site.Kind.AGGREGATE)
        .inWords("Aggregate without {}, and cross join it to the groups.", Reads.name(list))
        .fix(
            writer ->
                write(join, list, writer)
                    .saying("Aggregate once, and cross join {} to the groups", Reads.name(list)))
        .weighing(0.75);
  }

  /** How many values a list has; 0 unless they are written out, and differ. */
  private static long copies(Source list) {
    Node array = list.array();
    if (array == null || list.qualifier() == null || list.hasOptions()) {
      return 0;
    }
    List<String> texts = array.children().stream().map(Node::singleQuoted).toList();
    if (array.word().equals("GENERATE_ARRAY")
        && texts.size() > 1
        && texts.stream().allMatch(text -> text.matches("0|[1-9]\\d{0,8}"))) {
      long step = texts.size() > 2 ? Long.parseLong(texts.get(2)) : 1;
      return step == 0
          ? 0
          : (Long.parseLong(texts.get(1)) - Long.parseLong(texts.get(0))) / step + 1;
    }
    // Each of these has one spelling, so two that look different are.
    boolean differ =
        Set.copyOf(texts).size() == texts.size()
            && texts.stream()
                .allMatch(text -> text.matches("(0|[1-9]\\d{0,8})(\\.\\d{0,5}[1-9])?|'[\\w -]*'"));
    return differ ? list.listedValues().size() : 0;
  }

  private static boolean isElement(Node key, Source list) {
    return key.bare().isColumn() && Binding.readsOnly(key, list);
  }

  private static RewriteDraft write(Join join, Source list, SqlWriter writer) {
    Scope scope = join.scope();
    SelectSteps steps = scope.steps();
    Node groupBy = requireNonNull(scope.groupBy());
    SelectEditor editor = new SelectEditor(scope, writer);
    Decline.unless(
        scope.having() == null
            && scope.stars().isEmpty()
            && steps.subqueries().isEmpty()
            && !steps.callsUserFunctions()
            && !join.isInParentheses()
            && !join.isOptional()
            && !scope.script().isVolatile(scope.node()),
        "the SELECT does more than group its rows");
    List<Node> aggregates = steps.aggregates().stream().map(Call::node).toList();
    Map<Object, Node> keys = new LinkedHashMap<>();
    steps.groupKeys().stream()
        .filter(key -> !isElement(key, list) && !key.columns().isEmpty())
        .forEach(key -> keys.putIfAbsent(Value.of(key, scope.script()).identity(), key.bare()));

    List<Sql> items = new ArrayList<>();
    Set<String> names = new HashSet<>(Outputs.of(list).names());
    Set<Node> moved = new HashSet<>();
    for (Node value : Stream.concat(keys.values().stream(), aggregates.stream()).toList()) {
      Decline.unless(!scope.usesAliasIn(value), "an aggregate reads an alias");
      List<Node> uses =
          steps.usesOf(value).stream()
              .filter(use -> !groupBy.contains(use) && !scope.usesAliasIn(use))
              .filter(use -> aggregates.stream().noneMatch(it -> it.contains(use) && it != use))
              .filter(moved::add)
              .toList();
      if (uses.isEmpty() && aggregates.contains(value)) {
        continue;
      }
      Node item = uses.isEmpty() ? value : uses.get(0).parent();
      String name = nameOf(value, item, writer);
      Decline.unless(names.add(name.toLowerCase(Locale.ROOT)), "two of its keys have one name");
      items.add(
          value.isColumn() && value.spelling().equals(name)
              ? Sql.part(value)
              : Sql.as(value, name));
      for (Node use : uses) {
        if (use.parent().equals(item) && item.isItem()) {
          writer.replace(item, Sql.part(name));
        } else if (!use.text().equals(name)) {
          editor.replaceKeepingName(use, Sql.part(name));
        }
      }
    }

    SqlWriter without = writer.sibling();
    without.remove(join);
    Node from = scope.from();
    Sql grouped =
        Sql.of(
            "SELECT{}\n{}{}",
            Sql.items(items),
            without.copyFor(writer, from, from.start(), scope.lastOfInput().end()),
            // With no keys left, no rows would give one group where they gave none.
            keys.isEmpty() ? Sql.of("\nHAVING COUNT(*) > 0") : Sql.groupBy(keys.size()));
    Sql step =
        writer.addStep(scope, writer.fresh(scope.sources().get(0), "grouped"), grouped, null);
    writer.replace(from, from.start(), groupBy.end(), Sql.of("FROM {}\nCROSS JOIN {}", step, list));
    return RewriteDraft.same("Each row is then aggregated once, and only the groups are repeated.");
  }

  /** A whole select item keeps its name, and so does a column. */
  private static String nameOf(Node value, Node item, SqlWriter writer) {
    if (item.isItem()) {
      Decline.unless(item.alias() != null || value.isColumn(), "a result column has no name");
      return requireNonNullElse(item.alias(), value).spelling();
    }
    List<Node> read = value.columns();
    return value.isColumn()
        ? value.spelling()
        : writer.fresh(
            (read.isEmpty() ? "row" : read.get(0).name())
                + "_"
                + value.word().replaceAll("\\W", "").toLowerCase(Locale.ROOT));
  }
}
