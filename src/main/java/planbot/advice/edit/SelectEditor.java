package planbot.advice.edit;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Probe;
import planbot.diagnosis.Text;
import planbot.sql.Dialect;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.SourceFilters;
import planbot.sql.Spelling;
import planbot.sql.Type;
import planbot.sql.Usage;
import planbot.sql.Value;
import planbot.sql.fact.Fallibility;
import planbot.sql.fact.Repeatability;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** The edits that several rewrites make to one SELECT, each with the guard that keeps it right. */
public class SelectEditor {
  protected final Scope scope;
  protected final SqlWriter writer;
  protected final Script script;
  protected final Dialect dialect;
  private final Map<Source, String> givenAliases = new HashMap<>();

  /** Declines at once for a SELECT whose meaning an edit could change unseen. */
  public SelectEditor(Scope scope, SqlWriter writer) {
    this(scope, writer, false);
  }

  protected SelectEditor(Scope scope, SqlWriter writer, boolean allowsDml) {
    this.scope = scope;
    this.writer = writer;
    script = scope.script();
    dialect = script.dialect();
    Decline.unless(
        allowsDml || scope.isSelect(), "this is the join of the MERGE, UPDATE or DELETE itself");
    Decline.unless(
        scope.outer() == null, "it is in a subquery that may read the outer query's rows");
    String oddity = scope.steps().oddity();
    Decline.unless(oddity == null, requireNonNullElse(oddity, ""));
  }

  /** For edits that also hold in a MERGE, UPDATE or DELETE. */
  public static SelectEditor orDml(Scope scope, SqlWriter writer) {
    return new SelectEditor(scope, writer, true);
  }

  public static void requireRepeatable(List<Node> inputs, Script script) {
    String obstacle = Repeatability.obstacle(inputs, script);
    Decline.unless(
        obstacle == null, "it would read its input twice, and that input has " + obstacle);
  }

  /** The filters that can run on every row of a source before any join. */
  public static List<Node> ownFilters(Source source) {
    return SourceFilters.movable(source).stream()
        .filter(term -> !Fallibility.canFail(term, source.scope().script()))
        .toList();
  }

  /** Puts a new step in a source's place, under the source's name. */
  public void standIn(Source source, Usage usage, String suffix, Sql query) {
    Decline.unless(
        !usage.needsTable(),
        "the query reads a pseudo-column or names the table's schema, which a subquery would hide");
    Decline.unless(source.isPlain(), "that side is an array, a pivot or a table function");
    writer.replace(source.node(), step(source, suffix, query, nameOf(source)));
  }

  /** A new step that is named after a source. */
  public Sql step(Source source, String suffix, Sql query, @Nullable String alias) {
    return writer.addStep(scope, writer.fresh(source, suffix), query, alias);
  }

  /** Stands in for a source with its first row in each partition of a window. */
  public void keepFirst(Source source, List<Node> filters, Sql window) {
    Usage usage = Usage.of(source, filters);
    Sql rank = Sql.of("ROW_NUMBER() OVER {}", Sql.nested(window));
    writer.removeTerms(filters);
    if (dialect.hasQualify()) {
      Sql rows = Sql.select(List.of("*"), source, filters);
      standIn(source, usage, "deduped", Sql.of("{}\nQUALIFY {} = 1", rows, rank));
      return;
    }
    List<String> listed = listedColumns(source, usage);
    Decline.unless(
        !listed.isEmpty() || !usage.wholeRow(),
        "SELECT * would show the added column; list the columns");
    List<String> columns = listed.isEmpty() ? List.of("*") : listed;
    String place = writer.freshBeside(listed.isEmpty() ? List.of(source) : List.of(), "row_rank");
    List<Object> items = new ArrayList<>(columns);
    items.add(Sql.as(rank, place));
    Sql ranked = step(source, "ranked", Sql.select(items, source, filters), null);
    standIn(source, usage, "deduped", Sql.select(columns, ranked, List.of(Sql.equal(place, 1))));
  }

