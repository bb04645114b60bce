import { count, excerpt } from "../../base/text.ts";
import type { Claim, Stamp, Verification } from "../../verify/findings.ts";
import { indented, type Lines, styled, table } from "../text.ts";
import { scriptedLines } from "./ends.ts";

export function verifyLines(verification: Verification): Lines {
  const { ok, state, findings, fingerprint, seal, scripted, checked, violations, deviations, after } = verification;
  const { rerunOf, amendments, timestamps, proved, notProved } = verification;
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
      [
        "runs",
        `${checked.ended} of ${checked.runs} ended${checked.notNeeded > 0 ? `, and ${checked.notNeeded} not needed` : ""}`,
      ],
      ["checked", [...counts, count(checked.blobs, "blob")].join(", ")],
      ...violations.map((run) => ["violation", `${run} was stopped, and has no result`]),
      ...deviations.map((deviation) => ["deviation", excerpt(deviation, 400)]),
      ...(verification.ignored.length > 0 ? [["not evidence", ignoredText(verification.ignored)]] : []),
      ...(rerunOf === null ? [] : [["rerun of", rerunOf]]),
      ...verification.parents.map(({ run, seal, checked }) => [
        "fork of",
        `run ${excerpt(run, 200)} under seal ${seal}${checked ? "" : " (not checked)"}`,
      ]),
      ...amendments.map(({ fingerprint, reason }) => [
        "amendment",
        `${fingerprint.slice(0, 12)}: ${excerpt(reason, 200)}`,
      ]),
      ...timestamps.map((stamp) => ["timestamp", stampText(stamp)]),
      ...after.map((entry) => ["after that seal", excerpt(entry, 400)]),
    ]),
    ...claimLines("Proved", proved),
    ...claimLines("Not proved", notProved),
  ];
}

function ignoredText(paths: string[]): string {
  const more = paths.length > 10 ? ` and ${paths.length - 10} more, which --json lists` : "";
  return (
    paths
      .slice(0, 10)
      .map((path) => excerpt(path, 100))
      .join(", ") + more
  );
}

function stampText({ of, digest, time, signer, trusted }: Stamp): string {
  return `${time}, of ${of} ${digest.slice(0, 12)}, ${trusted ? "trusted" : "not trusted"}: ${excerpt(signer, 200)}`;
}

function claimLines(title: string, claims: Claim[]): Lines {
  return claims.length === 0 ? [] : ["", styled("bold", title), ...claims.map(({ message }) => `  - ${message}`)];
}
