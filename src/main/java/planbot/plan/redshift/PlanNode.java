package planbot.plan.redshift;

/**
 * An operator in its place.
 *
 * @param id from 1, in the order that EXPLAIN prints
 * @param parentId 0 for a root
 * @param subplan whether it starts an InitPlan or SubPlan, and so is not an input of its parent
 */
public record PlanNode(int id, int parentId, boolean subplan, Operator op) {
  public boolean is(Operator.Kind kind) {
    return op.kind() == kind;
  }

  /** Its name in a finding and in the picture. */
  public String label() {
    return "step " + id;
  }
}
