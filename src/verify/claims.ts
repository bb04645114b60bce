// What a verification proves and what it does not, in plain words, for this record and these options.

import { count, excerpt } from "../base/text.ts";
import type { Published } from "./checks/ledger.ts";
import type { Claim, Claims, Stamp, Verification } from "./findings.ts";

type Facts = Omit<Verification, keyof Claims>;
type Statement = Claim & { holds: boolean };

const yes = (code: Claim["code"], message: string): Statement => ({ holds: true, code, message });
const no = (code: Claim["code"], message: string): Statement => ({ holds: false, code, message });

export function listClaims(facts: Facts, published: Published): Claims {
  const all = facts.ok
    ? [
        ...aboutContent(facts),
        ...aboutParents(facts),
        ...aboutPublished(facts, published),
        ...aboutTimes(facts),
        ...listUnprovableClaims(facts),
      ]
    : [no("nothing", "Anything. A record that does not verify proves nothing.")];
  const claims = (wanted: boolean): Claim[] => {
    return all.filter(({ holds }) => holds === wanted).map(({ code, message }) => ({ code, message }));
  };
  return { proved: claims(true), notProved: claims(false) };
}

function* aboutContent({ checked, scripted, violations, amendments }: Facts): Iterable<Statement> {
  const { runs, ended, notNeeded, attempts, requests } = checked;
  if (scripted) yield no("models", "Anything about a real model: a scripted model gave replies in this record.");
  yield yes("intact", "The record is intact: every byte matches its last seal.");
  if (requests > 0) {
    const stopped =
      violations.length > 0
        ? `, except in ${count(violations.length, "run")} that PInspect stopped for that reason`
        : "";
    yield yes(
      "told",
      `In the recorded requests, the locked texts reached each model unchanged${stopped}. "pinspect told" shows everything else that was sent.`,
    );
  }
  yield yes(
    "runs",
    `Every registered run is accounted for: ${ended} of ${runs} ended, in ${count(attempts, "attempt")} that the locked retry rule allows.`,
  );
  if (notNeeded > 0) {
    yield yes(
      "stop",
      `The locked test gave a clear answer at a locked look, so the study did not need ${count(notNeeded, "run")}.`,
    );
  }
  const left = runs - ended - notNeeded;
  if (left > 0) yield no("runs", `Why the work stopped with ${count(left, "run")} still to do.`);
  if (amendments.length === 0) return;
  const isMeasured = amendments.some(({ afterTheFact }) => afterTheFact);
  const changed = isMeasured ? "changed nothing outside the measures, the analysis and" : "only raised";
  const added = countAddedRuns(amendments);
  const adding = added > 0 ? `, and added ${count(added, "run")}, each before it started` : "";
  yield yes("amendment", `${count(amendments.length, "amendment")} ${changed} the budget${adding}.`);
  if (added > 0) {
    yield no(
      "amendment",
      `That ${count(added, "added run")} had been planned beforehand: the original lock does not include them.`,
    );
  }
  if (isMeasured)
    yield no(
      "amendment",
      "That amended measures were chosen without seeing the results: they were changed after the fact.",
    );
}

function countAddedRuns(amendments: Facts["amendments"]): number {
  return amendments.reduce((sum, { newRuns }) => sum + newRuns, 0);
}

function* aboutParents({ parents }: Facts): Iterable<Statement> {
  for (const { run, seal, checked } of parents) {
    const claim = `replayed steps are those of run ${JSON.stringify(excerpt(run, 200))} in the record with seal ${seal.slice(0, 12)}`;
    yield checked
      ? yes("parent", `The ${claim}.`)
      : no("parent", `That the ${claim}. To check this, pass that record to --parent.`);
  }
}

function* aboutPublished({ after, amendments }: Facts, { fingerprint, seal }: Published): Iterable<Statement> {
  const added = countAddedRuns(amendments);
  const but = added > 0 ? `, except for the ${count(added, "run")} added by amendment` : "";
  yield fingerprint === undefined
    ? no(
        "fingerprint",
        "That this lock is the one that was announced. To check this, pass the published value to --fingerprint.",
      )
    : yes("fingerprint", `The runs follow the lock whose fingerprint you gave${but}.`);
  if (seal === undefined) {
    yield no(
      "seal",
      "That the record was not rewritten or rolled back since it was published. To check this, pass a published seal to --seal.",
    );
    return;
  }
  yield yes("seal", "Nothing up to the seal that you gave was changed or removed.");
  if (after.length > 0)
    yield no("seal", `That the record is unchanged after that seal, where it has ${count(after.length, "addition")}.`);
}

function* aboutTimes({ timestamps, checked }: Facts): Iterable<Statement> {
  for (const of of ["lock", "seal"] as const) {
    const stamps = timestamps.filter((stamp) => stamp.of === of);
    const what = of === "lock" ? "When the lock was made" : "When the runs took place";
    if (stamps.length === 0) yield no(`${of}-time`, `${what}: there is no outside timestamp, only the owner's clock.`);
    for (const stamp of stamps) yield aboutStamp(stamp, checked.attempts);
  }
  const [first] = timestamps.filter(({ of }) => of === "lock");
  if (first && first.attempts > 0) {
    const started = count(first.attempts, "attempt");
    yield no("lock-time", `That the lock came first: its token entered the record after ${started} had started.`);
  }
}

function aboutStamp({ of, digest, time, signer, trusted, attempts }: Stamp, all: number): Statement {
  const covered = `record up to seal ${digest.slice(0, 12)}, with ${attempts} of its ${count(all, "attempt")},`;
  const claim = `${of === "lock" ? "lock" : covered} existed by ${time}`;
  const name = JSON.stringify(excerpt(signer, 200));
  return trusted
    ? yes(`${of}-time`, `The ${claim}, according to ${name}.`)
    : no(
        `${of}-time`,
        `That the ${claim}: the signer, ${name}, is not yet trusted. To trust it, pass its root certificate to --ca.`,
      );
}

function listUnprovableClaims({ scripted }: Facts): Statement[] {
  return [
    ...(scripted ? [] : [no("vendor", "What a vendor added on its side, or which model really answered.")]),
    no(
      "private-runs",
      "That nobody ran this privately first, or made other locks and records and published only the best.",
    ),
    no(
      "forgery",
      'That the owner did not forge the whole record: model replies are not signed. "pinspect rerun" tests whether the results repeat.',
    ),
  ];
}
