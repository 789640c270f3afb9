package planbot.advice.flow;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import planbot.advice.Forced;
import planbot.advice.law.Laws;
import planbot.diagnosis.Query;

/**
 * Edits that are right one at a time can be wrong together, where each relies on the other's place.
 */
public final class Together {
  private Together() {}

  /** Each remedy's one rewrite of all its places, where it has several. */
  public static List<Forced.Attempt> everyPlace(Query query) {
    return Laws.ALL.stream()
        .flatMap(law -> law.find(query))
        .map(waste -> new Sized(waste, List.of(), null, null, waste.weight()))
        .collect(
            Collectors.groupingBy(
                sized -> sized.waste().remedy(), LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .filter(places -> places.size() > 1)
        .map(places -> new Fix(query, places))
        .filter(fix -> fix.isOffered() && fix.edits() > 1)
        .map(fix -> new Forced.Attempt(fix.remedy().id(), fix.suggestion().rewrite(), null))
        .toList();
  }
}
