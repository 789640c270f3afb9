package planbot.advice.edit;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Text;
import planbot.locate.Target;
import planbot.sql.Binding;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Names;
import planbot.sql.Node;
import planbot.sql.Source;
import planbot.sql.Usage;
import planbot.sql.fact.Variety;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** The edits that several rewrites make to one join. */
public class JoinEditor extends SelectEditor {

  protected final Target target;
  protected final Join join;

  protected JoinEditor(Target target, SqlWriter writer, boolean allowsDml) {
    super(target.scope(), writer, allowsDml);
    this.target = target;
    join = target.join();
  }

  /** Of one source of a side, or with null of any. */
  protected Variety variety(Side side, @Nullable Source only) {
    Source row = only != null ? only : target.keySource(target.input(side));
    return Variety.of(
        scope, only != null ? List.of(only) : join.sources(side), row, target.keys(side));
  }

  /** A number below {@code count}. Unless a stand-in will, it gives the row its alias. */
  protected Sql spread(Variety by, int count, boolean standsIn) {
    Decline.unless(
        by.exists(),
        "the query names no column of the large side but the key, so there is nothing to spread it by");
    Source row = by.row();
    if (row != null && !standsIn && row.qualifier() == null) {
      writer.replace(row.node(), aliased(row));
    }
    return writer.forms().spread(row != null ? List.of(aliasOf(row)) : by.columns(), count);
  }

  protected static Text label(Variety by) {
    return by.row() != null
        ? Text.of("the whole row")
        : Text.names(by.columns().stream().map(Names::last).toList(), 2);
  }

  /** Adds to ON, or for a join without one to WHERE. */
  protected void addCondition(Sql condition) {
    Decline.unless(
        join.on() != null || (join.isInner() && !join.isOptional()),
        "an outer join with USING takes no further condition");
    writer.addTerm(requireNonNullElse(join.on(), scope.lastOfInput()), condition);
  }

  /**
   * Joins more to one side before the join itself happens, and returns what then reads each of the
   * named values. Unless a star would show them, that is a step of its own.
   */
  protected List<Sql> widen(
      Side side, Source anchor, String suffix, Sql more, Map<String, Sql> values) {
    Usage usage = Usage.of(anchor);
    if (anchor.equals(join.only(side))
        && anchor.isPlain()
        && !usage.wholeRow()
        && !usage.needsTable()) {
      List<Object> items =
          new ArrayList<>(
              usage.exact() ? listedColumns(anchor, usage) : List.of(aliasOf(anchor) + ".*"));
      values.forEach((name, value) -> items.add(Sql.as(value, name)));
      standIn(anchor, usage, suffix, Sql.select(items, Sql.lines(aliased(anchor), more)));
      return values.keySet().stream().map(name -> Sql.part(aliasOf(anchor) + "." + name)).toList();
    }
    Node operand = join.operand(side);
    if (side == Side.RIGHT) {
      Sql both = Sql.nested(Sql.lines(operand, more));
      writer.replace(join.keyword(), operand.start(), operand.end(), both);
    } else {
      while (dialect.commaBindsLoosely() && operand.word().equals("COMMA")) {
        operand = Join.operandWith(operand, anchor.node());
      }
      writer.addJoin(scope, operand, more);
    }
    return List.copyOf(values.values());
  }

  /**
   * Turns the joined rows into a UNION ALL of variants of FROM and WHERE, which between them must
   * give every row exactly once.
   *
   * @param absent a source that the last branch takes out of FROM
   */
  protected void unite(List<Consumer<SqlWriter>> branches, @Nullable Source absent) {
    Decline.unless(!join.isOptional(), "the join is on the optional side of another outer join");
    List<Node> reread = new ArrayList<>(scope.whereTerms());
    scope.joins().forEach(each -> reread.addAll(each.onTerms()));
    scope.sources().stream().filter(it -> !it.equals(absent)).forEach(it -> reread.add(it.node()));
    requireRepeatable(reread, script);
    typeConstants();
    boolean whole = repeatsWhole(absent);
    String stem = writer.stem(scope.sources().get(0), "joined");
    InputStep step = whole ? null : new InputStep(scope, this, stem, List.of());
    List<Sql> selects = new ArrayList<>();
    for (Consumer<SqlWriter> branch : branches) {
      Source gone = selects.size() == branches.size() - 1 ? absent : null;
      SelectEditor variant = new SelectEditor(scope, writer.sibling());
      branch.accept(variant.writer);
      scope.steps().columns().stream()
          .filter(column -> whole && gone != null && gone.equals(scope.owner(column)))
          .forEach(column -> variant.replaceKeepingName(column, Sql.of("NULL")));
      Node first = whole ? scope.node() : scope.from();
      Sql copy = variant.writer.copyFor(writer, first, first.start(), scope.lastOfInput().end());
      selects.add(step == null ? copy : Sql.of("SELECT{}\n{}", Sql.items(step.items(gone)), copy));
    }
    Sql union = Sql.join("\n\nUNION ALL\n\n", selects);
    if (step != null) {
      step.readFrom(union);
    } else {
      writer.replace(scope.node(), scope.query() == null ? Sql.nested(union) : union);
    }
  }

  /**
   * Whether the whole SELECT can be repeated, stars and all. A union would fix the type of a bare
   * literal, which an INSERT adapts, and NULL in place of a column could change an expression's.
   */
  protected boolean repeatsWhole(@Nullable Source gone) {
    for (Node item : scope.items().stream().filter(Node::isItem).toList()) {
      Node value = item.value().bare();
      if (value.isLiteral()
          ? scope.stars().isEmpty() || value.word().equals("NULL")
          : gone != null
              && Binding.mayRead(item, gone)
              && Binding.columnOf(value, script) == null) {
        return false;
      }
    }
    return scope.laterClauses().size() == 1
        && scope.steps().isRowByRow()
        && !scope.steps().callsUserFunctions();
  }
}
