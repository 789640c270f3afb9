package planbot.sql;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One SELECT, or one statement that changes rows, and the sources that its columns come from. */
public final class Scope {
  /** What holds a query that is read as a relation, and not as a value. */
  static final Set<Syntax> RELATIONS =
      EnumSet.of(Syntax.DERIVED, Syntax.CTE, Syntax.QUERY, Syntax.SET_OPERATION);

  private final Script script;
  private final Node node;
  private final List<Node> stars;
  private final List<Source> sources = new ArrayList<>();
  private final List<Node> joinNodes = new ArrayList<>();
  private final Set<String> usingColumns = new HashSet<>();
  private final Map<String, Node> itemsByName = new HashMap<>();
  private @Nullable Map<Source, Set<String>> qualifiedColumns;
  private @Nullable SelectSteps steps;
  private @Nullable List<Node> whereTerms;
  private final Map<Node, List<Node>> conditionsByJoin = new HashMap<>();
  private final Map<String, List<Source>> byName = new HashMap<>();
  private final Map<String, List<Source>> bareCandidates = new HashMap<>();

  Scope(Script script, Node node) {
    this.script = script;
    this.node = node;
    stars = node.has(Syntax.ITEMS) ? node.only(Syntax.ITEMS).children(Syntax.STAR) : List.of();
    Node from = node.child(Syntax.FROM);
    for (Node part :
        from == null
            ? List.<Node>of()
            : from.value().walk(n -> n.is(Syntax.JOIN) || n.is(Syntax.NESTED))) {
      switch (part.kind()) {
        case TABLE, DERIVED, TABLE_FUNCTION, PIVOT -> sources.add(new Source(this, part));
        case JOIN -> joinNodes.add(part);
        case NAMES -> usingColumns.addAll(Outputs.listed(part));
        default -> {}
      }
    }
    items().stream()
        .filter(item -> item.is(Syntax.ITEM))
        .forEach(item -> itemsByName.putIfAbsent(Outputs.nameOf(item, script.dialect()), item));
  }

  public Script script() {
    return script;
  }

  /** The SELECT or STATEMENT. */
  public Node node() {
    return node;
  }

  public List<Source> sources() {
    return sources;
  }

  public List<Source> sourcesIn(Node relation) {
    return sources.stream().filter(source -> relation.contains(source.node())).toList();
  }

  public List<Node> joinNodes() {
    return joinNodes;
  }

  public List<Node> items() {
    return node.has(Syntax.ITEMS) ? node.only(Syntax.ITEMS).children() : List.of();
  }

  public List<Node> stars() {
    return stars;
  }

  public boolean hasBareStar() {
    return stars.stream().anyMatch(Scope::isBareStar);
  }

  public boolean hasModifier(String word) {
    return node.children().stream().anyMatch(child -> child.is(Syntax.MODIFIER, word));
  }

  /** A clause of the SELECT, or the ORDER BY or LIMIT that follows it alone. */
  public @Nullable Node clause(Syntax kind) {
    boolean follows = (kind == Syntax.ORDER_BY || kind == Syntax.LIMIT) && node.is(Syntax.SELECT);
    return follows ? node.parent().child(kind) : node.child(kind);
  }

  /** The FROM clause of a SELECT that has sources. */
  public Node from() {
    return node.only(Syntax.FROM);
  }

  public @Nullable Node where() {
    return node.child(Syntax.WHERE);
  }

  /** WHERE, or else FROM. */
  public Node lastOfInput() {
    return requireNonNullElse(where(), from());
  }

  public @Nullable Node groupBy() {
    return node.child(Syntax.GROUP_BY);
  }

  public @Nullable Node having() {
    return node.child(Syntax.HAVING);
  }

  public @Nullable Node qualify() {
    return node.child(Syntax.QUALIFY);
  }

  public @Nullable Node orderBy() {
    return clause(Syntax.ORDER_BY);
  }

