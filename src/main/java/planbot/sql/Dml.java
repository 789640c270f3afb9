package planbot.sql;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A MERGE, UPDATE or DELETE. */
public record Dml(Scope scope) {
  /** One WHEN of a MERGE. */
  public record Clause(Node node) {
    public boolean isForMatches() {
      return node.word().equals("MATCHED");
    }

    /** Whether it acts on the target's rows that nothing matched. */
    public boolean isForUnmatchedTarget() {
      return node.word().equals("NOT MATCHED BY SOURCE");
    }

    public @Nullable Node condition() {
      return node.has(Syntax.CONDITION) ? node.only(Syntax.CONDITION).value() : null;
    }

    /** Whether its own condition reads a column of this name. */
    public boolean tests(String column) {
      Node test = condition();
      return test != null && test.columns().stream().anyMatch(read -> read.name().equals(column));
    }

    /** UPDATE, INSERT or DELETE. */
    public String action() {
      return node.only(Syntax.ACTION).word();
    }
  }

  /** The statement whose scope this is, if it changes rows. */
  public static Optional<Dml> of(Scope scope) {
    return scope.node().is(Syntax.STATEMENT) && scope.node().has(Syntax.FROM)
        ? Optional.of(new Dml(scope))
        : Optional.empty();
  }

  public static List<Dml> in(Script script) {
    return script.statements().stream()
        .flatMap(statement -> of(script.scopeOf(statement)).stream())
        .toList();
  }

  /** The dotted names of the tables that a script creates, fills or changes. */
  public static List<String> written(Script script) {
    return Stream.concat(
            in(script).stream().map(dml -> dml.target().node()),
            Stream.concat(script.all(Syntax.TARGET).stream(), script.all(Syntax.INTO).stream()))
        .filter(node -> !node.path().isEmpty() && !node.parent().word().equals("FUNCTION"))
        .map(node -> Names.dotted(node.path()))
        .toList();
  }

  /** The queries whose rows a table's own script puts into it. */
  public static List<Subquery> filling(Source table) {
    Script script = table.scope().script();
    return script.all(Syntax.TARGET).stream()
        .filter(
            target ->
                table.isStored()
                    && !target.path().isEmpty()
                    && table.isCalled(Names.dotted(target.path())))
        .flatMap(target -> Stream.ofNullable(target.parent().child(Syntax.QUERY)))
        .map(query -> new Subquery(script, query))
        .toList();
  }

  /** MERGE, UPDATE or DELETE. */
  public String verb() {
    return scope.node().word();
  }

  public boolean isMerge() {
    return verb().equals("MERGE");
  }

  public Source target() {
    return scope.sources().get(0);
  }

  /** The join of the target, on the left, to what else it reads. */
  public Optional<Join> join() {
    return scope.joinNodes().stream().findFirst().map(node -> new Join(scope, node));
  }

  public List<Clause> clauses() {
    return scope.node().children(Syntax.WHEN).stream().map(Clause::new).toList();
  }

  /** The value that it gives each column of the rows that it updates, by lower-case name. */
  public Map<String, Node> assignments() {
    Map<String, Node> values = new LinkedHashMap<>();
    scope.node().own(Syntax.ACTION).stream()
        .filter(action -> action.word().equals("UPDATE"))
        .flatMap(action -> action.children().stream())
        .flatMap(assignment -> Comparison.of(assignment).stream())
        .filter(assignment -> assignment.left().is(Syntax.COLUMN))
        .forEach(assignment -> values.put(assignment.left().name(), assignment.right()));
    return values;
  }
}
