package planbot.sql;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A call with OVER, whose clauses may sit in a named window. */
public record WindowCall(Scope scope, Node call) {
  private static final Pattern WHOLE_PARTITION =
      Pattern.compile("(?is).*UNBOUNDED\\s+PRECEDING\\s+AND\\s+UNBOUNDED\\s+FOLLOWING");
  private static final Pattern FROM_FIRST_ROW =
      Pattern.compile(
          "(?is)\\w+\\s+(BETWEEN\\s+)?UNBOUNDED\\s+PRECEDING(\\s+AND\\s+(CURRENT|UNBOUNDED).*)?");

  public Call function() {
    return new Call(call);
  }

  public Node over() {
    return call.only(Syntax.OVER);
  }

  public List<Node> partitionKeys() {
    Node clause = clause(Syntax.PARTITION_BY);
    return clause == null ? List.of() : clause.children();
  }

  public List<SortKey> sortKeys() {
    return SortKey.in(clause(Syntax.ORDER_BY));
  }

  /** The expressions of both kinds of key. */
  public List<Node> keys() {
    return Stream.concat(partitionKeys().stream(), sortKeys().stream().map(SortKey::value))
        .toList();
  }

  /** Whether its SELECT's ORDER BY, in which an alias wins over a column, is its own. */
  public boolean isSortedAs(List<SortKey> order) {
    return SortKey.alike(sortKeys(), order)
        && Value.identities(sortKeys().stream().map(SortKey::value).toList(), scope.script())
            .equals(
                Value.identities(
                    order.stream().map(key -> scope.resolve(key.value())).toList(),
                    scope.script()));
  }

  /** Whether it has the same partitions, in the same order, as another. */
  public boolean isOverSameRowsAs(WindowCall other) {
    return SortKey.alike(sortKeys(), other.sortKeys())
        && Value.identities(partitionKeys(), scope.script())
            .equals(Value.identities(other.partitionKeys(), scope.script()));
  }

  /**
   * Whether it numbers the rows, so that those later in the order change no earlier one's value.
   */
  public boolean ranks() {
    return function().is("ROW_NUMBER", "RANK", "DENSE_RANK");
  }

  /** Whether its frame ends at a row, so that the order of ties matters. */
  public boolean countsRows() {
    Node frame = clause(Syntax.MODIFIER);
    return frame != null && frame.word().equals("ROWS") && !seesWholePartition();
  }

  public boolean seesWholePartition() {
    Node frame = clause(Syntax.MODIFIER);
    return frame == null ? sortKeys().isEmpty() : WHOLE_PARTITION.matcher(frame.text()).matches();
  }

  public boolean seesFirstRow() {
    Node frame = clause(Syntax.MODIFIER);
    return frame == null || FROM_FIRST_ROW.matcher(frame.text()).matches();
  }

  private @Nullable Node clause(Syntax kind) {
    Node over = over();
    List<Node> named = scope.node().children(Syntax.NAMED_WINDOW);
    for (int hops = 0; hops < named.size() && !over.has(kind) && !over.path().isEmpty(); hops++) {
      String base = over.name();
      over =
          named.stream()
              .filter(window -> window.name().equals(base))
              .findFirst()
              .map(Node::value)
              .orElse(over);
    }
    return over.child(kind);
  }
}