  /** False for a MERGE, UPDATE or DELETE. */
  public boolean isSelect() {
    return node.is(Syntax.SELECT);
  }

  public @Nullable Node distinct() {
    return node.children().stream()
        .filter(child -> child.is(Syntax.MODIFIER, "DISTINCT"))
        .findFirst()
        .orElse(null);
  }

  /** The query whose whole body it is; null for a branch of a set operation. */
  public @Nullable Subquery query() {
    return node.parent().is(Syntax.QUERY) ? new Subquery(script, node.parent()) : null;
  }

  /** Where its rows are read as a relation; empty for a result, a value or a branch. */
  public List<Source> readers() {
    Subquery query = query();
    return query == null ? List.of() : query.readers();
  }

  public boolean isLimited() {
    return hasModifier("TOP") || clause(Syntax.LIMIT) != null;
  }

  public List<Join> joins() {
    return joinNodes.stream().map(join -> new Join(this, join)).toList();
  }

  /** What it does with the joined rows. */
  public SelectSteps steps() {
    if (steps == null) {
      steps = new SelectSteps(this);
    }
    return steps;
  }

  public List<Node> whereTerms() {
    if (whereTerms == null) {
      whereTerms = termsOf(where());
    }
    return whereTerms;
  }

  public boolean isFiltered() {
    return !whereTerms().isEmpty();
  }

  /** Whether it gives one row for each row of its one source. */
  public boolean passesEveryRow() {
    return isSelect() && sources.size() == 1 && !isFiltered() && steps().isRowByRow();
  }

  /** Without a TRUE or a 1 = 1, which only holds a place. */
  static List<Node> termsOf(@Nullable Node clause) {
    return clause == null
        ? List.of()
        : clause.value().conjuncts().stream().filter(term -> !isPlaceholder(term.bare())).toList();
  }

  private static boolean isPlaceholder(Node term) {
    return term.isOperator("=")
        ? term.child(0).isNumber() && term.child(0).text().equals(term.child(1).text())
        : term.is(Syntax.LITERAL, "TRUE");
  }

  Map<Node, List<Node>> conditionsByJoin() {
    return conditionsByJoin;
  }

  /** The parts that are evaluated after FROM and WHERE. */
  public List<Node> laterClauses() {
    List<Node> clauses = new ArrayList<>(node.children());
    clauses.removeIf(part -> part.is(Syntax.FROM) || part.is(Syntax.WHERE));
    Optional.ofNullable(clause(Syntax.ORDER_BY)).ifPresent(clauses::add);
    return clauses;
  }

  /** Whether a query inside this one is correlated with it. */
  public boolean isReadBy(Node subquery) {
    return subquery.all(Syntax.COLUMN).stream()
        .map(column -> Binding.of(column, script))
        .anyMatch(
            binding -> binding.kind() == Binding.Kind.OUTER && sources.contains(binding.source()));
  }

  /** Nodes of one kind in the later clauses, outside subqueries. */
  public List<Node> later(Syntax kind) {
    return laterClauses().stream().flatMap(clause -> clause.own(kind).stream()).toList();
  }

  /** Whether USING or NATURAL folds two columns into one. */
  public boolean mergesColumns() {
    return !usingColumns.isEmpty() || joinNodes.stream().anyMatch(Join::isNatural);
  }

  /**
   * The source whose value a column of USING has; null where a right or full join mixes several.
   */
  public @Nullable Source mergedFrom(String column) {
    List<Join> merging =
        joins().stream().filter(join -> Outputs.listed(join.using()).contains(column)).toList();
    if (merging.isEmpty() || merging.stream().anyMatch(join -> join.preserves(Join.Side.RIGHT))) {
      return null;
    }
    List<Source> left = merging.get(merging.size() - 1).sources(Join.Side.LEFT);
    List<Source> owners = left.size() == 1 ? left : among(left, column);
    return owners.size() == 1 ? owners.get(0) : null;
  }

