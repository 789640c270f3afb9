package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Text;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.SelectSteps;
import planbot.sql.Source;
import planbot.sql.Spelling;
import planbot.sql.Type;
import planbot.sql.Usage;
import planbot.sql.Value;
import planbot.sql.fact.Fallibility;
import planbot.sql.fact.Nulls;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * Computes sibling aggregates of one input in one pass.
 *
 * <pre>
 * a: SELECT k, SUM(x) FROM t WHERE p GROUP BY k       SELECT k, SUM(CASE WHEN p THEN x END),
 * b: SELECT k, MAX(y) FROM t WHERE q GROUP BY k   →          MAX(CASE WHEN q THEN y END)
 * FROM a LEFT JOIN b USING (k)                        FROM t WHERE p OR q GROUP BY k HAVING a has rows
 * </pre>
 */
final class MergeAggregates {
  private final List<Scope> parts;
  private final SqlWriter writer;
  private final Script script;
  final SharedInput input;

  MergeAggregates(List<Scope> parts, SqlWriter writer) {
    this.parts = parts;
    this.writer = writer;
    script = parts.get(0).script();
    input = new SharedInput(parts, writer);
    for (Scope part : parts) {
      SelectSteps steps = part.steps();
      Decline.unless(
          (steps.groups()
                  ? part.distinct() == null
                  : part.distinct() != null && part.equals(parts.get(0)))
              && part.having() == null
              && steps.windows().isEmpty()
              && !steps.hasSubtotals()
              && !steps.callsUserFunctions()
              && steps.subqueries().isEmpty()
              && (part.query() == null || requireNonNull(part.query()).isBare())
              && steps.aggregates().stream().allMatch(call -> canMerge(call, part)),
          "a read does more than group its rows with plain aggregates");
    }
  }

  /** A plain aggregate can take its read's filter. A list or a pick needs a read that has none. */
  private boolean canMerge(Call call, Scope part) {
    if (call.is("STRING_AGG", "ARRAY_AGG", "ANY_VALUE")) {
      return script.dialect().mixesSortingAggregates() && !input.isFiltered(part);
    }
    return call.is(
            "COUNT",
            "COUNTIF",
            "SUM",
            "AVG",
            "MIN",
            "MAX",
            "APPROX_COUNT_DISTINCT",
            "LOGICAL_OR",
            "LOGICAL_AND",
            "BOOL_OR",
            "BOOL_AND")
        && call.arguments().size() == 1;
  }

  /** Of subqueries that each give one total. */
  static RewriteDraft scalar(Scope reader, List<Scope> parts, SqlWriter writer) {
    MergeAggregates merge = new MergeAggregates(parts, writer);
    SelectEditor editor = new SelectEditor(reader, writer);
    Decline.unless(
        parts.stream().allMatch(part -> part.groupBy() == null), "a subquery groups its rows");
    Decline.unless(
        !reader.steps().groups()
            && reader.joins().stream()
                .noneMatch(
                    join ->
                        join.type().equals("COMMA")
                            || parts.stream().anyMatch(part -> join.node().contains(part.node()))),
        "the query that takes the totals aggregates, or takes one in a join's condition");
    String name = writer.fresh(merge.input.label() + "_totals");
    List<Sql> items = new ArrayList<>();
    List<String> columns = new ArrayList<>();
    for (Scope part : parts) {
      Node subquery = part.node().parent().parent();
      Decline.unless(
          !subquery.parent().isItem() || subquery.parent().alias() != null, "a total has no name");
      String column = editor.freshColumn("total_" + (columns.size() + 1));
      columns.add(column);
      items.add(Sql.of("{} AS {}", merge.conditional(part, part.items().get(0).value()), column));
      writer.replace(subquery, "{}.{}", name, column);
    }
    Sql step =
        writer.addStep(
            reader,
            name,
            Sql.select(items, merge.input.relation(), merge.input.filters(parts)),
            null);
    if (reader.sources().isEmpty()) {
      Decline.unless(
          reader.laterClauses().size() == 1 && reader.where() == null, "the query has no FROM");
      writer.insert(reader.node(), reader.node().end(), "\nFROM {}", step);
    } else {
      writer.addJoin(reader, reader.from(), Sql.of("CROSS JOIN {}", step));
      editor.hideFromStars(columns);
    }
    return merge.draft();
  }

