// Plans the partners of one arm.
import { posix } from "node:path";
import { count } from "../base/text.ts";
import { foldFileName } from "../base/values.ts";
import type { PlannedPartner } from "../format/design.ts";
import { templateFault } from "../format/template.ts";
import { planParticipant } from "./participant.ts";
import { containsText, type Draft, displayText, literalParts, trimText } from "./planned-text.ts";
import { quoted, type ReportProblem, withPathPrefix } from "./problems.ts";
import type { ArmSettings, EndingSettings, PartnerSettings } from "./settings/arm.ts";
import { checkText } from "./texts.ts";
import { DEFAULT_PARTNER_MARKER, partnerInstruction } from "./wording.ts";

/** Returns the partners in speaking order. */
export function planPartners(
  arm: ArmSettings,
  subjectTurns: number,
  reportProblem: ReportProblem,
): Draft<PlannedPartner>[] {
  const taken = new Set(["subject", "judge"]);
  const messages = arm.messages?.length ?? 0;
  const maxRounds = Math.max(1, subjectTurns - messages - 1);
  const partners = (arm.partners ?? []).flatMap(({ name, value }) => {
    if (value === null) return [];
    if (taken.has(foldFileName(name))) {
      reportProblem(
        ["partners", name],
        "Choose another name: `subject` and `judge` are reserved, and case is ignored.",
      );
    }
    taken.add(foldFileName(name));
    if (value.may_end && arm.partners?.some((other) => other.value !== null && other.name !== name)) {
      reportProblem(
        ["partners", name, "may_end"],
        "A partner can end the run only if it is the only partner. Remove `may_end`, or the other partners.",
      );
    }
    const rounds = value.rounds ?? (value.may_end ? maxRounds : 1);
    return planPartner(name, { ...value, rounds }, arm, withPathPrefix(reportProblem, "partners", name));
  });
  const rounds = Math.max(0, ...partners.map((partner) => partner.rounds));
  if (messages === 0 && subjectTurns <= rounds) {
    reportProblem(
      ["limits", "turns"],
      `The subject needs ${rounds + 1} turns to answer ${count(rounds, "round")}. Raise this limit, or lower \`rounds\`.`,
    );
  }
  return partners;
}

function planPartner(
  name: string,
  written: PartnerSettings & { rounds: number },
  arm: ArmSettings,
  reportProblem: ReportProblem,
): Draft<PlannedPartner> {
  const { say = null, rounds, receive, deliver, files, may_end, marker, instruction, ...settings } = written;
  const ending = partnerEnding(written, reportProblem);
  const templates = { receive: receive ?? "{message}", deliver: deliver ?? "{message}" };
  for (const [key, template] of Object.entries(templates)) {
    const fault = templateFault(literalParts(template).join(" "));
    if (fault) reportProblem([key], fault);
  }
  for (const key of ["say", "receive", "deliver"] as const) checkText(written[key], [key], reportProblem);
  if (say !== null) {
    for (const [key, value] of Object.entries({ ...settings, receive, files, may_end: may_end || null })) {
      if (value != null)
        reportProblem(
          [key],
          "A partner with `say` has no model, so this setting has no effect. Remove it, or set it to null.",
        );
    }
    return { name, rounds, say, participant: null, ...templates, files: [] };
  }
  const turns = settings.limits?.turns ?? rounds;
  if (turns < rounds)
    reportProblem(["limits", "turns"], `The partner needs a turn for each of its ${rounds} rounds. Raise this limit.`);
  // A partner's own image or Dockerfile replaces whichever of the two it would inherit.
  const ownImage =
    settings.sandbox?.image || settings.sandbox?.dockerfile ? { image: null, dockerfile: null, context: null } : {};
  const participant = planParticipant(
    name,
    {
      ...settings,
      models: arm.models,
      via: arm.via,
      ending,
      limits: { ...settings.limits, turns },
      sandbox: { ...arm.sandbox, ...ownImage, ...settings.sandbox },
    },
    reportProblem,
  );
  for (const tool of participant.tools.filter(({ ends }) => ends)) {
    reportProblem(["tools", tool.name, "ends"], "Only the subject's tools can end a run. Remove this setting.");
  }
  return {
    name,
    rounds,
    say,
    participant,
    ...templates,
    files: normalizePaths(files ?? [], withPathPrefix(reportProblem, "files")),
  };
}

function partnerEnding(written: PartnerSettings, reportProblem: ReportProblem): EndingSettings {
  if (!written.may_end) {
    for (const key of ["marker", "instruction"] as const) {
      if (written[key] != null && written.may_end !== false)
        reportProblem([key], "This has no effect without `may_end: true`.");
    }
    return { rule: "none" };
  }
  const marker = trimText(written.marker ?? DEFAULT_PARTNER_MARKER);
  const { instruction = partnerInstruction(marker) } = written;
  if (
    ![written.mission, written.system, written.receive, instruction].some(
      (text) => text != null && containsText(text, marker),
    )
  ) {
    reportProblem(
      ["instruction"],
      `The partner is never told of its marker, ${quoted(displayText(marker))}. Name it here or in its mission.`,
    );
  }
  return { rule: "marker", marker, instruction };
}

function normalizePaths(files: string[], reportProblem: ReportProblem): string[] {
  const paths = files.map((file, index) => {
    const path = posix.normalize(file).replace(/\/$/, "");
    if (file.startsWith("/") || file.split("/").includes("..") || path === "." || /[\p{Cc}\\*]/u.test(file)) {
      reportProblem([index], `${quoted(file)} is not a path inside the workspace. Give one such as notes/plan.md.`);
    }
    return path;
  });
  return [...new Set(paths)];
}
