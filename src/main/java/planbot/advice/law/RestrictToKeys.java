package planbot.advice.law;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.SourceFilters;
import planbot.sql.Subquery;
import planbot.sql.Value;
import planbot.sql.fact.Bound;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * A large input that is grouped or ranked whole, and then joined to the few keys that a filter
 * left.
 */
final class RestrictToKeys implements Law {
  static final Remedy REMEDY =
      Remedy.named("restrict-to-keys", "Keep only the keys that will be joined")
          .about(
              "An input with no bound is grouped or ranked by a key, and then joined on it to a filtered side, or tested with `IN`. `IN` keeps that side's keys first, or `EXISTS` for a key of several columns. It reads the filtered side once more.")
          .serves(Strategy.READ_LESS)
          .rewritesByLaw();

  /**
   * The keys that a value must be among.
   *
   * @param few what gives them
   * @param query of them, as IN takes it
   * @param pairs the columns of {@code few} that it is joined on, by the values that they equal
   */
  private record Keys(List<Source> few, Node test, Supplier<Sql> query, Map<Value, String> pairs) {}

  @Override
  public Stream<Waste> find(Query query) {
    return Stream.concat(
        Law.atJoins(
            query,
            join ->
                Stream.of(Side.values())
                    .filter(side -> !join.preserves(side))
                    .flatMap(side -> joined(join, side))),
        Law.inScopes(
            query, scope -> scope.whereTerms().stream().flatMap(term -> listed(scope, term))));
  }

  private static Stream<Waste> joined(Join join, Side side) {
    Source large = join.only(side);
    return join.equalities().stream()
        .filter(
            equal -> large != null && large.subquery() != null && equal.on(side).source() != null)
        .flatMap(
            equal -> {
              Key other = equal.on(side.other());
              Source few = other.source();
              if (few == null || !few.isPlain() || !isNarrow(few)) {
                return Stream.empty();
              }
              Supplier<Sql> query =
                  () -> {
                    Decline.unless(other.isColumn(), "the key is computed");
                    return Sql.nested(
                        Sql.select(
                            List.of(few.spell(other.columns().get(0).name())),
                            few,
                            SelectEditor.ownFilters(few)));
                  };
              Keys keys =
                  new Keys(
                      List.of(few),
                      requireNonNullElse(join.on(), join.keyword()),
                      query,
                      pairs(join, side, few));
              return at(
                  Value.of(equal.on(side), join.scope().script()),
                  keys,
                  join.sources(side.other()));
            })
        .limit(1);
  }

  private static Map<Value, String> pairs(Join join, Side side, Source few) {
    Map<Value, String> pairs = new LinkedHashMap<>();
    for (Join.Equality equal : join.equalities()) {
      Key other = equal.on(side.other());
      if (other.isColumn() && few.equals(other.source()) && equal.on(side).source() != null) {
        pairs.put(Value.of(equal.on(side), join.scope().script()), other.columns().get(0).name());
      }
    }
    return pairs;
  }

  /** No engine takes a semi-join down through a window or an aggregate. */
  private static Stream<Waste> listed(Scope scope, Node term) {
    Comparison test = Comparison.of(term).filter(it -> it.operator().equals("IN")).orElse(null);
    Subquery list =
        test == null || test.subquery() == null
            ? null
            : Subquery.of(test.right().bare(), scope.script());
    Scope select = list == null ? null : list.select();
    if (test == null
        || list == null
        || select == null
        || list.isCorrelated()
        || list.with() != null
        || select.sources().isEmpty()
        || !test.left().bare().isColumn()
        || select.sources().stream().noneMatch(RestrictToKeys::isNarrow)) {
      return Stream.empty();
    }
    Keys keys =
        new Keys(
            select.sources(),
            term,
            () -> {
              Decline.unless(
                  select.node().subqueries().isEmpty() && !list.isLimited(),
                  "the list has a subquery or a limit");
              return Sql.part(test.right());
            },
            Map.of());
    return at(Value.of(test.left().bare(), scope.script()), keys, select.sources());
  }

  /** Null unless the key comes from one table, and a filter can follow it there. */
  private static @Nullable Descent onlyWay(Value key) {
    List<Descent> ways = Descent.from(key);
    return ways.size() == 1 && ways.get(0).isOpen() ? ways.get(0) : null;
  }

  private static boolean staysAColumn(Descent way) {
    return way.values().stream().allMatch(value -> value.column() != null);
  }

