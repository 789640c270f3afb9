package planbot.plan.bigquery;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Which stages feed which. */
public final class StageGraph {
  private final List<Stage> stages;
  private final Map<Long, Stage> byId = new HashMap<>();

  public StageGraph(List<Stage> stages) {
    this.stages = stages;
    stages.forEach(stage -> byId.put(stage.id(), stage));
  }

  public List<Stage> stages() {
    return stages;
  }

  public List<Stage> inputs(Stage stage) {
    List<Stage> inputs = new ArrayList<>();
    for (Long id : stage.inputs()) {
      Stage input = byId.get(id);
      if (input != null && id != stage.id()) {
        inputs.add(input);
      }
    }
    return inputs;
  }

  /** The stage and all that feed it, nearest first. */
  public List<Stage> upstream(Stage stage) {
    List<Stage> found = new ArrayList<>(List.of(stage));
    Set<Long> seen = new HashSet<>(Set.of(stage.id()));
    for (int i = 0; i < found.size(); i++) {
      for (Stage input : inputs(found.get(i))) {
        if (seen.add(input.id())) {
          found.add(input);
        }
      }
    }
    return found;
  }

  /** The first stage that does real work on this one's rows. */
  public Optional<Stage> consumer(Stage stage) {
    Set<Long> carriers = new HashSet<>(Set.of(stage.id()));
    for (Stage later : stages) {
      if (later.inputs().stream().anyMatch(carriers::contains)) {
        if (!later.onlyReshuffles()) {
          return Optional.of(later);
        }
        carriers.add(later.id());
      }
    }
    return Optional.empty();
  }
}