  /** Whether a star, a bare name or another USING needs a join's USING to make two columns one. */
  public boolean reliesOnMerged(Join join) {
    List<String> merged = join.merged();
    Stream<String> bare =
        Stream.concat(Stream.of(node), Stream.ofNullable(orderBy()))
            .flatMap(part -> part.all(Syntax.COLUMN).stream())
            .filter(this::isUsingColumn)
            .map(column -> column.name(0));
    Stream<String> later =
        joins().stream()
            .filter(other -> !other.equals(join) && other.node().contains(join.node()))
            .flatMap(other -> other.merged().stream());
    return !merged.isEmpty()
        && (hasBareStar() || Stream.concat(bare, later).anyMatch(merged::contains));
  }

  public boolean isUsingColumn(Node column) {
    return qualifierLength(column) == 0 && usingColumns.contains(column.name(0));
  }

  /** The sources whose columns a star stands for; none for the star of a struct. */
  public List<Source> coveredBy(Node star) {
    if (isBareStar(star)) {
      return sources;
    }
    Node prefix = star.value();
    boolean whole = prefix.is(Syntax.COLUMN) && qualifierLength(prefix) == prefix.path().size();
    return whole ? Stream.ofNullable(owner(prefix)).toList() : List.of();
  }

  public static boolean replacesColumns(Node star) {
    return star.has(Syntax.ITEMS);
  }

  public boolean selectsInto() {
    return node.has(Syntax.INTO);
  }

  /** Each mention of one column of a source, here or in a subquery. */
  public List<Node> columnsOf(Source source, String name) {
    return Stream.concat(Stream.of(node), Stream.ofNullable(orderBy()))
        .flatMap(part -> part.all(Syntax.COLUMN).stream())
        .filter(
            column ->
                source.equals(Binding.of(column, script).source())
                    && Binding.of(column, script).name().equals(name))
        .toList();
  }

  public boolean hasNamedWindows() {
    return node.has(Syntax.NAMED_WINDOW);
  }

  public static boolean isBareStar(Node star) {
    return star.text().startsWith("*");
  }

  /** The scope whose columns this one can see, if it is a subquery inside an expression. */
  public @Nullable Scope outer() {
    for (Node sub = node.ancestor(Syntax.SUBQUERY);
        sub != null;
        sub = sub.ancestor(Syntax.SUBQUERY)) {
      if (!RELATIONS.contains(sub.parent().kind())) {
        return script.scopeOf(sub);
      }
    }
    return null;
  }

  /** How many leading parts of a column's name are the name of a source here. */
  public int qualifierLength(Node column) {
    int parts = column.path().size();
    boolean starred = column.parent().is(Syntax.STAR);
    int longest = script.bigQuery() ? 1 : starred ? parts : parts - 1;
    for (int length = 1; length <= longest; length++) {
      if (named(column.name(length - 1)).size() == 1) {
        return length;
      }
    }
    return 0;
  }

  /** The source that a column surely comes from; null when that cannot be told. */
  public @Nullable Source owner(Node column) {
    List<Source> candidates = candidates(column);
    return candidates.size() == 1 ? candidates.get(0) : null;
  }

  /** The sources of which one surely has a column; empty if it may be no column of any. */
  public List<Source> candidates(Node column) {
    int qualifier = qualifierLength(column);
    if (qualifier > 0) {
      return named(column.name(qualifier - 1));
    }
    String name = column.name(0);
    if (aliased(column) != null
        || usingColumns.contains(name)
        || script.definitionOf(name) != null) {
      return List.of();
    }
    for (Node join : joinNodes) {
      if (join.has(Syntax.ON) && join.only(Syntax.ON).contains(column)) {
        return among(sourcesIn(join), name);
      }
    }
    return bareCandidates.computeIfAbsent(name, bare -> among(sources, bare));
  }

