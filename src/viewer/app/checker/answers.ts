// Words the result of checking a pack.
import { count } from "../../../base/text.ts";
import type { PackCheck } from "../../check-pack.ts";
import { createStatus, type VerificationStatus } from "../verification-status.ts";

export interface PackAnswer {
  tone: VerificationStatus["tone"];
  headline: string;
  explanation: string;
}

const ASK = "To check this page, ask its author for the pack with the seal that the page shows.";

export function describePackCheck(check: PackCheck): PackAnswer {
  const answer = (tone: PackAnswer["tone"], headline: string, explanation: string): PackAnswer => {
    return { tone, headline, explanation };
  };
  const unconfirmed = (why: string): PackAnswer => {
    return answer("plain", "The pack verifies, but it does not confirm this page's numbers.", why);
  };
  switch (check.relation) {
    case "same":
      return answer(
        "good",
        "The pack verifies, and this page's numbers are that record's.",
        "The results, grades, transcripts and files in this page were computed again from the pack, and they all agree.",
      );
    case "later":
      return answer(
        "good",
        "The pack verifies, and this page's numbers are that record's.",
        "The pack is a later state of the record, so it has another seal. This page agrees with the record as it was at the page's seal, and the report has not changed since.",
      );
    case "later-changed":
      return answer(
        "plain",
        "The pack verifies, but this page is out of date.",
        "This page agrees with the record as it was at the page's seal. The pack is a later state of that record, and its report is different.",
      );
    case "differs":
      return answer(
        "bad",
        "The pack verifies, but this page does not match it.",
        `This page says that it was written from this record, but it differs from the record in ${count(check.differenceCount, "value")}. Use the pack's results, and not the page's.`,
      );
    case "earlier":
      return unconfirmed(
        `According to this page, the pack is an earlier state of the same record. It lacks what was added afterwards. ${ASK}`,
      );
    case "page-unsealed":
      return unconfirmed(
        "This page was written while the record was unfinished, and the pack is a later state of it. Use the pack's results.",
      );
    case "page-empty":
      return unconfirmed("This page has no results to compare, because its own copy of the record did not verify.");
    case "other-record":
      return unconfirmed(
        `The pack has the same locked experiment, but it is another record: a repeat, or a copy with a different history. ${ASK}`,
      );
    case "other-study":
      return unconfirmed(`The pack is the record of another study: its fingerprint is not this page's. ${ASK}`);
    case "unverified":
      return answer(
        "bad",
        `The pack does not verify: ${count(check.verification.findings.length, "problem")} found.`,
        "It was altered, damaged or never sealed, so it cannot confirm this page's numbers. Get an unchanged copy.",
      );
    case "unchecked":
      return answer("bad", "The file could not be checked.", check.reason);
  }
}

/** Once the page has been compared with its record, every page shows that result in place of the author's. */
export function applyPackCheck(status: VerificationStatus, comparison: PackCheck | undefined): VerificationStatus {
  if (!comparison || !("verification" in comparison)) return status;
  const { relation, verification } = comparison;
  if (relation === "differs") {
    return { ...createStatus("bad", "Mismatch", "This page does not match its record."), verification, withheld: true };
  }
  if (relation === "later-changed") {
    return { ...createStatus("plain", "Out of date", "This page shows an earlier state of its record."), verification };
  }
  return { ...createStatus("good", "Matches", "This page matches its record, which verifies.", false), verification };
}