  /**
   * Of sources that are joined on all their keys: to the first of them, or each alike to another.
   */
  static RewriteDraft joined(Scope reader, List<Source> reads, SqlWriter writer) {
    List<Source> sources = mostAlike(reads);
    Source base = sources.get(0);
    Script script = reader.script();
    if (reader.joins().stream().anyMatch(join -> join.preserves(Side.RIGHT))) {
      return MergeFullJoin.write(reader, sources, writer);
    }
    List<Scope> parts = privateSteps(sources);
    MergeAggregates merge = new MergeAggregates(parts, writer);
    SelectEditor editor = new SelectEditor(reader, writer);

    Scope first = parts.get(0);
    List<Node> keys = merge.keys(first);
    String alias = Decline.ifNull(base.qualifier(), "the first read has no alias");
    // Then the first read is itself looked up, and may lack a group that the others have.
    boolean anchored = base.isOptional();
    boolean starred = false;
    for (Node star : reader.stars()) {
      if (!anchored
          && !Scope.isBareStar(star)
          && star.children().size() == 1
          && reader.coveredBy(star).equals(List.of(base))) {
        // The first read gains columns, which its own star must not show.
        writer.replaceItem(star, Outputs.of(base).names().stream().map(base::spell).toList());
      } else {
        starred |= !Collections.disjoint(reader.coveredBy(star), sources);
      }
    }
    Decline.unless(
        !starred
            || ((anchored
                    ? Collections.indexOfSubList(reader.sources(), sources) > 0
                    : sources.equals(reader.sources()))
                && reader.stars().stream().allMatch(Scope::isBareStar)
                && reader.joins().stream().allMatch(join -> join.using() != null)),
        "SELECT * would show other columns");
    Set<String> names = new HashSet<>(Outputs.of(base).names());
    List<Sql> items = new ArrayList<>();
    for (Node item : first.items()) {
      String name = Outputs.nameOf(item, script.dialect());
      Sql value = merge.conditional(first, item.value());
      boolean padded = anchored && merge.input.isFiltered(first);
      boolean isKey = keys.contains(item.value());
      Decline.unless(
          !padded
              || !isKey
              || reader.columnsOf(base, name).stream().allMatch(use -> isInOwnCondition(use, base)),
          "the first read's key shows whether it matched");
      items.add(
          merge.item(
              first,
              item,
              padded && !isKey ? merge.padded(first, item.value(), value, List.of()) : value,
              name));
    }
    List<Sql> having =
        new ArrayList<>(
            merge.input.isFiltered(first) && !keys.isEmpty() && !anchored
                ? List.of(merge.hasRows(first))
                : List.of());

    for (Source source : sources.subList(1, sources.size())) {
      Scope part = requireNonNull(source.select());
      Join join =
          reader.joins().stream()
              .filter(each -> source.equals(each.only(Side.RIGHT)) && !each.isInParentheses())
              .findFirst()
              .orElseThrow(() -> new Decline("a read is joined in parentheses"));
      if (anchored) {
        Decline.unless(
            merge.lookedUpBy(source, sources).equals(merge.lookedUpBy(base, sources)),
            "the reads are not joined on the same keys");
      } else {
        merge.requireJoinedOnKeys(join, base, source);
      }
      // A NULL key matches nothing, and a group that this read lacked is padded with NULLs.
      List<Sql> hasKeys =
          keys.stream()
              .filter(key -> !anchored && !Nulls.never(key, script))
              .map(key -> Sql.of("{} IS NOT NULL", Sql.operand(merge.grouped(key))))
              .toList();
      if (join.isInner()) {
        having.addAll(hasKeys);
        having.addAll(
            merge.input.isFiltered(part) && !keys.isEmpty()
                ? List.of(merge.hasRows(part))
                : List.of());
      }
      Usage usage =
          Usage.of(
              source,
              Stream.concat(reader.stars().stream(), Stream.ofNullable(join.on())).toList());
      Decline.unless(usage.exact(), "some columns do not say which table they come from");
      for (Node item : part.items()) {
        String name = Outputs.nameOf(item, script.dialect());
        List<Node> uses =
            reader.columnsOf(source, name).stream()
                .filter(use -> !join.node().contains(use) || join.operand(Side.LEFT).contains(use))
                .toList();
        if (uses.isEmpty() && (!starred || Outputs.listed(join.using()).contains(name))) {
          continue;
        }
        boolean keepsName = names.add(name);
        Decline.unless(keepsName || !starred, "two of the reads have a column of one name");
        String column = keepsName ? name : writer.fresh(source.label() + "_" + name);
        Sql value = merge.valueOf(part, item);
        items.add(
            merge.item(
                part,
                item,
                join.isInner() ? value : merge.padded(part, item.value(), value, hasKeys),
                column));
        for (Node use : uses) {
          Sql spelled = Sql.part(alias + "." + Spelling.of(column, script));
          if (keepsName) {
            writer.replace(use, spelled);
          } else {
            editor.replaceKeepingName(use, spelled);
          }
        }
      }
      writer.remove(join);
    }
    List<Integer> positions =
        keys.stream().map(key -> first.items().indexOf(key.parent()) + 1).toList();
    Decline.unless(
        !starred
            || anchored
            || (positions.equals(IntStream.rangeClosed(1, keys.size()).boxed().toList())
                && Outputs.listed(reader.joins().get(0).using())
                    .equals(Outputs.of(base).names().subList(0, keys.size()))),
        "SELECT * would show the columns in another order");

    // In HAVING, BigQuery takes a bare name for the select item that has it.
    Set<String> computed =
        parts.stream()
            .flatMap(part -> part.items().stream())
            .filter(
                item ->
                    item.alias() != null
                        && !(item.value().isColumn()
                            && item.value().name().equals(Outputs.nameOf(item, script.dialect()))))
            .map(item -> Outputs.nameOf(item, script.dialect()))
            .collect(Collectors.toSet());
    Decline.unless(
        having.isEmpty()
            || Stream.concat(
                    keys.stream(), parts.stream().flatMap(part -> merge.input.own(part).stream()))
                .flatMap(tested -> tested.columns().stream())
                .noneMatch(column -> computed.contains(column.name(0))),
        "a read filters on a column that has the name of one of its results");
    merge.replaceParts(items, positions, having);
    return merge.draft();
  }

