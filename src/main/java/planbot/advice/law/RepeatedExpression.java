package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.edit.InputStep;
import planbot.advice.edit.SelectEditor;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.diagnosis.Units;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Type;
import planbot.sql.Value;
import planbot.sql.fact.Fallibility;
import planbot.sql.fact.Types;
import planbot.sql.write.Forms;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * A costly expression that one SELECT writes several times, or one document that it parses many
 * times.
 */
final class RepeatedExpression implements Law {
  static final Remedy REMEDY =
      Remedy.named("compute-once", "Compute it once")
          .about(
              "A user-defined function, a regular expression, a JSON parse, a window or a subquery that one `SELECT` repeats moves into a step of its own. One that can fail moves only if every row already reached it.")
          .serves(Strategy.DO_ONCE)
          .rewritesByLaw();

  private static final Pattern COSTLY =
      Pattern.compile("REGEXP_\\w+|ST_\\w+|PARSE_JSON|TO_JSON_STRING|EDIT_DISTANCE|JSON_\\w+");
  private static final Pattern PARSES = Pattern.compile("JSON_(EXTRACT|VALUE|QUERY)\\w*");
  private static final Pattern BUILDS = Pattern.compile("ST_(GEOGFROM\\w*|BUFFER\\w*|SIMPLIFY)");
  private static final Pattern GUARDS =
      Pattern.compile("CASE|IF|IFF|COALESCE|IFNULL|NVL2?|DECODE|NULLIF");

