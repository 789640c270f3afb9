package planbot.advice.law;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Decline;
import planbot.sql.Call;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.SetOperation;
import planbot.sql.Spelling;
import planbot.sql.fact.Types;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/**
 * One SELECT in the place of several branches of a UNION ALL. Each row of its input is paired with
 * each branch's number, and kept where that branch's test passes.
 */
record BranchRows(List<Scope> branches, SharedInput input, SqlWriter writer) {
  void write(
      SetOperation union,
      Object from,
      List<Sql> filters,
      Function<Node, Sql> spelled,
      Map<Scope, Sql> tests) {
    Scope first = branches.get(0);
    Decline.unless(
        union.isUnionAll() && Collections.indexOfSubList(union.plainBranches(), branches) >= 0,
        "other branches come between them, or repeats are removed");
    Decline.unless(union.query().orderBy() == null, "the union is sorted by its columns' names");
    Decline.unless(branches.stream().noneMatch(Scope::selectsInto), "a branch makes a table");
    Decline.unless(
        branches.stream().allMatch(branch -> branch.items().size() == first.items().size()),
        "a read has a star");
    String numbers = writer.fresh("branches");
    String column = writer.fresh(input.label() + "_branch");
    String number = writer.forms().numberIn(column, numbers);
    List<Sql> items = new ArrayList<>();
    for (Node item : first.items()) {
      int position = items.size();
      if (branches.stream().anyMatch(branch -> branch.items().get(position).isStar())) {
        items.add(star(position, column));
        continue;
      }
      List<Node> values =
          branches.stream().map(branch -> branch.items().get(position).value()).toList();
      String name = Outputs.nameOf(item, writer.dialect());
      Decline.unless(!name.isEmpty(), "a column has no name");
      // Among other branches, a bare NULL or string takes their type, which a CASE would not.
      Decline.unless(
          branches.size() == union.branches().size()
              || !values.stream()
                  .allMatch(
                      value ->
                          value.isString()
                              ? Types.isDateString(value)
                              : value.isLiteral() && !value.isNumber()),
          "a column takes its type from another branch");
      boolean alike =
          values.stream().map(input::shape).distinct().count() == 1
              && !values.get(0).isLiteral()
              && values.get(0).calls().stream().noneMatch(Call::isAggregate);
      Sql value =
          alike
              ? spelled.apply(values.get(0))
              : byBranch(number, branch -> spelled.apply(values.get(branches.indexOf(branch))), "");
      boolean named = alike && item.alias() == null && first.steps().isRowByRow();
      items.add(named ? value : Sql.as(value, Spelling.of(name, writer.script())));
    }
    List<Sql> all = new ArrayList<>(filters);
    if (!tests.isEmpty()) {
      all.add(byBranch(number, tests::get, tests.size() < branches.size() ? "\nELSE TRUE" : ""));
    }
    Sql paired =
        Sql.of("{}\nCROSS JOIN {}", from, writer.forms().numbers(branches.size(), column, numbers));
    Node last = branches.get(branches.size() - 1).node();
    List<Node> written =
        union.branches().stream()
            .filter(branch -> branch.contains(first.node()) || branch.contains(last))
            .toList();
    List<Sql> notes = new ArrayList<>();
    int start = written.get(0).start();
    for (Scope branch : branches) {
      List<Sql> comments = writer.comments(branch.node(), start, branch.node().end());
      if (!comments.isEmpty()) {
        notes.add(
            Sql.of(
                "-- {}\n{}",
                "When " + column + " is " + branches.indexOf(branch) + ":",
                Sql.join("\n", comments)));
      }
      start = branch.node().end();
    }
    notes.add(Sql.select(items, paired, all));
    writer.replace(
        first.node(), written.get(0).start(), written.get(1).end(), Sql.join("\n", notes));
  }

  /** One that every branch has at this place, kept from showing the branch's number. */
  private Sql star(int position, String number) {
    Scope first = branches.get(0);
    Decline.unless(
        first.sources().size() == 1
            && first.sources().get(0).isPlain()
            && branches.stream()
                .allMatch(
                    branch -> {
                      Node star = branch.items().get(position);
                      return star.isStar()
                          && star.children().size() == (Scope.isBareStar(star) ? 0 : 1)
                          && !branch.coveredBy(star).isEmpty();
                    }),
        "a read has a star");
    String name = first.sources().get(0).qualifier();
    Decline.unless(name != null || writer.dialect().hasStarExcept(), "the table has no alias");
    return name != null ? Sql.of("{}.*", name) : Sql.of("* EXCEPT ({})", number);
  }

  private Sql byBranch(String number, Function<Scope, @Nullable Sql> value, String otherwise) {
    List<Sql> cases =
        branches.stream()
            .flatMap(
                branch ->
                    Stream.ofNullable(value.apply(branch))
                        .map(own -> Sql.of("WHEN {} THEN {}", branches.indexOf(branch), own)))
            .toList();
    return Sql.of("CASE {}\n\t{}{}\nEND", number, Sql.join("\n", cases), Sql.of(otherwise));
  }
}
