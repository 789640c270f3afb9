package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.Conditions;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Text;
import planbot.sql.Join;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Spelling;
import planbot.sql.Usage;
import planbot.sql.fact.Nulls;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * Computes aggregates of one input that are full joined on their keys in one pass, which has each
 * key that any of them has.
 */
final class MergeFullJoin {
  private MergeFullJoin() {}

  static RewriteDraft write(Scope reader, List<Source> reads, SqlWriter writer) {
    Script script = reader.script();
    List<Scope> parts = MergeAggregates.privateSteps(reads);
    MergeAggregates merge = new MergeAggregates(parts, writer);
    SelectEditor editor = new SelectEditor(reader, writer);
    Source base = reads.get(0);
    String alias = Decline.ifNull(base.qualifier(), "the first read has no alias");
    Decline.unless(
        reader.stars().isEmpty() && Collections.indexOfSubList(reader.sources(), reads) == 0,
        "the reads do not come first, or SELECT * would show other columns");
    List<Join> joins = reads.stream().skip(1).map(read -> fullJoin(read, reads, merge)).toList();
    List<Node> keys = merge.keys(parts.get(0));
    List<Sql> items = new ArrayList<>();
    Set<String> names = new HashSet<>();
    for (Node key : keys) {
      String name = Outputs.nameOf(key.parent(), script.dialect());
      names.add(name);
      items.add(merge.item(parts.get(0), key.parent(), merge.input.spelled(key), name));
    }
    for (Source read : reads) {
      Scope part = requireNonNull(read.select());
      Decline.unless(Usage.of(read).exact(), "some columns do not say which table they come from");
      for (Node item : part.items()) {
        String name = Outputs.nameOf(item, script.dialect());
        List<Node> uses =
            reader.columnsOf(read, name).stream()
                .filter(use -> !reader.isUsingColumn(use))
                .filter(
                    use ->
                        joins.stream()
                            .flatMap(join -> join.onTerms().stream())
                            .noneMatch(term -> term.contains(use)))
                .toList();
        if (!uses.isEmpty()) {
          String column = names.add(name) ? name : writer.fresh(read.label() + "_" + name);
          Sql value = merge.padded(part, item.value(), merge.valueOf(part, item), List.of());
          String spelled = Spelling.of(column, script);
          items.add(Sql.of("{} AS {}", value, spelled));
          for (Node use : uses) {
            if (!column.equals(name)) {
              editor.replaceKeepingName(use, Sql.part(alias + "." + spelled));
            } else if (reader.qualifierLength(use) > 0) {
              writer.replace(use, Sql.part(alias + "." + spelled));
            }
          }
        }
      }
    }
    joins.forEach(writer::remove);
    merge.replaceParts(items, IntStream.rangeClosed(1, keys.size()).boxed().toList(), List.of());
    List<Sql> missing =
        keys.stream()
            .filter(
                key ->
                    parts.stream().anyMatch(merge.input::isFiltered) || !Nulls.never(key, script))
            .map(key -> Sql.isNull(merge.input.spelled(key)))
            .toList();
    List<Sql> filters = new ArrayList<>(merge.input.filters(parts));
    filters.add(Sql.join(" OR ", missing));
    return missing.isEmpty()
        ? merge.draft()
        : merge
            .draft()
            .provided(
                Text.of(
                    "No key is NULL. A NULL key has a row from each read today, and would have one."),
                Conditions.check(
                    "no-null-keys",
                    Text.of("Rows with a NULL key."),
                    Sql.select(
                        List.of(Sql.of("COUNT(*) AS null_keys")), merge.input.relation(), filters),
                    List.of(parts.get(0).node()),
                    writer));
  }

  /** After one full join, only USING has a key that is either side's. */
  private static Join fullJoin(Source read, List<Source> reads, MergeAggregates merge) {
    Join join = Decline.ifNull(Reads.joinOf(read), "a read is joined in parentheses");
    Decline.unless(
        join.type().equals("FULL")
            && !join.isInParentheses()
            && (join.using() != null || reads.size() == 2),
        "the reads are not all full joined on the same keys");
    if (join.using() == null) {
      merge.requireJoinedOnKeys(join, reads.get(0), read);
    } else {
      Map<String, String> keys = keysByName(read, merge);
      Decline.unless(
          keys.equals(keysByName(reads.get(0), merge))
              && keys.keySet().equals(Set.copyOf(join.merged())),
          "the reads are not joined on all their keys");
    }
    return join;
  }

  private static Map<String, String> keysByName(Source read, MergeAggregates merge) {
    Map<String, String> shapes = new HashMap<>();
    merge
        .keys(requireNonNull(read.select()))
        .forEach(key -> shapes.put(read.scope().nameOf(key.parent()), merge.input.shape(key)));
    return shapes;
  }
}
