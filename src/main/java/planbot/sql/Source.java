package planbot.sql;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One table, CTE, subquery or array in a FROM clause. */
public record Source(Scope scope, Node node) {
  /** A table's name that cannot serve as its alias. */
  private static final Pattern NO_ALIAS = Pattern.compile("^\\d|[.*$-]");

  private static final int MOST_HOPS = 20;

  /** Whether a source has a column. */
  public enum Has {
    YES,
    NO,
    MAYBE
  }

  /** How to qualify its columns; null when the statement gives no name that surely works. */
  public @Nullable String qualifier() {
    Node named = node.has(Syntax.ALIAS) ? node.only(Syntax.ALIAS) : node;
    if (!(named.is(Syntax.ALIAS) || named.is(Syntax.TABLE))
        || (named.is(Syntax.TABLE) && NO_ALIAS.matcher(named.name()).find())) {
      return null;
    }
    return named.path().get(named.path().size() - 1);
  }

  /**
   * For a table whose name is no sure qualifier, the one that the statement itself uses, if any.
   */
  public @Nullable String nameInUse() {
    return scope.node().parent().all(Syntax.COLUMN).stream()
        .filter(
            column ->
                answersTo(column.name(0)) && (column.path().size() > 1 || column.parent().isStar()))
        .map(column -> column.path().get(0))
        .findFirst()
        .orElse(null);
  }

  /** Whether its name would mean the same table or CTE in another SELECT. */
  public boolean isInSightOf(Scope other) {
    Script script = other.script();
    if (!isNamed() || !scope.script().equals(script)) {
      return false;
    }
    Node cte = script.cteOf(node);
    long namesakes =
        script.all(Syntax.CTE).stream()
            .filter(each -> node.path().size() == 1 && each.name().equals(node.name()))
            .count();
    return cte == null
        ? namesakes == 0
        : namesakes == 1
            && cte.end() <= other.node().start()
            && cte.parent().parent().contains(other.node());
  }

  /** Whether this lower-case name, as a qualifier, means this source. */
  public boolean answersTo(String name) {
    Node alias = node.child(Syntax.ALIAS);
    if (alias != null) {
      return alias.name().equals(name);
    }
    return node.is(Syntax.TABLE) && (node.name().equals(name) || node.name().endsWith("." + name));
  }

  /** The dotted name of a stored table or view; null for anything else. */
  public @Nullable String table() {
    return node.is(Syntax.TABLE) && query() == null && !isLateral()
        ? Names.dotted(node.path())
        : null;
  }

  /** The query behind a CTE or derived table. */
  public @Nullable Node query() {
    Node holder = node.is(Syntax.DERIVED) ? node : scope.script().cteOf(node);
    return holder == null ? null : holder.only(Syntax.SUBQUERY).value();
  }

  /** What the catalog says of it. */
  public @Nullable TableDefinition definition() {
    String table = scope.script().catalog().isEmpty() ? null : table();
    return table == null ? null : scope.script().catalog().find(table);
  }

  /** The text of the view that it names, where the catalog has that. */
  public @Nullable Script view() {
    TableDefinition definition = definition();
    return definition == null ? null : scope.script().parsed(definition);
  }

  /** The query behind a CTE, derived table or view. */
  public @Nullable Node definingQuery() {
    Script view = view();
    return view == null ? query() : view.statements().get(0).only(Syntax.QUERY);
  }

  /** Whether the engine reads it from storage, as far as is known. */
  public boolean isStored() {
    return table() != null && view() == null;
  }

  /**
   * The stored table of which it gives every row once: itself, or the one behind CTEs that only
   * pass rows on, as those at the top of a dbt model do. Null if there is none.
   */
  public @Nullable Source wholeTable() {
    Source source = this;
    for (int hops = 0; hops < MOST_HOPS && !source.isStored(); hops++) {
      Scope select = source.select();
      if (select == null || !select.passesEveryRow()) {
        return null;
      }
      source = select.sources().get(0);
    }
    return source.isStored() ? source : null;
  }

  /** Whether it reads the rows before it, as {@code UNNEST(t.items)} and {@code t.items} do. */
  public boolean isLateral() {
    if (node.is(Syntax.TABLE_FUNCTION)) {
      return !node.own(Syntax.COLUMN).isEmpty();
    }
    if (!node.is(Syntax.TABLE) || node.path().size() < 2) {
      return false;
    }
    for (Scope around = scope; around != null; around = around.outer()) {
      if (around.sources().stream().anyMatch(this::readsFieldOf)) {
        return true;
      }
    }
    return false;
  }

