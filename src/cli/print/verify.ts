import type { Verification } from "../../audit/verify.ts";
import { count, excerpt } from "../../base/text.ts";
import { indented, type Lines, styled, table } from "../text.ts";
import { scriptedLines } from "./ends.ts";

export function verifyLines(verification: Verification): Lines {
  const { ok, state, findings, fingerprint, seal, scripted, checked, violations, deviations, after } = verification;
  const counts = [
    count(checked.attempts, "attempt"),
    count(checked.events, "event"),
    count(checked.requests, "request"),
  ];
  return [
    ok
      ? styled("green", "The record verifies.")
      : styled("red", `The record does not verify: ${count(findings.length, "finding")}.`),
    ...scriptedLines(scripted),
    ...indented(findings.map(({ code, message }) => [styled("red", `[${code}]`), ` ${excerpt(message, 2000)}`])),
    "",
    ...table([
      ["fingerprint", fingerprint ?? "unreadable"],
      ["seal", seal ?? `none (${state})`],
      ["runs", `${checked.ended} of ${checked.runs} ended`],
      ["checked", [...counts, count(checked.blobs, "blob")].join(", ")],
      ...violations.map((run) => ["violation", `${run} was stopped, and is left out of rates`]),
      ...deviations.map((deviation) => ["deviation", deviation]),
      ...after.map((entry) => ["after that seal", entry]),
    ]),
  ];
}