  /** Fewer parses of one document are how everyone writes it. */
  private static final int MANY_PARSES = 5;

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(
        query,
        scope ->
            Stream.of(repeated(scope), parsed(scope), perElement(scope), perMatch(scope))
                .flatMap(Function.identity()));
  }

  private static Stream<Waste> repeated(Scope scope) {
    Script script = scope.script();
    Map<Object, List<Node>> alike = new LinkedHashMap<>();
    Stream.concat(
            scope.steps().calls().stream().filter(call -> isCostly(call, script)).map(Call::node),
            scope.steps().subqueries().stream())
        .filter(node -> scope.groupBy() == null || !requireNonNull(scope.groupBy()).contains(node))
        .filter(
            node ->
                Call.of(node) == null
                    ? scope.isReadBy(node)
                    : !node.columns().isEmpty() || new Call(node).isWindow())
        .forEach(
            node ->
                alike
                    .computeIfAbsent(Value.of(node, script).identity(), unused -> new ArrayList<>())
                    .add(node));
    List<List<Node>> repeats = alike.values().stream().filter(uses -> uses.size() > 1).toList();
    List<List<Node>> outermost =
        repeats.stream()
            .filter(
                uses ->
                    repeats.stream()
                        .noneMatch(
                            other ->
                                !other.equals(uses)
                                    && other.stream()
                                        .anyMatch(
                                            outer -> uses.stream().anyMatch(outer::contains))))
            .toList();
    int extra = outermost.stream().mapToInt(uses -> uses.size() - 1).sum();
    // A value that is tested and then returned is computed twice in most SQL.
    boolean runsCode =
        outermost.stream()
            .flatMap(uses -> Stream.ofNullable(Call.of(uses.get(0))))
            .anyMatch(call -> call.isJavaScript(script));
    if (extra < (runsCode ? 1 : 2) || !Reads.hasData(scope.sources())) {
      return Stream.empty();
    }
    List<Node> worst = Collections.max(outermost, Comparator.comparingInt(List::size));
    Call call = Call.of(worst.get(0));
    Text name = call == null ? Text.of("one subquery") : Text.name(call.spelling());
    return Waste.of(REMEDY, scope, Cause.HEAVY_COMPUTE, "Computes the same thing again")
        .at(worst.get(1))
        .at(outermost.stream().flatMap(List::stream).toList())
        .because(
            "{} computes {} {} times from the same values{}.",
            Reads.name(scope),
            name,
            worst.size(),
            outermost.size() > 1
                ? ", and repeats " + Units.plural(outermost.size() - 1, "other expression")
                : "")
        .saves(0.4, Site.Kind.FUNCTION, Site.Kind.WINDOW)
        .inWords(
            script.dialect().inlinesComputedColumns()
                ? "Store the result of {} in a column of an earlier table, and use that. A CTE may not do, as the engine can inline it."
                : "Compute {} once in an earlier step, under the same conditions, and use that column.",
            name)
        .fix(
            writer ->
                write(scope, outermost, writer)
                    .saying("Compute {} once, in a step of its own", name))
        .weighing(
            Math.min(
                0.75, (call != null && call.isUserDefined(script) ? 0.45 : 0.36) + 0.03 * extra));
  }

  private static boolean isCostly(Call call, Script script) {
    return !call.isAggregate()
        && !call.isVolatile(script)
        && (call.isWindow() || call.isUserDefined(script) || COSTLY.matcher(call.name()).matches());
  }

  private static RewriteDraft write(Scope scope, List<List<Node>> repeats, SqlWriter writer) {
    Script script = scope.script();
    SelectEditor editor = new SelectEditor(scope, writer);
    List<Node> all =
        repeats.stream().flatMap(uses -> scope.steps().usesOf(uses.get(0)).stream()).toList();
    Decline.unless(
        !scope.hasNamedWindows() && !scope.steps().hasSubtotals(),
        "the SELECT names its windows, or has subtotals");
    InputStep step =
        new InputStep(scope, editor, scope.sources().get(0).label() + "_computed", all);
    List<Sql> items = new ArrayList<>();
    for (List<Node> listed : repeats) {
      Node first = listed.get(0);
      List<Node> uses = scope.steps().usesOf(first);
      Call call = Call.of(first);
      Decline.unless(
          first.columns().stream().allMatch(column -> scope.aliased(column) == null)
              && !script.isVolatile(first)
              && (!scope.steps().groups()
                  || uses.stream()
                      .allMatch(
                          use ->
                              scope.steps().aggregates().stream()
                                  .anyMatch(outer -> outer.node().contains(use)))),
          "it is computed from aliases, or after the rows are grouped");
      Decline.unless(
          call == null || call.isWindow() || !script.dialect().inlinesComputedColumns(),
          "the engine would put the expression back in each place");
      Decline.unless(
          !Fallibility.canFail(first, script)
              || (scope.qualify() == null
                  && !scope.isLimited()
                  && uses.stream().anyMatch(RepeatedExpression::isUnguarded)),
          "it can fail, and only some rows reach it");
      String column = writer.fresh(stemOf(first, call));
      items.add(Sql.of("{} AS {}", first, column));
      uses.forEach(use -> editor.replaceKeepingName(use, Sql.part(step.alias() + "." + column)));
    }
    Sql listed = Sql.items(step.items(null, items.toArray(Sql[]::new)));
    step.readFrom(Sql.of("SELECT{}\n{}", listed, InputStep.input(scope)));
    return RewriteDraft.same(
        "Its repeats then read one column. It gains nothing where the engine already shares the repeats.");
  }

  /**
   * As in {@code lag_amount_12}: its function, its first column and any whole number it is given.
   */
  private static String stemOf(Node expression, @Nullable Call call) {
    Stream<String> numbers =
        call == null
            ? Stream.empty()
            : call.arguments().stream().map(Node::text).filter(text -> text.matches("\\d+"));
    return (call == null ? "selected" : Names.last(call.name()))
        + "_"
        + (expression.columns().isEmpty() ? "value" : expression.columns().get(0).name())
        + numbers.map(number -> "_" + number).collect(Collectors.joining());
  }

  private static boolean isUnguarded(Node use) {
    Node node = use.parent();
    while (!node.isItem()
        && !node.equals(node.parent())
        && !GUARDS.matcher(node.word()).matches()
        && node.tests().size() == 1) {
      node = node.parent();
    }
    return node.isItem();
  }

  /** What a row's own columns give is the same for every element of its array. */
  private static Stream<Waste> perElement(Scope scope) {
    Script script = scope.script();
    List<Source> arrays = scope.sources().stream().filter(Source::isLateral).toList();
    List<Call> calls =
        arrays.isEmpty() || !Reads.hasData(scope.sources())
            ? List.of()
            : scope.steps().calls().stream()
                .filter(
                    call ->
                        !call.isWindow()
                            && (call.isUserDefined(script)
                                || call.is("TO_JSON", "TO_JSON_STRING", "PARSE_JSON"))
                            && !call.isVolatile(script)
                            && !scope.lastOfInput().contains(call.node())
                            && !scope.from().contains(call.node()))
                .filter(
                    call ->
                        !call.node().columns().isEmpty()
                            && call.node().subqueries().isEmpty()
                            && call.node().columns().stream()
                                .allMatch(column -> isOfTheRow(column, scope, arrays)))
                .toList();
    if (calls.isEmpty()) {
      return Stream.empty();
    }
    Text names =
        Text.list(calls.stream().map(call -> Text.name(call.spelling())).distinct().toList(), 2);
    return Waste.of(REMEDY, scope, Cause.HEAVY_COMPUTE, "Computes the same for each element")
        .at(calls.stream().map(Call::node).toList())
        .at(arrays.get(0).node())
        .because(
            "{} is computed after the UNNEST, so once for each element and not once for each row.",
            Text.name(calls.get(0).spelling()))
        .saves(0.5, Site.Kind.FUNCTION)
        .inWords("Compute {} in a step before the UNNEST.", names)
        .weighing(Math.min(0.55, 0.36 + 0.05 * calls.size()));
  }

  /** A shape that is built from one looked-up row is the same for every row that meets it. */
  private static Stream<Waste> perMatch(Scope scope) {
    Script script = scope.script();
    for (Join join : scope.joins()) {
      Source side = join.only(Side.RIGHT);
      List<Node> calls =
          side == null || !side.isPlain() || !Reads.mayBeLarge(join.sources(Side.LEFT))
              ? List.of()
              : Stream.concat(
                      scope.steps().calls().stream(),
                      join.conditions().stream().flatMap(term -> term.calls().stream()))
                  .filter(
                      call -> BUILDS.matcher(call.name()).matches() || call.isJavaScript(script))
                  .map(Call::node)
                  .filter(call -> Binding.readsOnly(call, side) && !script.isVolatile(call))
                  .toList();
      if (side != null && !calls.isEmpty()) {
        Text name = Text.name(new Call(calls.get(0)).spelling());
        return Waste.of(REMEDY, scope, Cause.HEAVY_COMPUTE, "Computes the same for each match")
            .at(calls)
            .because(
                "{} reads only {}, but is computed for each joined pair.", name, Reads.name(side))
            .saves(0.5, Site.Kind.FUNCTION)
            .inWords(
                "If a row of {} has many matches, store the result of {} with it, and join that.",
                Reads.name(side),
                name)
            .weighing(0.45);
      }
    }
    return Stream.empty();
  }

  /** A bare name could be a field of the element, but a struct's name before a dot seldom is. */
  private static boolean isOfTheRow(Node column, Scope scope, List<Source> arrays) {
    return arrays.stream().noneMatch(array -> Binding.mayRead(column, array))
        || (column.path().size() > 1
            && scope.qualifierLength(column) == 0
            && arrays.stream().allMatch(array -> array.qualifier() != null));
  }

  private static Stream<Waste> parsed(Scope scope) {
    Script script = scope.script();
    Map<Object, List<Call>> byDocument = new LinkedHashMap<>();
    scope.steps().calls().stream()
        .filter(
            call ->
                PARSES.matcher(call.name()).matches()
                    && Types.of(call.argument(), script) != Type.COMPOSITE
                    && !call.argument().columns().isEmpty())
        .forEach(
            call ->
                byDocument
                    .computeIfAbsent(
                        Value.of(call.argument(), script).identity(), unused -> new ArrayList<>())
                    .add(call));
    List<Call> calls =
        byDocument.values().stream().max(Comparator.comparingInt(List::size)).orElse(List.of());
    if (calls.size() < MANY_PARSES) {
      return Stream.empty();
    }
    Text document = Text.name(calls.get(0).argument().columns().get(0).name());
    return Waste.of(
            REMEDY, scope, Cause.HEAVY_COMPUTE, "Parses one document " + calls.size() + " times")
        .at(calls.stream().map(Call::node).toList())
        .because("Each of {} calls parses {} again, if it is text.", calls.size(), document)
        .saves(0.7, Site.Kind.FUNCTION)
        .inWords(
            "Parse {} once with {} in an earlier step, and take the fields from that.",
            document,
            Text.name(Forms.of(script.dialect()).jsonParser()))
        .weighing(Math.min(0.75, 0.4 + 0.02 * calls.size()));
  }
}
