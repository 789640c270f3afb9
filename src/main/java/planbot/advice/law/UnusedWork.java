package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.Conditions;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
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
import planbot.sql.Spelling;
import planbot.sql.Subquery;
import planbot.sql.Usage;
import planbot.sql.WindowCall;
import planbot.sql.fact.Certainty;
import planbot.sql.fact.Needs;
import planbot.sql.fact.UniqueKeys;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * A left join or a window whose result nothing goes on to use. A view is left alone, since others
 * may use it.
 */
final class UnusedWork implements Law {
  static final Remedy JOIN =
      Remedy.named("drop-unused-join", "Drop the join that nothing uses")
          .about(
              "A left join none of whose columns reaches the result. The results are the same if it matches at most one row, or if repeats are removed later.")
          .serves(Strategy.SKIP_NEEDLESS)
          .rewritesByLaw();
  static final Remedy COLUMN =
      Remedy.named("drop-unused-window", "Drop the window that nothing uses")
          .about(
              "A window whose column no later step reads. While it is there, no filter passes it.")
          .serves(Strategy.SKIP_NEEDLESS)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Stream.concat(
        Law.atJoins(
            query, join -> join.scope().script().viewName() == null ? join(join) : Stream.empty()),
        Law.inScopes(
            query,
            scope ->
                scope.script().viewName() == null && !scope.steps().windows().isEmpty()
                    ? windows(scope)
                    : Stream.empty()));
  }

  private static Stream<Waste> join(Join join) {
    Scope scope = join.scope();
    Source source = join.only(Side.RIGHT);
    if (source == null || !(join.type().equals("LEFT") || source.isLateral())) {
      return source == null ? Stream.empty() : innerJoin(join, source);
    }
    List<Node> own = Stream.concat(Stream.of(source.node()), Stream.ofNullable(join.on())).toList();
    Set<String> needed = Needs.of(source, own);
    List<Node> dead =
        Needs.unusedItems(scope).stream().filter(item -> Binding.mayRead(item, source)).toList();
    boolean namesKey =
        Outputs.listed(join.using()).stream()
            .flatMap(name -> scope.columnsOf(source, name).stream())
            .anyMatch(use -> dead.stream().noneMatch(item -> item.contains(use)));
    if (needed != null && !needed.isEmpty() && givesOnlyItsKey(join, source, needed)) {
      return Waste.of(JOIN, scope, Cause.HEAVY_COMPUTE, "Joins only for the key")
          .at(own)
          .because("{} gives only the key that it is joined on.", Reads.name(source))
          .of(List.of(source))
          .saves(0.7)
          .inWords(
              "If every key has one match in {}, take the key from the other side and drop the join. A key with no match is NULL today.",
              Reads.name(source))
          .weighing(0.35);
    }
    if (needed == null
        || namesKey
        || !Outputs.listed(join.using()).containsAll(needed)
        || !Reads.hasData(source.isLateral() ? scope.sources() : List.of(source))) {
      return Stream.empty();
    }
    Text name = source.isLateral() ? Text.of("the array") : Reads.name(source);
    Waste.Builder waste =
        Waste.of(JOIN, scope, Cause.HEAVY_COMPUTE, "Joins what it never uses")
            .at(source.node())
            .at(own)
            .at(dead)
            .because("No column of {} reaches the result.", name)
            .of(List.of(source))
            .saves(0.7);
    // An array's rows may be there to be counted.
    return source.isLateral()
        ? scope.steps().groups()
            ? Stream.empty()
            : waste
                .of(scope.sources())
                .inWords(
                    "Drop the UNNEST. Each row then comes once, and not once for each element.")
                .weighing(0.5)
        : waste
            .inWords(
                "Drop the join to {}, and the columns that come from it. If it repeated rows, those repeats go.",
                name)
            .fix(writer -> dropJoin(join, source, dead, writer).saying("Drop the join to {}", name))
            .weighing(0.65);
  }

  /** A lookup by the table's own id, whose columns have since left the query. */
  private static Stream<Waste> innerJoin(Join join, Source source) {
    Set<String> needed =
        join.isInner()
                && source.wholeTable() != null
                && join.onTerms().size() == 1
                && join.equalities().size() == 1
                && Reads.isLikelyUnique(join, Side.RIGHT)
            ? Needs.of(source, join.onTerms())
            : null;
    return needed == null || !needed.isEmpty()
        ? Stream.empty()
        : Waste.of(JOIN, join.scope(), Cause.HEAVY_COMPUTE, "Joins what it never uses")
            .at(source.node(), requireNonNull(join.on()))
            .because(
                "{} gives no column and has no filter, so the join only drops rows that have no match.",
                Reads.name(source))
            .of(List.of(source))
            .saves(0.7)
            .inWords("If every row has a match in {}, drop the join.", Reads.name(source))
            .weighing(0.3);
  }

  /** A key that is tested or counted is there to show whether the row matched. */
  private static boolean givesOnlyItsKey(Join join, Source source, Set<String> needed) {
    Scope scope = join.scope();
    Set<String> used = new HashSet<>(needed);
    used.retainAll(Usage.of(source, join.onTerms()).columns().keySet());
    List<String> keys =
        join.equalities().stream()
            .filter(equal -> equal.left().isColumn() && equal.right().isColumn())
            .flatMap(equal -> equal.right().columns().stream())
            .map(ColumnLineage.Column::name)
            .toList();
    return join.on() != null
        && join.onTerms().size() == 1
        && !used.isEmpty()
        && keys.containsAll(used)
        && needed.stream()
            .allMatch(name -> used.contains(name) || source.has(name) != Source.Has.YES)
        && (source.wholeTable() != null
            || (source.select() != null && !requireNonNull(source.select()).stars().isEmpty()))
        && Reads.mayBeLarge(List.of(source))
        && scope.columnsOf(source, keys.get(0)).stream()
            .filter(use -> !join.node().contains(use))
            .map(use -> use.parent().isCast() ? use.parent().parent() : use.parent())
            .allMatch(Node::isItem);
  }

  private static RewriteDraft dropJoin(
      Join join, Source source, List<Node> dead, SqlWriter writer) {
    Scope scope = join.scope();
    SelectEditor unused = new SelectEditor(scope, writer);
    Decline.unless(!join.isInParentheses(), "the join is in parentheses");
    List<Node> items = new ArrayList<>(dead);
    items.addAll(
        scope.stars().stream()
            .filter(star -> !Scope.isBareStar(star) && scope.coveredBy(star).contains(source))
            .toList());
    Decline.unless(
        scope.stars().stream()
                .allMatch(star -> star.children().size() <= (Scope.isBareStar(star) ? 0 : 1))
            && (scope.stars().isEmpty()
                || Outputs.of(source).names().stream()
                    .filter(name -> !Outputs.listed(join.using()).contains(name))
                    .noneMatch(name -> isNamedAfter(scope.node(), name, scope.script()))),
        "a later step names its columns");
    dropItems(scope, items, writer);
    writer.remove(join);
    Subquery query = scope.query();
    RewriteDraft draft =
        RewriteDraft.same("{} is then neither read nor joined.", Reads.name(source));
    if (UniqueKeys.ofSide(join, Side.RIGHT) == Certainty.KNOWN
        || scope.steps().ignoresDuplicates()
        || (query != null && scope.steps().isRowByRow() && Needs.ignoresRepeats(query))) {
      return draft;
    }
    List<Key> keys = join.equalities().stream().map(Join.Equality::right).toList();
    Decline.unless(!keys.isEmpty(), "the join has no key that could be checked");
    List<Object> filters = new ArrayList<>(SourceFilters.movable(source));
    keys.forEach(key -> filters.add(Sql.of("{} IS NOT NULL", Sql.operand(key))));
    return draft.provided(
        Text.of(
            "{} has at most one row for each key. Otherwise the join repeats rows today, and those repeats go.",
            Reads.name(source)),
        Conditions.check(
            "unique-key",
            Text.of("Keys that have more than one row."),
            Conditions.repeatedKeys(keys, source, filters),
            List.of(join.node()),
            writer));
  }

  private static Stream<Waste> windows(Scope scope) {
    List<Node> dead =
        Needs.unusedItems(scope).stream()
            .filter(item -> item.calls().stream().anyMatch(Call::isWindow))
            .toList();
    Map<Boolean, List<WindowCall>> byUse =
        scope.steps().windows().stream()
            .collect(
                Collectors.partitioningBy(
                    window -> dead.stream().noneMatch(item -> item.contains(window.call()))));
    // A window that shares another's sort costs next to nothing.
    boolean sortsForIt =
        requireNonNull(byUse.get(false)).stream()
            .anyMatch(
                window ->
                    requireNonNull(byUse.get(true)).stream().noneMatch(window::isOverSameRowsAs));
    if (!sortsForIt || !Reads.hasData(scope.sources())) {
      return Stream.empty();
    }
    Text names =
        Text.list(
            dead.stream()
                .map(
                    item ->
                        Text.name(
                            Names.unquote(
                                Spelling.of(
                                    Outputs.nameOf(item, scope.script().dialect()),
                                    scope.script()))))
                .toList(),
            3);
    return Waste.of(COLUMN, scope, Cause.HEAVY_COMPUTE, "Computes a window that it never uses")
        .at(dead)
        .because("Nothing reads {}, and the engine may still sort for it.", names)
        .saves(0.5, Site.Kind.WINDOW, Site.Kind.SORT)
        .inWords("Drop {}, here and wherever it is passed on.", names)
        .fix(
            writer -> {
              dropItems(scope, dead, writer);
              return RewriteDraft.same("Nothing then sorts for it, and filters can pass this step.")
                  .saying("Drop {}", names);
            })
        .weighing(0.4);
  }

  private static void dropItems(Scope scope, List<Node> items, SqlWriter writer) {
    Node groupBy = scope.groupBy();
    Decline.unless(
        items.size() < scope.items().size()
            && (items.isEmpty()
                || groupBy == null
                || groupBy.children().stream().noneMatch(Node::isNumber)),
        "the SELECT groups by its columns' positions");
    Decline.unless(
        items.stream()
            .filter(Node::isItem)
            .noneMatch(
                item ->
                    isNamedAfter(
                        scope.node(), Outputs.nameOf(item, writer.dialect()), scope.script())),
        "a later step passes the column on by name");
    writer.removeFromList(items);
  }

  /** Anywhere outside the SELECT, since a reader in a FROM clause starts before it. */
  private static boolean isNamedAfter(Node select, String name, Script script) {
    Subquery own = requireNonNull(Subquery.around(select, script));
    return own.downstream().stream()
        .filter(reader -> !reader.equals(own))
        .flatMap(reader -> reader.selects().stream())
        .flatMap(reader -> reader.node().all().stream())
        .anyMatch(node -> !select.contains(node) && Outputs.listed(node).contains(name));
  }
}