  /** After {@code sales.sales}, {@code sales.items} is still a table. */
  private boolean readsFieldOf(Source other) {
    boolean sameSchema =
        !other.node.has(Syntax.ALIAS)
            && other.node.path().size() > 1
            && other.node.name(0).equals(node.name(0));
    return !other.equals(this) && other.answersTo(node.name(0)) && !sameSchema;
  }

  /** What an UNNEST opens; null for any other source. */
  public @Nullable Node array() {
    Call call = node.is(Syntax.TABLE_FUNCTION) ? Call.of(node.value()) : null;
    return call != null && call.is("UNNEST") && call.isSimple() ? call.argument().bare() : null;
  }

  /** Whether it opens an array whose elements surely have no fields. */
  boolean holdsScalars() {
    Node array = array();
    return array != null
        && (array.word().matches("GENERATE_\\w*ARRAY|SPLIT|REGEXP_EXTRACT_ALL")
            || !listedValues().isEmpty());
  }

  /** The literals of an array that is written out; empty for any other source. */
  public List<Node> listedValues() {
    Node array = array();
    return array != null
            && array.text().startsWith("[")
            && array.children().stream().allMatch(Node::isLiteral)
        ? array.children()
        : List.of();
  }

  /** Names that a CTE or an alias gives the columns, in place of the query's own. */
  public @Nullable Node renamedColumns() {
    Node alias = node.child(Syntax.ALIAS);
    Node holder = alias != null && alias.has(Syntax.NAMES) ? alias : scope.script().cteOf(node);
    return holder == null ? null : holder.child(Syntax.NAMES);
  }

  /** The same query, with what can be asked of it. */
  public @Nullable Subquery subquery() {
    Node query = definingQuery();
    return query == null ? null : new Subquery(scope.script(), query);
  }

  /** The one SELECT behind a CTE, derived table or view. */
  public @Nullable Scope select() {
    Subquery query = subquery();
    return query == null ? null : query.select();
  }

  /** Equal for two sources that read the same table, view or CTE. */
  public Object relation() {
    String table = table();
    return table != null
        ? table.toLowerCase(Locale.ROOT)
        : Objects.<Object>requireNonNullElse(query(), node.text());
  }

  /** Whether it is named, and not a query or a call in place. */
  public boolean isNamed() {
    return node.is(Syntax.TABLE) && !isLateral();
  }

  /**
   * Whether it is a table, a CTE, a view or a subquery, which another subquery can stand in for.
   */
  public boolean isPlain() {
    return isNamed() || node.is(Syntax.DERIVED);
  }

  /** Whether it is sampled, read at a past time, or numbered WITH OFFSET. */
  public boolean hasOptions() {
    return node.has(Syntax.MODIFIER);
  }

  /** Whether an outer join can put NULLs in place of its row. */
  public boolean isOptional() {
    return Join.isOptional(node, scope.node());
  }

  /** One of its columns, spelled for the SELECT that reads it. */
  public String spell(String column) {
    String qualifier = qualifier();
    return (qualifier == null ? "" : qualifier + ".") + Spelling.of(column, scope.script());
  }

  public Has has(String column) {
    Outputs outputs = Outputs.of(this, 0);
    if (outputs.names().contains(column)) {
      return Has.YES;
    }
    if (outputs.complete() && !(table() != null && Usage.isPseudoColumn(column))) {
      return Has.NO;
    }
    boolean planShowsIt =
        scope.script().knownColumns(column).stream()
            .anyMatch(
                known ->
                    table() != null
                        && known.tables().size() == 1
                        && isCalled(known.tables().get(0)));
    return planShowsIt || scope.qualifiedColumns(this).contains(column) ? Has.YES : Has.MAYBE;
  }

  /** Whether a plan's name for a table, which may be longer, shorter or an alias, fits this one. */
  public boolean isCalled(String planName) {
    String theirs = planName.toLowerCase(Locale.ROOT).replace(':', '.');
    if (answersTo(theirs)) {
      return true;
    }
    if (!node.is(Syntax.TABLE)) {
      return false;
    }
    String ours = "." + Names.dotted(node.path()).toLowerCase(Locale.ROOT).replace(':', '.');
    return ours.endsWith("." + theirs)
        || ("." + theirs).endsWith(ours)
        || (ours.endsWith("*") && ("." + theirs).contains(ours.substring(0, ours.length() - 1)));
  }

  /** A short name for a sentence. */
  public String label() {
    String qualifier = qualifier();
    if (node.is(Syntax.TABLE)) {
      return Names.last(Names.dotted(node.path()));
    }
    return qualifier == null ? "subquery" : Names.unquote(qualifier);
  }

  /** Whether its SELECT reads its columns under their own names, and not through a pivot. */
  public boolean isReadAsItIs() {
    return renamedColumns() == null && scope.sources().contains(this);
  }
}
