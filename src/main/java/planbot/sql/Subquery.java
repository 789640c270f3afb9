package planbot.sql;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A whole query: its WITH, its SELECT or the branches of its set operation, and its ORDER BY. */
public record Subquery(Script script, Node node) {
  public Subquery {
    script = script.scriptOf(node);
  }

  /** Every query of a statement and its views, in the order of the text. */
  public static List<Subquery> in(Script statement) {
    return statement.withViews().stream()
        .flatMap(
            script -> script.all(Syntax.QUERY).stream().map(node -> new Subquery(script, node)))
        .toList();
  }

  /** The query in an expression's parentheses; null for any other expression. */
  public static @Nullable Subquery of(Node expression, Script script) {
    Node node = expression.bare();
    return node.is(Syntax.SUBQUERY) ? new Subquery(script, node.value()) : null;
  }

  /** The innermost query that holds a node. */
  public static @Nullable Subquery around(Node node, Script script) {
    Node query = node.ancestor(Syntax.QUERY);
    return query == null ? null : new Subquery(script, query);
  }

  public List<Scope> selects() {
    return Outputs.selects(node).stream().map(script::scopeOf).toList();
  }

  /** Null for a set operation, or a query in parentheses of its own. */
  public @Nullable Scope select() {
    return node.has(Syntax.SELECT) ? script.scopeOf(node) : null;
  }

  public @Nullable SetOperation setOperation() {
    Node body = node.child(Syntax.SET_OPERATION);
    return body == null ? null : new SetOperation(this, body);
  }

  public @Nullable Node with() {
    return node.child(Syntax.WITH);
  }

  public @Nullable Node orderBy() {
    return node.child(Syntax.ORDER_BY);
  }

  public @Nullable Node limit() {
    return node.child(Syntax.LIMIT);
  }

  public boolean isLimited() {
    return node.has(Syntax.LIMIT)
        || (node.has(Syntax.SELECT) && script.scopeOf(node).hasModifier("TOP"));
  }

  /** Whether it is one SELECT with no WITH, ORDER BY or limit. */
  public boolean isBare() {
    return node.children().size() == 1 && node.has(Syntax.SELECT) && !isLimited();
  }

  public Outputs outputs() {
    return Outputs.of(node, script);
  }

  /** Empty unless it is a CTE's, a derived table's or a view's. */
  public List<Source> readers() {
    return script.readersOf(node);
  }

  /** This query, and every one that its rows flow through. */
  public Set<Subquery> downstream() {
    Set<Subquery> found = new LinkedHashSet<>(List.of(this));
    Deque<Subquery> pending = new ArrayDeque<>(found);
    while (!pending.isEmpty()) {
      Subquery next = pending.pop();
      List<Node> uses =
          next.cte() != null || next.node.parent().is(Syntax.STATEMENT)
              ? next.readers().stream().map(Source::node).toList()
              : List.of(next.node);
      uses.stream()
          .flatMap(use -> Stream.ofNullable(around(use, script)))
          .filter(found::add)
          .forEach(pending::push);
    }
    return found;
  }

  /** The CTE that it defines. */
  public @Nullable Node cte() {
    return node.parent().parent().is(Syntax.CTE) ? node.parent().parent() : null;
  }

  /** Whether its text is one that other statements read too: an ephemeral dbt model's. */
  public boolean isShared() {
    Node cte = cte();
    return cte != null && cte.name().startsWith("__dbt__cte__");
  }

  /** Whether its rows are a statement's or a view's own result. */
  public boolean isResult() {
    Node top = node;
    while (top.parent().is(Syntax.SUBQUERY) && top.parent().parent().is(Syntax.QUERY)) {
      top = top.parent().parent();
    }
    return top.parent().is(Syntax.STATEMENT);
  }

  public boolean isArray() {
    return node.parent().parent().is(Syntax.CALL, "ARRAY");
  }

  /** Whether it stands for one value. */
  public boolean isScalar() {
    Node holder = node.parent().parent();
    boolean isList = holder.word().matches("(NOT )?IN|.* ANY|EXISTS|ARRAY");
    return node.parent().is(Syntax.SUBQUERY)
        && !Scope.RELATIONS.contains(holder.kind())
        && !(isList && holder.child(holder.children().size() - 1).contains(node));
  }

  /** Whether it reads a column of a query around it. */
  public boolean isCorrelated() {
    return node.all(Syntax.COLUMN).stream()
            .map(column -> Binding.of(column, script).source())
            .anyMatch(source -> source != null && !node.contains(source.node()))
        || node.all(Syntax.TABLE).stream()
            .map(table -> new Source(script.scopeOf(table), table))
            .anyMatch(table -> table.isLateral() && table.scope().sources().size() == 1);
  }

  public boolean isRecursive() {
    return node.children().stream().anyMatch(with -> with.is(Syntax.WITH, "RECURSIVE"));
  }

  /** Its INTO clauses, which are Redshift's other way to write CREATE TABLE AS. */
  public List<Node> intoClauses() {
    return node.all(Syntax.INTO);
  }

  /** Whether whoever sends the statement gets these rows, and so their order. */
  public boolean isReturned() {
    return node.parent().is(Syntax.STATEMENT, "SELECT")
        && intoClauses().isEmpty()
        && script.viewName() == null;
  }

  /** The keys that order its rows, through any parentheses around it. */
  public List<SortKey> sortKeys() {
    Node query = node;
    while (!query.has(Syntax.ORDER_BY) && query.has(Syntax.SUBQUERY)) {
      query = query.only(Syntax.SUBQUERY).value();
    }
    return SortKey.in(query.child(Syntax.ORDER_BY));
  }
}
