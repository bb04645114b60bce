// The number that a Harbor verifier wrote.

import { excerpt } from "../base/text.ts";
import { isMap } from "../base/values.ts";
import type { CheckOutcome } from "../format/check.ts";
import { tryJson } from "../wire/json.ts";
import { parseLastLineNumber } from "./check-output.ts";

/** Below `/logs/verifier`. The first that exists counts. */
export const REWARD_FILES = ["reward.json", "reward.txt"];

/** Returns the reward, or a string that says why the file has no reward. */
export function rewardIn({ file, text }: NonNullable<CheckOutcome["reward"]>): number | string {
  if (text.trim() === "") return `${file} is empty`;
  const none = `${file} holds no finite number: ${excerpt(text, 80)}`;
  if (file === "reward.txt") return (/[\r\n]/.test(text.trim()) ? null : parseLastLineNumber(text)) ?? none;
  const named = tryJson(text);
  if (!isMap(named)) return none;
  const [first, ...more] = Object.values(named);
  if (more.length > 0 && !Object.hasOwn(named, "reward"))
    return `${file} has several numbers, and none is named "reward"`;
  const value = more.length > 0 ? named.reward : first;
  return typeof value === "boolean" || (typeof value === "number" && Number.isFinite(value)) ? Number(value) + 0 : none;
}
