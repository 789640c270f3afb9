package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.Conditions;
import planbot.advice.edit.SelectEditor;
import planbot.advice.storage.PartitionFilter;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Suggestion;
import planbot.diagnosis.Suggestion.Setting;
import planbot.diagnosis.Text;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Dml;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.SelectSteps;
import planbot.sql.Source;
import planbot.sql.Spelling;
import planbot.sql.Subquery;
import planbot.sql.TableDefinition;
import planbot.sql.Type;
import planbot.sql.Value;
import planbot.sql.WindowCall;
import planbot.sql.fact.Descent;
import planbot.sql.fact.NameHints;
import planbot.sql.fact.Rounding;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;

/** A table that grows with time, and is read from its first day on every run. */
final class UnboundedRead implements Law {
  static final Remedy LATEST =
      Remedy.named("bound-latest", "Look for the latest value among recent rows")
          .about(
              "`MAX` of a partition or sort column reads the whole column. A week's rows are enough, if there are any.")
          .serves(Strategy.READ_LESS)
          .rewritesByLaw();
  static final Remedy FOLLOWING =
      Remedy.named("bound-partition", "Bound the partition column too")
          .about(
              "A filter gives one time of a row a start, and the table is partitioned or sorted by another. That one gets the same start, 3 days earlier. The condition is that no row has them further apart.")
          .serves(Strategy.READ_LESS)
          .rewritesByLaw();

  static final Remedy INCREMENTAL =
      Remedy.named("load-incrementally", "Load only the new rows")
          .about(
              "A table is rebuilt from all of a partitioned or sorted one, and each day's rows come from that day alone. In dbt it is a patch that makes the model incremental.")
          .serves(Strategy.READ_LESS)
          .saysByLaw();

  private static final int RECENT_DAYS = 7;
  private static final int MARGIN_DAYS = 3;
  private static final String SUFFIX = "_table_suffix";

  @Override
  public Stream<Waste> find(Query query) {
    Script script = requireNonNull(query.script());
    List<String> written = Dml.written(script);
    return Law.each(TableRead.in(script), read -> at(query, read, written));
  }

  private static Stream<Waste> at(Query query, TableRead read, List<String> written) {
    Source table = read.table();

    Scope scope = table.scope();
    TableDefinition known = table.definition();

    if (String.valueOf(table.table()).endsWith("*")) {
      return everyShard(read);
    }
    if (known == null || !known.hasKnownLayout()) {
      return latestSnapshot(read, written);
    }
    String name =
        scope.script().dialect().partitionsTables() && known.storage().partitionedBy().isEmpty()
            ? null
            : known.storage().pruningColumn();
    ColumnLineage.Column column = new ColumnLineage.Column(table, requireNonNullElse(name, ""));
    Type type = Types.of(Value.of(column));
    if (name == null
        || (type.isKnown() && !type.isDated())
        || !scope.isSelect()
        || read.isFilteredOn(name)
        || read.isFilteredOn("_partitiondate")) {
      return Stream.empty();
    }
    Text stored =
        Text.of(
            "{} is {} by {}",
            Reads.name(table),
            known.storage().partitionedBy().isEmpty() ? "sorted" : "partitioned",
            Text.name(name));
    if (type.isDated() && column.equals(latestOf(read))) {
      return latest(read, type, stored, 0.8);
    }
    if (written.stream().anyMatch(table::isCalled)) {
      return Stream.empty();
    }
    TableRead.TimeBound other = read.timeBounds(true).findFirst().orElse(null);
    if (other != null) {
      return following(read, other, column, stored);
    }
    String carried =
        !written.isEmpty() || query.run().origin().dbtModel() != null ? carriedAs(column) : null;
    Waste.Builder waste =
        Waste.of(
                carried == null ? PartitionFilter.REMEDY : INCREMENTAL,
                outermost(scope),
                Cause.PRUNING,
                "Reads all of " + table.label())
            .at(read.input())
            .prunes(column);

    waste.because(
        "{}, and no filter on that reaches it, so every run reads its whole history.", stored);
    return carried == null
        ? waste
            .inWords(
                "If the old rows of {} are not needed, filter on {}. That changes the results.",
                Reads.name(table),
                Text.name(name))
            .weighing(Waste.SURE)
        : waste
            .suggesting(
                Suggestion.saying(
                        "Load incrementally: read only the days of {} that are new, and replace those days of {}. It assumes that old rows do not change.",
                        Reads.name(column),
                        Text.name(carried))
                    .setting(
                        List.of(
                            new Setting(
                                requireNonNull(table.table()),
                                Setting.Property.INCREMENTAL_BY,
                                List.of(name, carried)))))
            .weighing(0.7);
  }