  private static Stream<Waste> at(Value key, Keys keys, List<Source> otherSide) {
    Descent way = onlyWay(key);
    if (way == null) {
      return Stream.empty();
    }
    Source table = way.stored().source();
    Scope step =
        way.scopes().stream()
            .filter(scope -> scope.steps().groups() || !scope.steps().windows().isEmpty())
            .reduce((outer, inner) -> inner)
            .orElse(null);
    if (step == null
        || Reads.isSmall(table)
        || !way.scopes().contains(way.lowestPrivate(step::equals).scope())
        || way.scopes().stream().anyMatch(RestrictToKeys::isNarrowed)
        || ColumnLineage.stored(otherSide).contains(table)) {
      return Stream.empty();
    }
    Source few = keys.few.get(0);
    Text name = Reads.name(table);
    Text kept =
        few.label().equals(table.label())
            ? Text.of("its filtered rows")
            : Text.of("the filtered {}", Reads.name(few));
    return Waste.of(REMEDY, key.scope(), Cause.PRUNING, "Works through all of " + table.label())
        .at(Reads.input(table))
        .at(Stream.ofNullable(step.groupBy()).toList())
        .at(keys.test)
        .because(
            "{} {} all of {}, though only the keys of {} are kept.",
            Reads.name(step),
            step.steps().groups() ? "groups" : "ranks",
            name,
            kept)
        .of(List.of(table))
        .saves(0.6, Site.Kind.AGGREGATE, Site.Kind.WINDOW, Site.Kind.SORT, Site.Kind.JOIN)
        .droppedAt(Site.Kind.JOIN)
        .inWords(
            "In {}, keep only the keys of {} first. The results stay the same.",
            Reads.name(step),
            kept)
        .fix(
            writer ->
                write(way, step, keys, writer)
                    .saying("Keep only the keys of {} when reading {}", kept, name))
        .weighing(0.6);
  }

  /** Whether it is bounded in time, or already tied to a list of keys. */
  private static boolean isNarrowed(Scope scope) {
    return scope.joins().stream()
            .anyMatch(join -> join.isInner() && !join.sources(Side.RIGHT).get(0).isLateral())
        || scope.whereTerms().stream()
            .anyMatch(term -> !term.subqueries().isEmpty() || hasStart(term, scope.script()));
  }

  /** A recent range, one day or one listed value leaves few of the keys. */
  private static boolean isNarrow(Source few) {
    Script script = few.scope().script();
    return ColumnLineage.feeding(List.of(few)).stream()
        .flatMap(source -> SourceFilters.narrowing(source.node(), source.scope()).stream())
        .anyMatch(
            term ->
                hasStart(term, script)
                    || Bounds.comparisons(term)
                        .anyMatch(
                            test ->
                                test.operator().equals("=")
                                    && test.right().isString()
                                    && Binding.columnOf(test.left(), script) != null));
  }

  /** From any start in time, a fixed one or another query's included. */
  private static boolean hasStart(Node term, Script script) {
    return Bounds.comparisons(term)
        .filter(
            test ->
                Bounds.limits(test, true)
                    && !test.left().columns().isEmpty()
                    && test.right().columns().stream()
                        .allMatch(column -> Binding.isConstant(column, script)))
        .anyMatch(
            test -> !test.right().subqueries().isEmpty() || Bound.of(test, true).isTime(script));
  }

  private static RewriteDraft write(Descent way, Scope step, Keys keys, SqlWriter writer) {
    List<Scope> allowed = way.scopes().subList(way.scopes().indexOf(step), way.scopes().size());
    Predicate<Scope> canRead =
        scope ->
            allowed.contains(scope) && keys.few.stream().allMatch(few -> few.isInSightOf(scope));
    Value lowest = way.lowestPrivate(canRead);
    ColumnLineage.Column stored = Decline.ifNull(lowest.column(), "the key is computed");
    Scope reader = lowest.scope();
    SelectEditor unused = new SelectEditor(reader, writer);
    List<Node> read = keys.few.stream().map(Source::node).toList();
    Decline.unless(
        allowed.contains(reader) && read.stream().noneMatch(reader.node()::contains),
        "the filtered side is defined after the step that would read it");
    Decline.unless(staysAColumn(way), "the key is computed");
    SelectEditor.requireRepeatable(
        Stream.concat(read.stream(), keys.test.subqueries().stream()).toList(),
        way.values().get(0).script());
    // One part of a key, such as a tenant, may keep nearly every row.
    List<Object> tests = equalities(keys, stored.source(), canRead);
    Source few = keys.few.get(0);
    if (tests.size() > 1 && canCorrelate(few, stored.source())) {
      tests.addAll(SelectEditor.ownFilters(few));
      writer.addFilter(reader, Sql.exists(few, tests));
    } else {
      writer.addFilter(
          reader, Sql.of("{} IN {}", stored.source().spell(stored.name()), keys.query.get()));
    }
    return RewriteDraft.same(
        "Other keys are then dropped before the work is done for them; it reads {} once more.",
        Reads.name(few));
  }

  /** The parts of the key that reach this read, each set equal to its column of the few. */
  private static List<Object> equalities(Keys keys, Source read, Predicate<Scope> canRead) {
    List<Object> tests = new ArrayList<>();
    keys.pairs.forEach(
        (value, name) -> {
          Descent way = onlyWay(value);
          ColumnLineage.Column own =
              way != null && staysAColumn(way) ? way.lowestPrivate(canRead).column() : null;
          if (own != null && own.source().equals(read)) {
            tests.add(Sql.equal(keys.few.get(0).spell(name), read.spell(own.name())));
          }
        });
    return tests;
  }

  /** Whether a subquery over the few can name the read's columns, and the engine allows it. */
  private static boolean canCorrelate(Source few, Source read) {
    String outer = read.qualifier();
    String inner = few.qualifier();
    return outer != null
        && inner != null
        && !Outputs.of(few).names().contains(outer.toLowerCase(Locale.ROOT))
        && !Names.unquote(outer).equalsIgnoreCase(Names.unquote(inner))
        && (few.scope().script().dialect().correlatesOverWindows() || !Reads.isWorkedOut(few));
  }
}
