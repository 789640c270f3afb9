package planbot.advice.law;

import java.util.List;
import planbot.advice.Remedy;

/** Every law, by strategy, and the remedies that only a law offers. */
public final class Laws {
  public static final List<Law> ALL =
      List.of(
          new HiddenFilter(),
          new CarryBound(),
          new LateFilter(),
          new FilterAfterFullJoin(),
          new MonthFilter(),
          new UnboundedMatch(),
          new RecentTotals(),
          new LatestByRank(),
          new RestrictToKeys(),
          new UnboundedRead(),
          new GrowingRead(),
          new SiblingReads(),
          new SelfJoin(),
          new RereadInSubquery(),
          new RepeatedExpression(),
          new CorrelatedSubquery(),
          new RepeatedStep(),
          new RepeatedQuery(),
          new RepeatedJoins(),
          new RepeatedStatements(),
          new UnusedWork(),
          new NeedlessOrder(),
          new NeedlessDistinct(),
          new WholeGroupKept(),
          new CopiedTotals(),
          new FirstRowBeforeJoin(),
          new EarliestMatch(),
          new LookupBeforeRanking(),
          new FilterAfterFanOut(),
          new AggregateLate(),
          new ConstantsBeforeAggregate(),
          new LongSeries(),
          new TopRows(),
          new JoinThatFilters(),
          new UnnestedRows(),
          new SelectiveFilter(),
          new MissingJoinKey(),
          new HiddenEquality(),
          new PairwiseJoin(),
          new KeylessJoin(),
          new GlobalWindow(),
          new GlobalTotal());

  public static final List<Remedy> REMEDIES =
      List.of(
          CarryBound.REMEDY,
          LateFilter.REMEDY,
          RestrictToKeys.REMEDY,
          UnboundedRead.LATEST,
          UnboundedRead.FOLLOWING,
          UnboundedRead.INCREMENTAL,
          SiblingReads.REMEDY,
          RepeatedExpression.REMEDY,
          CorrelatedSubquery.REMEDY,
          RepeatedStatements.REMEDY,
          UnusedWork.JOIN,
          UnusedWork.COLUMN,
          NeedlessOrder.QUANTILES,
          NeedlessDistinct.UNION,
          NeedlessDistinct.DISTINCT,
          WholeGroupKept.REMEDY,
          CopiedTotals.REMEDY,
          FirstRowBeforeJoin.REMEDY,
          EarliestMatch.REMEDY,
          LookupBeforeRanking.REMEDY,
          FilterAfterFanOut.REMEDY,
          ConstantsBeforeAggregate.REMEDY,
          LongSeries.REMEDY,
          TopRows.REMEDY,
          MissingJoinKey.REMEDY,
          HiddenEquality.REMEDY,
          KeylessJoin.WITHIN,
          KeylessJoin.RESHAPE,
          GlobalWindow.REMEDY,
          GlobalTotal.REMEDY);

  private Laws() {}
}