  private static Stream<Waste> following(
      TableRead read, TableRead.TimeBound other, ColumnLineage.Column column, Text stored) {
    Text name = Text.name(column.name());
    return Waste.of(
            FOLLOWING,
            outermost(read.scope()),
            Cause.PRUNING,
            "Reads all of " + read.table().label())
        .at(other.test().node())
        .at(read.input())
        .prunes(column)
        .because(
            "{}, but the filter is on {}, which prunes nothing.",
            stored,
            Text.name(other.column().name()))
        .inWords(
            "Bound {} too, with a margin for rows whose two times differ. Any row outside the margin is lost.",
            name)
        .fix(
            writer -> {
              Scope scope = read.scope();
              Script script = scope.script();
              Comparison test = other.test();
              Type type = Types.of(Value.of(column));
              SelectEditor unused = new SelectEditor(scope, writer);
              Decline.unless(
                  type.isDated()
                      && ImpliedStart.isStart(test, script)
                      && !read.table().isOptional(),
                  "the start is no constant, or the column's type is not known");
              Decline.unless(
                  scope.whereTerms().stream().anyMatch(term -> term.contains(test.node())),
                  "the filter is in another step");
              String own = read.table().spell(column.name());
              Sql start = ImpliedStart.start(test, MARGIN_DAYS, type, script, writer);
              writer.addFilter(
                  scope,
                  Sql.of(
                      "{} >= {}",
                      scope.sources().size() == 1 ? Spelling.of(column.name(), script) : own,
                      start));
              Text time = Text.name(other.column().name());
              return RewriteDraft.same("The engine can then skip what lies before that start.")
                  .saying("Bound {} too, {} days before the start of {}", name, MARGIN_DAYS, time)
                  .provided(
                      Text.of(
                          "No row's {} is NULL, or more than {} days before its {}.",
                          name,
                          MARGIN_DAYS,
                          time),
                      Conditions.check(
                          "within-margin",
                          Text.of("Rows that the new bound would lose."),
                          Sql.select(
                              List.of(Sql.of("COUNT(*) AS lost_rows")),
                              read.table(),
                              List.of(
                                  test.node(), Sql.of("{} < {} OR {} IS NULL", own, start, own))),
                          List.of(scope.node()),
                          writer));
            })
        .weighing(0.8);
  }

  /** With no catalog, only a time's name says that the table is stored by it. */
  private static Stream<Waste> latestSnapshot(TableRead read, List<String> written) {
    ColumnLineage.Column column = latestOf(read);
    if (column == null
        || read.user().scope().isFiltered()
        || !NameHints.isTime(column.name())
        || written.stream().anyMatch(read.table()::isCalled)
        || TableRead.in(read.scope().script()).stream()
            .noneMatch(
                other ->
                    !other.reader().equals(read.reader())
                        && other.table().relation().equals(read.table().relation())
                        && other.filters().stream()
                            .anyMatch(
                                filter ->
                                    filter.reads(column.name())
                                        && filter.term().isOperator("=")))) {
      return Stream.empty();
    }
    return latest(
        read, Type.UNKNOWN, Text.of("Only the latest {} is wanted", Reads.name(column)), 0.45);
  }

  /** The table's column, if its MAX is all that this read is for. */
  private static ColumnLineage.@Nullable Column latestOf(TableRead read) {
    Scope scope = read.user().scope();
    List<Call> aggregates = scope.steps().aggregates();
    Set<ColumnLineage.@Nullable Column> columns = new HashSet<>();
    aggregates.stream()
        .flatMap(call -> call.node().columns().stream())
        .forEach(column -> columns.add(Value.of(column, scope.script()).stored()));
    return scope.sources().size() == 1
            && scope.groupBy() == null
            && aggregates.stream()
                .allMatch(call -> call.is("MAX") && call.argument().columns().size() == 1)
            && columns.size() == 1
        ? columns.iterator().next()
        : null;
  }

  private static Stream<Waste> everyShard(TableRead read) {
    Source table = read.table();
    // The suffix may be tested under an alias, or inside a function of the statement's own.
    boolean named =
        table.scope().node().columns().stream().anyMatch(column -> column.name().equals(SUFFIX));
    return named || read.isFilteredOn(SUFFIX)
        ? Stream.empty()
        : Waste.of(
                PartitionFilter.REMEDY,
                table.scope(),
                Cause.PRUNING,
                "Reads every table of a wildcard")
            .at(Reads.input(table))
            .because(
                "Nothing filters on _TABLE_SUFFIX, so every table that {} matches is read.",
                Text.name(String.valueOf(table.table())))
            .prunes(new ColumnLineage.Column(table, SUFFIX))
            .inWords(
                "If only some of those tables are needed, bound _TABLE_SUFFIX by constants. The rows of the others then leave the results.")
            .weighing(0.7);
  }