  static List<Scope> privateSteps(List<Source> reads) {
    Decline.unless(
        reads.stream()
            .allMatch(
                read ->
                    read.select() != null
                        && read.query() != null
                        && read.renamedColumns() == null
                        && requireNonNull(read.select()).readers().size() == 1),
        "a read is not a step that only this join uses");
    return reads.stream().map(read -> requireNonNull(read.select())).toList();
  }

  /** Puts the one pass in the place of the first part, and drops the others' CTEs. */
  void replaceParts(List<Sql> items, List<Integer> keys, List<Sql> having) {
    List<Node> dropped =
        parts.stream()
            .skip(1)
            .flatMap(part -> Stream.ofNullable(requireNonNull(part.query()).cte()))
            .toList();
    Decline.unless(
        dropped.stream().allMatch(cte -> cte.parent().children().size() > dropped.size()),
        "the reads are a WITH of their own");
    writer.removeFromList(dropped);
    writer.replace(
        parts.get(0).node(),
        "{}{}{}",
        Sql.select(items, input.relation(), input.filters(parts)),
        keys.isEmpty() ? Sql.NONE : Sql.of("\nGROUP BY {}", Sql.list(keys)),
        having.isEmpty()
            ? Sql.NONE
            : Sql.of("\n{}", Sql.clause("HAVING", having.stream().distinct().toList())));
  }

