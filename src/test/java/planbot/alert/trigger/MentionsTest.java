package planbot.alert.trigger;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import planbot.plan.QueryRef;

class MentionsTest {
  /** Bodies in the shapes that senders use. {@code \n} is a line break. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      acme-prod:US.job_1                                                               | acme-prod:US.job_1
      `acme-prod:us.job_1`\\n                                                          | acme-prod:US.job_1
      job_1\\njob_2                                                                    | job_1 job_2
      8812345                                                                          | 8812345
      id=acme-prod%3AUS.job_1&user=x                                                   | acme-prod:US.job_1
      Task failed after 12345 s, see acme-prod:EU.job_1.                               | acme-prod:EU.job_1
      {"jobReference":{"projectId":"acme-prod","location":"EU","jobId":"abc"}}         | acme-prod:EU.abc
      {"results":[{"adapter_response":{"job_id":"0f1e-2d3c","project_id":"acme-prod","location":"US"}}]} | acme-prod:US.0f1e-2d3c
      {"alerts":[{"labels":{"job":"node","job_id":"bquxjob_1a2b3c_4d5e6f"}}]}          | bquxjob_1a2b3c_4d5e6f
      {"job":"0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0"}                                   | 0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0
      {"job_ids":["job_00001","acme-prod:US.job_00002"]}                               | job_00001 acme-prod:US.job_00002
      {"body":"Slow\\u000aJob ID: acme-prod:US.job_1","job_id":"job_1"}                | acme-prod:US.job_1
      ["acme-prod:US.job_1", "sys:12"]                                                 | acme-prod:US.job_1 sys:12
      {"query_id":8812345,"elapsed":400000}                                            | 8812345
      {"dag_id":"etl","job_id":4711,"try":2,"values":[12,13]}                          |
      {"job_id":"4711","project":"acme-prod"}                                          |
      {"title":"Test","labels":{"job":"kubernetes-pods"}}                              |
      """)
  void findsWhatIsNamedAndNothingElse(String body, String expected) {
    JsonNode json = Payloads.json(body);
    List<QueryRef> found =
        json.isContainerNode() ? Mentions.in(json) : Mentions.in(body.replace("\\n", "\r\n"));
    assertThat(found.stream().map(QueryRef::text).collect(Collectors.joining(" ")))
        .isEqualTo(requireNonNullElse(expected, ""));
  }
}
