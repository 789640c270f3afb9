package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.Conditions;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Text;
import planbot.sql.Binding;
import planbot.sql.ColumnLineage;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Spelling;
import planbot.sql.Type;
import planbot.sql.Usage;
import planbot.sql.Value;
import planbot.sql.fact.Certainty;
import planbot.sql.fact.Fallibility;
import planbot.sql.fact.Types;
import planbot.sql.fact.UniqueKeys;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * Looks several kinds of row up in one table with one join, to a step that has them side by side.
 *
 * <pre>
 * LEFT JOIN t a ON a.k = x.k AND a.kind = 1   →   LEFT JOIN (SELECT k, MAX(CASE WHEN kind = 1 THEN v END) AS a_v, …
 * LEFT JOIN t b ON b.k = x.k AND b.kind = 2                  FROM t WHERE kind = 1 OR kind = 2 GROUP BY k)
 * </pre>
 */
final class MergeLookups {
  private MergeLookups() {}

  /** One join: the table's columns by the outer values that they equal, and its own filter. */
  private record Lookup(Join join, Source source, Map<Object, String> keys, List<Node> filters) {
    Sql test() {
      return Sql.and(
          filters.stream()
              .map(term -> Sql.replacing(term, Reads.unqualified(term, source.scope())))
              .toList());
    }
  }

  /** Whether they are joined alike, each for the rows that pass a filter of its own. */
  static boolean fits(List<Source> reads) {
    try {
      return lookups(reads).size() > 1;
    } catch (Decline another) {
      return false;
    }
  }

  private static List<Lookup> lookups(List<Source> reads) {
    List<Lookup> all = reads.stream().map(read -> lookup(read, reads)).toList();
    Decline.unless(
        all.stream()
            .allMatch(
                each ->
                    each.keys.equals(all.get(0).keys)
                        && each.source.relation().equals(reads.get(0).relation())),
        "the reads are not joined on the same keys");
    return all;
  }

  private static Lookup lookup(Source source, List<Source> all) {
    Join join = Decline.ifNull(Reads.joinOf(source), "a read is not joined to the others");
    Script script = source.scope().script();
    Map<Object, String> keys = new LinkedHashMap<>();
    List<Node> filters = new ArrayList<>();
    for (Node term : join.onTerms()) {
      Join.Equality equal = join.equality(term).orElse(null);
      if (equal == null) {
        Decline.unless(Binding.readsOnly(term, source), "a join has more than keys and filters");
        filters.add(term);
      } else {
        Node outer = requireNonNull(equal.left().node());
        ColumnLineage.Column own = Binding.columnOf(requireNonNull(equal.right().node()), script);
        Decline.unless(
            all.stream().noneMatch(other -> Binding.mayRead(outer, other)),
            "one read is joined to another");
        keys.put(
            Value.of(outer, script).identity(), Decline.ifNull(own, "a key is computed").name());
      }
    }
    Decline.unless(
        source.isNamed() && !source.hasOptions() && !keys.isEmpty() && !filters.isEmpty(),
        "a read has no key, or no filter of its own");
    return new Lookup(join, source, keys, filters);
  }

  static RewriteDraft write(List<Source> reads, SqlWriter writer) {
    List<Lookup> all = lookups(reads);
    Lookup first = all.get(0);
    Scope scope = first.source.scope();
    Script script = scope.script();
    SelectEditor editor = new SelectEditor(scope, writer);
    Decline.unless(
        all.stream().allMatch(each -> each.join.type().equals("LEFT"))
            && scope.joins().stream().noneMatch(Join::isInParentheses),
        "not every read is a plain left join");
    Reads.requireNoRandomValue(first.source.node(), script);
    String alias = Decline.ifNull(first.source.qualifier(), "a read has no alias");
    List<String> keys =
        first.keys.values().stream().distinct().map(key -> Spelling.of(key, script)).toList();
    List<Object> items = new ArrayList<>(keys);
    for (Lookup each : all) {
      Usage usage = Usage.of(each.source, each.join.onTerms());
      Decline.unless(
          usage.exact() && !usage.needsTable(), "some columns do not say which table they are of");
      Decline.unless(
          each.filters.stream()
              .noneMatch(term -> Fallibility.canFail(term, script) || script.isVolatile(term)),
          "a read's filter can fail on rows that it never met");
      usage
          .columns()
          .forEach((name, spelled) -> items.add(pivot(each, name, spelled, alias, editor, writer)));
      if (each.equals(first)) {
        writer.removeTerms(each.filters);
      } else {
        writer.remove(each.join);
      }
    }
    String table = String.join(".", first.source.node().path());
    List<Sql> wanted = List.of(Sql.join(" OR ", all.stream().map(Lookup::test).toList()));
    Sql pivoted = Sql.of("{}{}", Sql.select(items, table, wanted), Sql.groupBy(keys.size()));
    writer.replace(first.source.node(), editor.step(first.source, "pivoted", pivoted, alias));
    Text name = Reads.name(first.source);
    RewriteDraft draft =
        RewriteDraft.same("One pass and one join then do the work of {}.", all.size())
            .saying("Read {} once, with a column for each lookup", name);
    if (all.stream()
        .allMatch(each -> UniqueKeys.ofSide(each.join, Side.RIGHT) == Certainty.KNOWN)) {
      return draft;
    }
    Sql repeated =
        Sql.of(
            "{}\nGROUP BY {}\nHAVING {}",
            Sql.select(List.of(Sql.of("1 AS one")), table, wanted),
            Sql.list(keys),
            Sql.join(
                " OR ",
                all.stream()
                    .map(each -> Sql.of("COUNT(CASE WHEN {} THEN 1 END) > 1", each.test()))
                    .toList()));
    return draft.provided(
        Text.of("Each lookup finds at most one row of {}. Otherwise rows repeat today.", name),
        Conditions.check(
            "unique-lookups",
            Text.of("Keys for which a lookup finds several rows."),
            Sql.of("SELECT COUNT(*) AS repeated_keys\nFROM {} AS repeated", Sql.nested(repeated)),
            List.of(first.source.node()),
            writer));
  }

  /** Points each use of a column at the step's, and returns that. */
  private static Sql pivot(
      Lookup lookup,
      String name,
      String spelled,
      String alias,
      SelectEditor editor,
      SqlWriter writer) {
    Source source = lookup.source;
    Type type = Types.of(Value.of(new ColumnLineage.Column(source, name)));
    List<Node> uses =
        source.scope().columnsOf(source, name).stream()
            .filter(use -> !requireNonNull(lookup.join.on()).contains(use))
            .toList();
    Decline.unless(
        type.canGroup()
            && type != Type.BOOLEAN
            && uses.stream()
                .allMatch(
                    use ->
                        Binding.of(use, writer.script()).fields() == 0
                            && !use.parent().word().equals("STRUCT")),
        "a column has a type that MAX does not take");
    String column = writer.fresh(source.qualifier() + "_" + name);
    uses.forEach(use -> editor.replaceKeepingName(use, Sql.part(alias + "." + column)));
    return Sql.of("MAX(CASE WHEN {} THEN {} END) AS {}", lookup.test(), spelled, column);
  }
}
