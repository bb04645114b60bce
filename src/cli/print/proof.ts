import { count, excerpt } from "../../base/text.ts";
import type { Amendment } from "../../lock/amend.ts";
import type { Pack } from "../../share/pack.ts";
import type { Timestamp } from "../../share/timestamp.ts";
import { indented, type Lines, quoted, styled, table } from "../text.ts";
import { checkTrialLines } from "./check-trials.ts";
import { emailLines } from "./emails.ts";
import { scriptedLines } from "./ends.ts";

export function packLines({ out, fileCount, bytes, fingerprint, seal, sha256, scripted, emails }: Pack): Lines {
  return [
    `Wrote ${out}: ${count(fileCount, "file")} in ${count(bytes, "byte")}`,
    ...scriptedLines(scripted),
    "",
    ...table([
      ["fingerprint", fingerprint],
      ["seal", seal],
      ["sha256", sha256],
    ]),
    ...emailLines("The pack contains", emails),
    "",
    styled("dim", `Anyone can check it: pinspect verify ${quoted(out)} --seal ${seal}`),
  ];
}

export function timestampLines({ of, digest, time, signer, token, written, seal }: Timestamp, path: string): Lines {
  const next =
    of === "lock"
      ? `Keep the token beside the lock: "pinspect run" copies it into the record.`
      : `Check the timestamp against the authority's root certificate: pinspect verify ${quoted(path)} --ca ROOT.pem`;
  return [
    written
      ? `Stamped the ${of}.`
      : "The lock already has a timestamp token. That token is kept, because an earlier time is stronger evidence.",
    "",
    ...table([
      [of === "lock" ? "fingerprint" : "stamped seal", digest],
      ["time", time],
      ["signer", excerpt(signer, 200)],
      ["token", token],
      ...(seal === null ? [] : [["seal now", seal]]),
    ]),
    "",
    styled("dim", next),
  ];
}

export function amendmentLines(amendment: Amendment, path: string, file: string): Lines {
  const { fingerprint, parent, seal, scripted, changes, afterTheFact, newRuns, checks, unfinished } = amendment;
  const record = quoted(path);
  const resume = `pinspect run ${quoted(file)} --out ${record}${scripted ? " --scripted" : ""}`;
  return [
    afterTheFact
      ? "Amended. The original results stay, and the new ones are marked as after the fact."
      : "Amended. Only the budget was raised, so no result is marked as after the fact.",
    ...scriptedLines(scripted),
    ...indented(changes),
    ...(newRuns > 0
      ? [`This adds ${count(newRuns, "run")}. The original result still uses only the original runs.`]
      : []),
    ...checkTrialLines(checks),
    "",
    ...table([
      ["amendment", fingerprint],
      ["parent", parent],
      ["seal", seal],
    ]),
    "",
    "The amendment is stored in the record. Do not change or replace the experiment's lock file.",
    ...(unfinished > 0 ? [`${count(unfinished, "run")} still to do. Resume with: ${resume}`] : []),
    ...(unfinished > 0 && scripted
      ? ['If the record was made with "--script FILE", give that instead of "--scripted".']
      : []),
    styled("dim", `Next: pinspect grade ${record}`),
  ];
}