  /** What one of a part's items is in the one pass, for a group that the part had. */
  Sql valueOf(Scope part, Node item) {
    return item.calls().stream().anyMatch(Call::isAggregate)
        ? conditional(part, item.value())
        : grouped(item.value());
  }

  /** The most reads that have one FROM, in their order. */
  private static List<Source> mostAlike(List<Source> reads) {
    Map<Object, List<Source>> byInput = new LinkedHashMap<>();
    for (Source read : reads) {
      Scope select = read.select();
      Object input =
          select == null ? read : select.sources().stream().map(Source::relation).toList();
      byInput.computeIfAbsent(input, unused -> new ArrayList<>()).add(read);
    }
    List<Source> most = Collections.max(byInput.values(), Comparator.comparingInt(List::size));
    Decline.unless(most.size() > 1, "the reads do not have the same FROM");
    return most;
  }

  private static boolean isInOwnCondition(Node use, Source read) {
    Join join = Reads.joinOf(read);
    return join != null && join.onTerms().stream().anyMatch(term -> term.contains(use));
  }

  /** NULL for a group that its read lacked, which most aggregates of no rows are already. */
  Sql padded(Scope part, Node expression, Sql value, List<Sql> hasKeys) {
    Call call = Call.of(expression);
    List<Sql> tests = new ArrayList<>(hasKeys);
    boolean mayLack = input.isFiltered(part) && !keys(part).isEmpty();
    boolean counts = mayLack && call != null && call.countsRows();
    if (mayLack && !counts && (call == null || !call.is("SUM", "AVG", "MIN", "MAX"))) {
      tests.add(hasRows(part));
    }
    Sql own = counts ? Sql.of("NULLIF({}, 0)", value) : value;
    return tests.isEmpty() ? own : Sql.of("CASE WHEN {} THEN {} END", Sql.and(tests), own);
  }

  /** The outer value that each key of a left-joined read must equal. */
  private Map<String, Object> lookedUpBy(Source read, List<Source> all) {
    Join join = Decline.ifNull(Reads.joinOf(read), "a read is joined in parentheses");
    Map<String, Object> byKey = new HashMap<>();
    for (Join.Equality equal : join.equalities()) {
      Node outer = equal.left().node();
      List<Value> own = Value.of(equal.right(), script).inputs();
      Decline.unless(
          own.size() == 1
              && (outer == null || all.stream().noneMatch(each -> Binding.mayRead(outer, each))),
          "one read is joined to another");
      byKey.put(
          input.shape(Decline.ifNull(own.get(0).expression(), "a read has a star")),
          outer == null
              ? equal.right().columns().get(0).name()
              : Value.of(outer, script).identity());
    }
    List<Node> keys = keys(requireNonNull(read.select()));
    Decline.unless(
        join.type().equals("LEFT")
            && !keys.isEmpty()
            && byKey.size() == join.equalities().size()
            && (join.using() != null || join.onTerms().size() == byKey.size())
            && byKey.keySet().equals(keys.stream().map(input::shape).collect(Collectors.toSet())),
        "the reads are not left joined on all their keys, and on nothing else");
    return byKey;
  }

  /** A part's group keys, each of which must be one of its items. */
  List<Node> keys(Scope part) {
    List<Node> listed =
        part.groupBy() == null && part.distinct() == null ? List.of() : part.steps().groupKeys();
    Set<Object> wanted = Value.identities(listed, script);
    List<Node> keys =
        part.items().stream()
            .map(Node::value)
            .filter(value -> wanted.contains(Value.of(value, script).identity()))
            .toList();
    Decline.unless(
        keys.size() == wanted.size()
            && keys.stream()
                .noneMatch(key -> Fallibility.canFail(key, script) || key.columns().isEmpty()),
        "a read groups by something that it does not return");
    return keys;
  }

