package planbot.advice.law;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Scope;
import planbot.sql.Source;
import planbot.sql.Usage;
import planbot.sql.WindowCall;
import planbot.sql.fact.FirstRows;

/** Columns that are looked up for every row, and then carried through a sort that keeps few. */
final class LookupBeforeRanking implements Law {
  static final Remedy REMEDY =
      Remedy.named("join-last", "Join after the rows are picked")
          .about(
              "A join only adds columns to rows of which a `ROW_NUMBER() = 1` then keeps one for each key.")
          .serves(Strategy.SHRINK_FIRST)
          .saysByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Law.inScopes(query, LookupBeforeRanking::in);
  }

  private static Stream<Waste> in(Scope scope) {
    List<WindowCall> windows = scope.steps().windows();
    if (windows.size() != 1
        || scope.steps().groups()
        || FirstRows.of(windows.get(0)) == null
        || !Reads.staysLarge(scope)) {
      return Stream.empty();
    }
    List<Source> lookups =
        scope.joins().stream()
            .filter(
                join ->
                    (join.type().equals("LEFT") || isInnerLookup(join))
                        && !join.equalities().isEmpty())
            .flatMap(join -> Stream.ofNullable(join.only(Side.RIGHT)))
            .filter(source -> source.isPlain() && onlyAddsColumns(source, windows.get(0)))
            .toList();
    Text names = Text.list(Reads.names(lookups), 3);
    return lookups.isEmpty()
        ? Stream.empty()
        : Waste.of(REMEDY, scope, Cause.HEAVY_COMPUTE, "Looks up rows that it then drops")
            .at(lookups.stream().map(Source::node).toList())
            .at(windows.get(0).call())
            .because(
                "Every row is joined to {} and sorted with its columns, though only the first of each partition is kept.",
                names)
            .saves(0.3, Site.Kind.JOIN, Site.Kind.WINDOW, Site.Kind.SORT)
            .inWords(
                "Keep the first rows in a step of their own, and join {} to those. Mind that it must match each row once.",
                names)
            .weighing(0.35);
  }

  /** A whole table, unlike a step that filters one, is seldom joined to drop rows. */
  private static boolean isInnerLookup(Join join) {
    Source table = join.only(Side.RIGHT);
    return join.isInner()
        && table != null
        && table.wholeTable() != null
        && join.onTerms().size() <= join.equalities().size()
        && !Usage.of(table, join.onTerms()).columns().keySet().stream()
            .allMatch(join.merged()::contains);
  }

  /** A name that could be any table's is taken for the main one's, as this is only advice. */
  private static boolean onlyAddsColumns(Source source, WindowCall window) {
    Scope scope = source.scope();
    Stream<Node> deciding =
        Stream.of(
                window.keys().stream().map(scope::resolve),
                scope.whereTerms().stream(),
                scope.joins().stream()
                    .filter(join -> !source.equals(join.only(Side.RIGHT)))
                    .flatMap(join -> join.onTerms().stream()))
            .flatMap(Function.identity());
    return deciding
        .flatMap(part -> part.columns().stream())
        .noneMatch(column -> source.equals(scope.owner(column)));
  }
}