  /** The columns that a stand-in must return; empty where they are not known. */
  public List<String> listedColumns(Source source, Usage usage) {
    Outputs outputs = Outputs.of(source);
    Map<String, String> columns = new LinkedHashMap<>(usage.exact() ? usage.columns() : Map.of());
    if (!usage.exact() && outputs.complete() && !outputs.names().contains("")) {
      outputs.names().forEach(name -> columns.put(name, Spelling.of(name, script)));
    }
    // A bare name that is also the source's would mean its row.
    columns.replaceAll(
        (name, spelled) ->
            dialect.hasRowValues() && source.answersTo(name)
                ? Decline.ifNull(nameOf(source), "the table has no alias") + "." + spelled
                : spelled);
    return List.copyOf(columns.values());
  }

  /** Keeps the columns of newly joined relations out of {@code SELECT *}. */
  public void hideFromStars(List<String> columns) {
    for (Node star : scope.stars().stream().filter(Scope::isBareStar).toList()) {
      if (!scope.mergesColumns()
          && star.children().isEmpty()
          && scope.sources().stream().allMatch(each -> each.isPlain() && nameOf(each) != null)) {
        writer.replaceItem(
            star, scope.sources().stream().map(each -> nameOf(each) + ".*").toList());
      } else {
        except(star, columns);
      }
    }
  }

  /** A name for a new column, which a star may put beside columns that are not known. */
  public String freshColumn(String stem) {
    boolean listed = scope.sources().stream().allMatch(source -> Usage.of(source).exact());
    return writer.freshBeside(listed ? List.of() : scope.sources(), stem);
  }

  protected void except(Node star, List<String> columns) {
    Decline.unless(
        dialect.hasStarExcept(), "SELECT * would show the added column; list the columns");
    writer.exceptFromStar(star, columns);
  }

  /** Replaces an expression. If a result column took its name from it, the name stays. */
  public void replaceKeepingName(Node node, Sql replacement) {
    writer.replace(node, replacement);
    Node item = Outputs.itemNamedAfter(node, script);
    if (item != null) {
      String called = node.word().toLowerCase(Locale.ROOT);
      writer.after(
          item, " AS {}", node.isColumn() ? node.spelling() : Names.identifier(called, dialect));
    }
  }

  /**
   * Gives a type to each bare constant that the SELECT reads, so that it can be grouped or united.
   */
  public void typeConstants() {
    for (Node constant : Types.untypedConstants(scope)) {
      Decline.unless(
          constant.isString() && script.scriptOf(constant).equals(script),
          "it reads a constant with no type, which cannot be grouped or united; cast it");
      writer.replace(constant, "CAST({} AS TEXT)", constant);
    }
  }

  /** The name by which the statement refers to a source; null if it never does. */
  public @Nullable String nameOf(Source source) {
    String name = givenAliases.getOrDefault(source, source.qualifier());
    return name != null ? name : source.nameInUse();
  }

  /** The same, made up if there is none. The caller gives it to the source, as a stand-in does. */
  public String aliasOf(Source source) {
    String name = nameOf(source);
    return name != null
        ? name
        : givenAliases.computeIfAbsent(source, it -> writer.fresh(it, "row"));
  }

  /** A source's text, with the alias that {@link #aliasOf} gives. */
  protected Sql aliased(Source source) {
    String alias = aliasOf(source);
    Decline.unless(
        !givenAliases.containsKey(source) || !source.hasOptions(), "the table has no alias");
    return givenAliases.containsKey(source) ? Sql.as(source, alias) : Sql.part(source);
  }

  /** Checks that some keys decide other values of the joined rows. */
  protected Probe checkDecided(List<Node> keys, Stream<Node> values) {
    List<Node> all = Stream.concat(keys.stream(), values).distinct().toList();
    Sql listed = Sql.items(all.stream().map(it -> Sql.as(it, "c" + all.indexOf(it))).toList());
    Sql rows = Sql.nested(Sql.of("SELECT DISTINCT{}\n{}", listed, InputStep.input(scope)));
    List<String> numbered = keys.stream().map(key -> "c" + all.indexOf(key)).toList();
    Sql repeats = Conditions.repeatedKeys(numbered, Sql.as(rows, "distinct_rows"), List.of());
    Text purpose = Text.of("Keys that have more than one distinct row.");
    return Conditions.check("key-decides-row", purpose, repeats, List.of(scope.node()), writer);
  }

  protected Type typeOf(Node value) {
    return Types.of(value, script);
  }

  protected Object identity(Node value) {
    return Value.of(value, script).identity();
  }
}