  /** Those of these sources that can have a column, given that just one of them does. */
  List<Source> among(List<Source> visible, String column) {
    List<Source> sure =
        visible.stream().filter(source -> source.has(column) == Source.Has.YES).toList();
    if (!sure.isEmpty() || outer() != null) {
      return sure;
    }
    List<Source> possible =
        visible.stream().filter(source -> source.has(column) == Source.Has.MAYBE).toList();
    return script.knownColumns(column).stream()
        .filter(
            known ->
                known.tables().stream()
                    .allMatch(
                        table -> possible.stream().anyMatch(source -> source.isCalled(table))))
        .map(
            known ->
                possible.stream()
                    .filter(source -> known.tables().stream().anyMatch(source::isCalled))
                    .toList())
        .findFirst()
        .orElse(possible);
  }

  /** The select item that a bare name may refer to. In Redshift a table's column can still win. */
  public @Nullable Node aliased(Node column) {
    Node item = qualifierLength(column) > 0 ? null : itemsByName.get(column.name(0));
    if (item == null || column.start() < item.end()) {
      return null;
    }
    Node from = node.child(Syntax.FROM);
    Node where = node.child(Syntax.WHERE);
    boolean inWhere = where != null && where.contains(column);
    boolean inItems = node.only(Syntax.ITEMS).contains(column);
    if ((from != null && from.contains(column))
        || ((inWhere || inItems) && (script.bigQuery() || !item.has(Syntax.ALIAS)))) {
      return null;
    }
    Node value = item.value();
    // In "lower(a) AS a" the name is surely a column too, and Redshift then means the column.
    boolean shadowed =
        !script.bigQuery()
            && !column.parent().is(Syntax.SORT_KEY)
            && value.own(Syntax.COLUMN).stream()
                .anyMatch(inner -> inner.name().equals(column.name(0)));
    return shadowed ? null : item;
  }

  /** What a grouping or sort key stands for: an ordinal or an alias gives its item's expression. */
  public Node resolve(Node key) {
    if (key.is(Syntax.LITERAL, "NUMBER") && key.text().matches("\\d{1,4}") && stars().isEmpty()) {
      int index = Integer.parseInt(key.text()) - 1;
      return index >= 0 && index < items().size() ? items().get(index).value() : key;
    }
    Node item = key.is(Syntax.COLUMN) && key.path().size() == 1 ? aliased(key) : null;
    return item == null ? key : item.value();
  }

  /** Columns that the statement itself qualifies with this source's name. */
  Set<String> qualifiedColumns(Source source) {
    if (qualifiedColumns == null) {
      qualifiedColumns = new HashMap<>();
      for (Node column : node.own(Syntax.COLUMN)) {
        int qualifier = qualifierLength(column);
        if (qualifier > 0 && qualifier < column.path().size()) {
          qualifiedColumns
              .computeIfAbsent(named(column.name(qualifier - 1)).get(0), unused -> new HashSet<>())
              .add(column.name(qualifier));
        }
      }
    }
    return qualifiedColumns.getOrDefault(source, Set.of());
  }

  private List<Source> named(String name) {
    return byName.computeIfAbsent(
        name, unused -> sources.stream().filter(source -> source.answersTo(name)).toList());
  }

  /** The name of a select item, in lower case; empty if it has none. */
  public String nameOf(Node item) {
    return Outputs.nameOf(item, script.dialect());
  }

  /** Whether a part of it names a select item by its alias. */
  public boolean usesAliasIn(Node part) {
    return part.columns().stream().anyMatch(column -> aliased(column) != null);
  }

  /** Whether an ON reads the column that an expression is. */
  public boolean isJoinedOn(Node expression) {
    ColumnLineage.Column column = Binding.columnOf(expression, script);
    return column != null
        && joins().stream()
            .flatMap(join -> join.onTerms().stream())
            .flatMap(term -> term.columns().stream())
            .anyMatch(each -> column.equals(Binding.columnOf(each, script)));
  }
}
