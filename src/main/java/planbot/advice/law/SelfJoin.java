package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.stream.Stream;
import planbot.diagnosis.Query;
import planbot.rule.sql.TriangularJoin;
import planbot.sql.Binding;
import planbot.sql.ColumnLineage;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Source;
import planbot.sql.fact.Rounding;

/** A table joined to itself on the same columns, to see other rows of the same key. */
final class SelfJoin implements Law {
  @Override
  public Stream<Waste> find(Query query) {
    return Law.atJoins(query, SelfJoin::at);
  }

  private static Stream<Waste> at(Join join) {
    Source again = join.only(Side.RIGHT);
    List<Join.Equality> keys = join.equalities();
    Source first = keys.isEmpty() ? null : keys.get(0).left().source();
    if (again == null
        || first == null
        || !again.isNamed()
        || !first.relation().equals(again.relation())
        || !Reads.mayBeLarge(List.of(again))
        || !keys.stream()
            .allMatch(equal -> first.equals(equal.left().source()) && isOnOneColumn(equal))) {
      return Stream.empty();
    }
    boolean pairs = pairsElements(join, again);
    boolean neighbours =
        keys.stream().anyMatch(equal -> !equal.left().isColumn() || !equal.right().isColumn());
    boolean picks = keepsUnmatched(join, again) && TriangularJoin.orders(join).size() == 1;
    return !pairs
            && !picks
            && (!TriangularJoin.orders(join).isEmpty()
                || (!neighbours && JoinedKeys.wantPairs(join, first, again)))
        ? Stream.empty()
        : Chain.waste(
                join.scope(),
                Stream.of(first, again)
                    .map(source -> new Chain(source.node(), List.of(), source))
                    .toList(),
                neighbours
                    ? "joins each row to its neighbour"
                    : "joins it to itself on the same columns")
            .at(requireNonNullElse(join.on(), join.keyword()))
            .inWords(
                picks
                    ? RereadInSubquery.RANK
                    : pairs
                        ? "To pair the elements of one row's array, UNNEST it twice in {}, in place of the self-join."
                        : neighbours
                            ? "Read {} once, and take the neighbour's values with LAG or LEAD. Mind any gap or tie in that order."
                            : "If each row meets one other, read {} once, and take that row's values with a window over the join's keys.",
                Reads.name(again))
            .weighing(pairs || picks ? 0.7 : neighbours ? 0.55 : 0.45);
  }

  private static boolean keepsUnmatched(Join join, Source again) {
    return join.type().equals("LEFT")
        && join.scope().whereTerms().stream()
            .anyMatch(term -> term.bare().isOperator("IS NULL") && Binding.readsOnly(term, again));
  }

  /** The same column on both sides, bare or moved by a constant. */
  private static boolean isOnOneColumn(Join.Equality equal) {
    return Stream.of(equal.left(), equal.right())
            .allMatch(
                key ->
                    key.isColumn()
                        || (key.columns().size() == 1
                            && Rounding.shifted(
                                    requireNonNull(key.node()),
                                    key.columns().get(0).source().scope().script())
                                != null))
        && equal.left().columns().get(0).name().equals(equal.right().columns().get(0).name());
  }

  /** Whether the join compares two values that come from one UNNEST. */
  private static boolean pairsElements(Join join, Source source) {
    return TriangularJoin.orders(join).stream()
        .flatMap(test -> Stream.of(test.left(), test.right()))
        .filter(side -> Binding.readsOnly(side, source))
        .map(side -> ColumnLineage.of(ColumnLineage.columnsOf(side, join.scope())).columns())
        .anyMatch(
            columns ->
                columns.stream().anyMatch(column -> column.source().isLateral())
                    && columns.stream().noneMatch(column -> column.source().isStored()));
  }
}
