package planbot.plan.bigquery;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import planbot.plan.QueryRef;
import planbot.service.References;

class JobIdsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      111c86ff-147a-4c76                                          | 111c86ff-147a-4c76
      data-prod-01:job_x                                          | data-prod-01:job_x
      acme:us.job_x                                               | acme:US.job_x
      acme:Europe-West2:job_x                                     | acme:europe-west2.job_x
      EU.job_x                                                    | EU.job_x
      example.com:acme:aws-us-east-1.job_x                        | example.com:acme:aws-us-east-1.job_x
      example.com:acme:job_x                                      | example.com:acme:job_x
      \u00a0‘acme:US.job\u2011x’\u200b                            | acme:US.job-x
      https://bigquery.googleapis.com/bigquery/v2/projects/acme/jobs/j1?location=EU | acme:EU.j1
      https://console.cloud.google.com/bigquery?project=example.com%3Aacme&j=bq%3AUS%3Aj1&page=queryresults | example.com:acme:US.j1
      https://console.cloud.google.com/bigquery?ws=!1m5!1m4!1m3!1sacme!2sj1!3sUS | acme:US.j1
      Job ID: 0db7c357-9d1b.                                      | 0db7c357-9d1b
      task failed, see bquxjob_5b806654_1644a71f31e for why       | bquxjob_5b806654_1644a71f31e
      """)
  void readsEachSpelling(String typed, String expected) {
    assertThat(References.typed(typed)).containsExactly(QueryRef.Job.ofText(expected));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "the job id is missing",
        "airflow job_id=12345678 ended",
        "job_completed_successfully now",
        "../../etc/passwd",
        "a b"
      })
  void takesNoOrdinaryWordsForAnId(String text) {
    assertThat(References.typed(text)).isEmpty();
  }

  @Test
  void refusesAnIdPastBigQuerysLength() {
    assertThat(JobIds.parse("a".repeat(1_024))).isPresent();
    assertThat(JobIds.parse("a".repeat(1_025))).isEmpty();
  }
}