  void requireJoinedOnKeys(Join join, Source base, Source source) {
    Set<String> joined = new HashSet<>();
    for (Join.Equality equal : join.equalities()) {
      List<Value> left =
          base.equals(equal.left().source()) ? Value.of(equal.left(), script).inputs() : List.of();
      List<Value> right =
          source.equals(equal.right().source())
              ? Value.of(equal.right(), script).inputs()
              : List.of();
      Node key = left.size() == 1 && right.size() == 1 ? right.get(0).expression() : null;
      Decline.unless(
          key != null
              && input
                  .shape(key)
                  .equals(
                      input.shape(Decline.ifNull(left.get(0).expression(), "a read has a star"))),
          "the reads are not joined on the same keys");
      joined.add(input.shape(requireNonNull(key)));
    }
    Function<Source, Set<String>> shapes =
        read ->
            keys(requireNonNull(read.select())).stream()
                .map(input::shape)
                .collect(Collectors.toSet());
    Decline.unless(
        join.conditions().size() == (join.using() == null ? join.equalities().size() : 0)
            && join.conditions().equals(join.onTerms())
            && joined.equals(shapes.apply(base))
            && joined.equals(shapes.apply(source))
            && (!joined.isEmpty() || join.isInner()),
        "the reads are not joined on all their keys, and on nothing else");
  }

  /** An expression in which each aggregate sees only its own read's rows. */
  private Sql conditional(Scope part, Node expression) {
    Map<Node, Sql> changed = new HashMap<>();
    for (Call call : expression.calls().stream().filter(Call::isAggregate).toList()) {
      Sql value = call.countsRows() ? Sql.part(1) : input.spelled(call.argument());
      changed.put(
          call.argument(),
          input.isFiltered(part)
              ? Sql.of("CASE WHEN {} THEN {} END", input.ownFilter(part), value)
              : call.countsRows() ? Sql.part(call.argument()) : value);
    }
    // For a group that the read lacked, it is now computed over no rows.
    Decline.unless(
        changed.isEmpty()
            || !input.isFiltered(part)
            || expression.walk(node -> !changed.containsKey(node)).stream()
                .noneMatch(node -> node.isOperator("/", "%") && Fallibility.canFail(node, script))
            || part.groupBy() == null,
        "a ratio could fail on a group that its read lacked");
    return input.spelled(expression, changed);
  }

  /** Outside an aggregate, only a bare column is surely seen to be a group key. */
  private Sql grouped(Node key) {
    Decline.unless(
        key.isColumn() || key.columns().isEmpty() || Types.of(key, script) != Type.BOOLEAN,
        "a key is a condition");
    return key.isColumn() || key.columns().isEmpty()
        ? input.spelled(key)
        : Sql.of("MIN({})", input.spelled(key));
  }

  Sql hasRows(Scope part) {
    return Sql.of("COUNT(CASE WHEN {} THEN 1 END) > 0", input.ownFilter(part));
  }

  Sql item(Scope part, Node item, Sql value, String name) {
    Decline.unless(!name.isEmpty() && item.isItem(), "a column has no name");
    return part.equals(parts.get(0)) && item.alias() == null && item.value().isColumn()
        ? value
        : Sql.of("{} AS {}", value, Spelling.of(name, writer.script()));
  }

  RewriteDraft draft() {
    Text name = Text.name(input.label());
    return RewriteDraft.same("One pass over {} then does the work of {}.", name, parts.size())
        .saying(
            "Make {} reads of {} one{}",
            parts.size(),
            name,
            parts.stream().anyMatch(input::isFiltered) ? ", with conditional aggregates" : "");
  }
}
