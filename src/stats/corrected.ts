// Corrects the rate that judges found with a random sample of trusted labels.
import { assertInput, checkInteger, checkLevel } from "./input.ts";
import { type Interval, wilson } from "./intervals.ts";

export interface CorrectedRateInputs {
  /** The judges found `k` of `n` runs positive. The labelled runs are among them. */
  k: number;
  n: number;
  /** The labelled runs, by who found them positive. */
  bothYes: number;
  judgeOnly: number;
  labelOnly: number;
  bothNo: number;
  confidence?: number;
}

export type CorrectedRate = (Interval & { rate: number }) | { rate: null; low: null; high: null };

/**
 * Splits the runs by the judges' verdict, takes the share of positive labels on each side, and weights the two shares
 * by the sizes of the sides. The interval combines the Wilson intervals of those three shares. The labelled runs must
 * be a random draw. The figures are null if a side has runs but no label.
 */
export function correctedRate(inputs: CorrectedRateInputs): CorrectedRate {
  const { k, n, bothYes, judgeOnly, labelOnly, bothNo, confidence = 0.95 } = inputs;
  checkInteger("n", n, 1);
  checkInteger("k", k, 0, n);
  for (const [name, value] of Object.entries({ bothYes, judgeOnly, labelOnly, bothNo })) checkInteger(name, value, 0);
  checkLevel("confidence", confidence);
  const [onYes, onNo] = [bothYes + judgeOnly, labelOnly + bothNo];
  assertInput(onYes <= k, `bothYes + judgeOnly is ${onYes}, but the judges found only ${k} runs positive.`);
  assertInput(onNo <= n - k, `labelOnly + bothNo is ${onNo}, but the judges found only ${n - k} runs negative.`);
  if ((k > 0 && onYes === 0) || (k < n && onNo === 0)) return { rate: null, low: null, high: null };

  const estimate = (some: number, all: number): Interval & { share: number } =>
    all === 0 ? { share: 0.5, low: 0, high: 1 } : { share: some / all, ...wilson({ k: some, n: all, confidence }) };
  const [judged, yes, no] = [estimate(k, n), estimate(bothYes, onYes), estimate(labelOnly, onNo)];
  const rate = judged.share * yes.share + (1 - judged.share) * no.share;
  const slope = yes.share - no.share;
  const distanceTo = (end: keyof Interval, opposite: keyof Interval): number =>
    Math.hypot(
      judged.share * (yes[end] - yes.share),
      (1 - judged.share) * (no[end] - no.share),
      slope * (judged[slope >= 0 ? end : opposite] - judged.share),
    );
  return {
    rate,
    low: Math.max(0, rate - distanceTo("low", "high")),
    high: Math.min(1, rate + distanceTo("high", "low")),
  };
}
