package planbot.plan.redshift;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import planbot.plan.QueryRef;

class QueryIdsTest {
  private static final String LINK =
      "https://eu-west-1.console.aws.amazon.com/redshiftv2/home?region=eu-west-1"
          + "#query-details?cluster=dwh&queryId=8812345";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "8812345",
        " 8,812,345 ",
        "8.812.345",
        "8 812 345",
        "8\u202f812\u202f345",
        "8_812_345",
        "`8812345`",
        "#8812345",
        "8812345.",
        "query_id=8812345",
        "*8812345*"
      })
  void readsAnIdAsPeoplePasteIt(String typed) {
    assertThat(QueryIds.parse(typed).map(QueryRef::text)).contains("8812345");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "0",
        "-5",
        "88,12",
        "1.5",
        "8.8E6",
        "job_123",
        "99999999999999999999",
        "https://example.com/redshift?queryId=5"
      })
  void refusesAnythingElse(String typed) {
    assertThat(QueryIds.parse(typed)).isEmpty();
  }

  @Test
  void keepsTheIdSpaceAndTheCluster() {
    assertThat(QueryIds.parse("STL: 12").map(QueryRef::text)).contains("stl:12");
    assertThat(QueryIds.parse("sys:12").map(QueryRef::text)).contains("sys:12");
    assertThat(QueryIds.parse("<" + LINK.replace("&", "&amp;") + "|the query>"))
        .contains(new QueryRef.Query("dwh", QueryRef.IdSpace.EITHER, 8812345));
  }

  @Test
  void findsOnlyMarkedIds() {
    String text =
        "Took 930 s at 12:30, pid 4411. Redshift query 77 failed; {\"query_id\": 78}, stl:79, "
            + "query id 8812345, query 5 of 9, query_id=12345678-aaaa-bbbb. See "
            + LINK;
    assertThat(QueryIds.find(text))
        .extracting(QueryRef::text)
        .containsExactly("8812345", "77", "78", "stl:79");
  }
}