  private static Stream<Waste> latest(TableRead read, Type type, Text stored, double weight) {
    ColumnLineage.Column column = requireNonNull(latestOf(read));
    Source table = read.user();
    Scope scope = table.scope();
    return Waste.of(
            LATEST, scope, Cause.PRUNING, "Reads all of " + read.table().label() + " for one value")
        .at(table.node(), scope.steps().aggregates().get(0).node())
        .because("{}, but MAX with no range still reads every value of it.", stored)
        .prunes(column)
        .inWords(
            "Look for the latest {} among the last few days' rows, and widen that if it finds none.",
            Text.name(column.name()))
        .fix(
            writer -> {
              Decline.unless(type.isDated(), "the column's type is not known");
              Decline.unless(
                  scope.steps().oddity() == null
                      && !requireNonNull(Subquery.around(scope.node(), scope.script()))
                          .isCorrelated(),
                  "it is computed for each row of another query");
              Sql recent =
                  Sql.of(
                      "{} >= {}",
                      scope.steps().aggregates().get(0).argument().columns().get(0),
                      writer.forms().daysAgo(RECENT_DAYS, type));
              writer.addFilter(scope, recent);
              List<Object> filters = new ArrayList<>(scope.whereTerms());
              filters.add(recent);
              return RewriteDraft.same("Only the last {} days are then read.", RECENT_DAYS)
                  .saying(
                      "Look for the latest {} in the last {} days, and widen that if it finds none",
                      Text.name(column.name()),
                      RECENT_DAYS)
                  .provided(
                      Text.of(
                          "There is always a row from the last {} days. Otherwise it gives NULL.",
                          RECENT_DAYS),
                      Conditions.check(
                          "has-recent-rows",
                          Text.of("1 if no row is that recent."),
                          Sql.select(
                              List.of(Sql.of("CASE WHEN COUNT(*) = 0 THEN 1 ELSE 0 END AS faults")),
                              table,
                              filters),
                          List.of(scope.node()),
                          writer));
            })
        .weighing(weight);
  }

  /**
   * The result's column that has this one's value or day, if each day's rows depend on that day
   * alone.
   */
  private static @Nullable String carriedAs(ColumnLineage.Column column) {
    Scope result = outermost(column.source().scope());
    Stream<String> names =
        Stream.concat(Outputs.of(result).names().stream(), Stream.of(column.name()));
    return result.isLimited()
        ? null
        : names
            .filter(
                name -> {
                  Value value = name.isEmpty() ? null : Value.output(result, name);
                  return value != null
                      && Descent.from(value).stream()
                          .anyMatch(
                              way ->
                                  way.stored().equals(column)
                                      && way.values().stream()
                                          .noneMatch(
                                              step ->
                                                  way.blocks(step)
                                                      && !staysInItsDay(step.scope(), column)));
                })
            .findFirst()
            .orElse(null);
  }

  /** Whether each group and partition of a step has a key that is built from the column. */
  private static boolean staysInItsDay(Scope step, ColumnLineage.Column column) {
    SelectSteps steps = step.steps();
    Stream<List<Node>> keys =
        Stream.concat(
            steps.groups() ? Stream.of(steps.groupKeys()) : Stream.empty(),
            steps.windows().stream().map(WindowCall::partitionKeys));
    return !steps.hasSubtotals()
        && keys.allMatch(
            own -> own.stream().anyMatch(key -> holds(Value.of(key, step.script()), column, 0)));
  }

  /** A key that is the column, or joins or hashes it with others, differs wherever it does. */
  private static boolean holds(Value key, ColumnLineage.Column column, int hops) {
    Node node = key.expression();
    if (hops > 50 || key.column() != null || node == null) {
      return column.equals(key.column())
          || (hops <= 50
              && !key.inputs().isEmpty()
              && key.inputs().stream().anyMatch(input -> holds(input, column, hops + 1)));
    }
    return (node.word().matches("CONCAT|\\|\\||MD5|TO_HEX|TO_BASE64")
            || (node.isCast() && Types.of(key) == Type.TEXT)
            || Rounding.toDay(node) != null)
        && node.children().stream()
            .anyMatch(part -> holds(Value.of(part, key.script()), column, hops + 1));
  }

  /**
   * The SELECT that gives the statement's result, or the nearest to it that this one's rows reach
   * alone.
   */
  private static Scope outermost(Scope start) {
    Scope scope = start;
    for (Set<Scope> seen = new HashSet<>(); !scope.readers().isEmpty() && seen.add(scope); ) {
      scope = scope.readers().get(scope.readers().size() - 1).scope();
    }
    return scope;
  }
}
