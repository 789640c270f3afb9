package planbot.advice.law;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Key;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.PushedFilter;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Type;
import planbot.sql.Value;
import planbot.sql.fact.Bound;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.Descent;
import planbot.sql.fact.NameHints;
import planbot.sql.fact.Types;
import planbot.sql.write.SqlWriter;

/**
 * A bound that one side of a join has and the other lacks. The new term follows from the conditions
 * beside it, so it changes no row.
 *
 * <pre>
 * WHERE e.day >= '2026-03-01' AND p.day >= e.day   →   … AND p.day >= '2026-03-01'
 * </pre>
 */
final class CarryBound implements Law {
  static final Remedy REMEDY =
      Remedy.named("carry-bound", "Give the other side the same bounds")
          .about(
              "A time, partition or sort column is compared with a value that constants bound. The bound passes through equalities, inequalities, shifts by a constant, `MIN`, `MAX` and CTEs of constants, into a correlated subquery, and into the padded side of an outer join but never out of it.")
          .serves(Strategy.READ_LESS)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    // Following bounds costs much, and with no catalog only a time's is of use.
    Script script = requireNonNull(query.script());
    return script.catalog().isEmpty() && !namesATime(script)
        ? Stream.empty()
        : Law.inScopes(query, CarryBound::in);
  }

  private static boolean namesATime(Script script) {
    return script.statements().stream()
        .flatMap(statement -> statement.all().stream())
        .anyMatch(
            node ->
                node.isParameter()
                    || Types.isDateString(node)
                    || node.word().equals("DECLARE")
                    || ((node.isCast() || Call.of(node) != null)
                        && Types.of(node, script).isDated()));
  }

  /** One comparison of a source's column with a value that is not a constant. */
  private record Link(
      Value column,
      Object tested,
      boolean byDay,
      String operator,
      Value other,
      Node term,
      @Nullable Node clause,
      List<Node> beside) {}

  private static Stream<Waste> in(Scope scope) {
    List<Link> links = new ArrayList<>();
    scope
        .whereTerms()
        .forEach(
            term -> addLinks(term, scope.lastOfInput(), List.of(), source -> true, scope, links));
    for (Join join : scope.joins()) {
      Predicate<Source> isDropped =
          source ->
              Stream.of(Side.values())
                  .anyMatch(
                      side -> join.operand(side).contains(source.node()) && !join.preserves(side));
      join.onTerms()
          .forEach(
              term ->
                  addLinks(
                      term, requireNonNull(join.on()), join.onTerms(), isDropped, scope, links));
      for (Join.Equality equal :
          join.equalities().subList(0, Outputs.listed(join.using()).size())) {
        for (Side side : Side.values()) {
          Key key = equal.on(side);
          if (!join.preserves(side)
              && key.source() != null
              && equal.on(side.other()).source() != null
              && key.text().contains(".")) {
            Node clause = join.isInner() && !join.isOptional() ? scope.lastOfInput() : null;
            links.add(
                new Link(
                    Value.of(key, scope.script()),
                    key,
                    false,
                    "=",
                    Value.of(equal.on(side.other()), scope.script()),
                    requireNonNull(join.using()),
                    clause,
                    List.of()));
          }
        }
      }
    }
    Map<Object, List<Link>> byColumn = new LinkedHashMap<>();
    links.forEach(
        link ->
            byColumn
                .computeIfAbsent(link.column.identity(), unused -> new ArrayList<>())
                .add(link));
    return byColumn.values().stream().flatMap(same -> carried(scope, same));
  }

  private static void addLinks(
      Node term,
      Node clause,
      List<Node> beside,
      Predicate<Source> mayLoseRows,
      Scope scope,
      List<Link> links) {
    Script script = scope.script();
    for (Comparison test : Bounds.comparisons(term).toList()) {
      Node node = Reads.columnIn(test.left());
      ColumnLineage.Column column = node == null ? null : Binding.columnOf(node, script);
      if (node != null
          && column != null
          && column.source().scope().equals(scope)
          && mayLoseRows.test(column.source())
          && test.right().subqueries().isEmpty()
          && !Binding.isConstant(test.right(), script)) {
        // An outer query's column has that query's bounds.
        ColumnLineage.Column other = Binding.columnOf(test.right(), script);
        links.add(
            new Link(
                Value.of(node, script),
                test.left(),
                !test.left().bare().equals(node),
                test.operator(),
                other == null ? Value.of(test.right(), script) : Value.of(other),
                term,
                clause,
                beside));
      }
    }
  }

  private static Stream<Waste> carried(Scope scope, List<Link> links) {
    List<Descent> ways =
        Descent.from(links.get(0).column).stream().filter(Descent::isOpen).toList();
    if (ways.isEmpty()
        || !mayPrune(ways.get(0).stored())
        || Reads.isSmall(ways.get(0).stored().source())) {
      return Stream.empty();
    }
    ColumnLineage.Column stored = ways.get(0).stored();
    Map<Bound, Link> missing = new LinkedHashMap<>();
    IdentityHashMap<Link, List<Bound>> implied = new IdentityHashMap<>();
    for (boolean isLow : List.of(true, false)) {
      for (Link link :
          links.stream().filter(each -> !each.operator.startsWith(isLow ? "<" : ">")).toList()) {
        List<Bound> offered =
            implied.computeIfAbsent(link, unused -> Bounds.implied(link.other, link.beside));
        if (offered.isEmpty()) {
          continue;
        }
        List<Bound> present = new ArrayList<>(Bounds.written(link.column, link.beside));
        ways.forEach(
            way ->
                present.addAll(
                    Bounds.written(way.values().get(way.values().size() - 1), List.of())));
        offered.stream()
            .filter(
                bound ->
                    bound.isLow() == isLow
                        && isWorthCarrying(bound, stored)
                        && keepsItsMeaning(bound, link))
            // A fixed first day does not stop a read from growing with every run.
            .filter(
                bound ->
                    present.stream()
                        .noneMatch(old -> old.isLow() == isLow && (old.moves() || !bound.moves())))
            .filter(bound -> missing.keySet().stream().noneMatch(chosen -> chosen.isLow() == isLow))
            .max(Comparator.comparing(Bound::moves))
            .ifPresent(bound -> missing.put(bound, link));
      }
    }
    // An end alone leaves all history to be read.
    boolean fromOutside =
        PushedFilter.on(stored.source().node(), stored.source().scope()).stream()
            .anyMatch(
                filter ->
                    !filter.scope().equals(scope)
                        && !filter.scope().equals(stored.source().scope())
                        && filter.reads(stored.name()));
    if (fromOutside || missing.keySet().stream().noneMatch(Bound::isLow)) {
      return Stream.empty();
    }
    Text name = Reads.name(stored);
    Link first = missing.values().iterator().next();
    return Waste.of(REMEDY, scope, Cause.PRUNING, "Reads all of " + stored.source().label())
        .at(first.term)
        .at(Reads.input(stored.source()))
        .because(
            "{} is bounded only through a comparison with another column, which prunes nothing.",
            name)
        .prunes(stored)
        .droppedAt(Site.Kind.JOIN)
        .inWords(
            "Bound {} by the same constants, where it is read. The results stay the same.", name)
        .fix(writer -> write(missing, scope, writer).saying("Bound {} by the same constants", name))
        .weighing(0.8);
  }

  /** With no catalog, one quoted date is no sign of a time unless the column's name agrees. */
  private static boolean isWorthCarrying(Bound bound, ColumnLineage.Column stored) {
    boolean isOneString =
        bound.day() == null && bound.constant().bare().isString() && bound.term().isOperator("=");
    return Reads.prunesBy(stored) != null
        ? Reads.wouldPrune(stored, bound)
        : Reads.wouldPrune(stored, bound)
            && !NameHints.isDimension(stored.source().label())
            && (!isOneString || NameHints.isTime(stored.name()));
  }

  /** A string is read as the type that it is compared with, and a time of day is lost on a date. */
  private static boolean keepsItsMeaning(Bound bound, Link link) {
    Type own = link.byDay ? Type.DATE : Types.of(link.column);
    Type other = Types.of(link.other);
    Node constant = bound.constant().bare();
    boolean alike =
        own == other
            || !own.isKnown()
            || !other.isKnown()
            || (own.isDated() && other.isDated())
            || (own.isNumber() && other.isNumber());
    boolean hasTimeOfDay =
        Types.isDateString(constant) && constant.text().length() > "'2026-01-01'".length();
    return alike && (!hasTimeOfDay || (own.hasTimeOfDay() && other.hasTimeOfDay()));
  }

  /**
   * With no catalog only a time is bounded, and most joins are on ids, which cost much to follow.
   */
  private static boolean mayPrune(ColumnLineage.Column stored) {
    return requireNonNullElse(Reads.prunesBy(stored), !NameHints.isKey(stored.name()));
  }

  private static RewriteDraft write(Map<Bound, Link> missing, Scope scope, SqlWriter writer) {
    String oddity = scope.steps().oddity();
    Decline.unless(oddity == null, requireNonNullElse(oddity, ""));
    List<Bound> bounds = List.copyOf(missing.keySet());
    boolean exact =
        bounds.size() == 2
            && bounds.get(0).limit().equals(bounds.get(1).limit())
            && Objects.equals(bounds.get(0).day(), bounds.get(1).day())
            && Set.copyOf(missing.values()).size() == 1;
    for (Bound bound : exact ? bounds.subList(0, 1) : bounds) {
      Link link = requireNonNull(missing.get(bound));
      Node clause =
          Decline.ifNull(link.clause, "an outer join with USING takes no further condition");
      Decline.unless(
          scope.isSelect() || writer.dialect().mergesOnRanges() || clause.equals(scope.where()),
          "Redshift's MERGE matches on equalities only");
      writer.addTerm(clause, bound.test(link.tested, exact ? "=" : bound.isLow() ? ">=" : "<="));
    }
    return RewriteDraft.same(
        "The other conditions already imply these bounds, but only constants let the engine skip data.");
  }
}
