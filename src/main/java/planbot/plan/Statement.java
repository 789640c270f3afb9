package planbot.plan;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The SQL that ran.
 *
 * @param complete false when the warehouse cut the text, or it is legacy SQL; such text is shown
 *     but never rewritten
 * @param parameters SQL literals by parameter name, or by position from "1" for {@code ?}
 * @param defaultDataset {@code project.dataset} for unqualified table names
 */
public record Statement(
    String text,
    boolean complete,
    Map<String, String> parameters,
    @Nullable String defaultDataset) {
  public Statement {
    parameters = Map.copyOf(parameters);
  }

  public static Statement of(String text) {
    return new Statement(text, true, Map.of(), null);
  }
}
