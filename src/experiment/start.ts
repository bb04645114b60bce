// Plans where a fork starts. `lock` later checks this against the parent's record.
import type { PlannedArm } from "../format/design.ts";
import { withDefaults } from "./fields/defaults.ts";
import type { Draft } from "./planned-text.ts";
import type { ReportProblem } from "./problems.ts";
import { type ArmSettings, START } from "./settings/arm.ts";
import { checkTexts } from "./texts.ts";

/** Paths are relative to `start`. */
export function planStart(
  { start }: ArmSettings,
  hasTasks: boolean,
  reportProblem: ReportProblem,
): Draft<Pick<PlannedArm, "start">> {
  if (!start) return {};
  const { record, run, step } = start;
  const { say, result } = withDefaults(START.fields, start);
  if (hasTasks)
    reportProblem(
      [],
      "A fork continues one run, so it cannot have `tasks`. `pinspect fork` copies that run's task into the settings.",
    );
  if (!record) reportProblem(["record"], "This is required: give the path of the parent's record.");
  if (!run) reportProblem(["run"], "This is required: give the id of the parent run.");
  if (step == null)
    reportProblem(["step"], "This is required: give the number of replies to replay, or vary `start.step`.");
  if (say !== null && result !== null)
    reportProblem(["result"], "A fork makes one change. Give either `say` or `result`.");
  checkTexts(START.fields, start, reportProblem);
  return { start: { record: record ?? "", run: run ?? "", step: step ?? 0, say, result } };
}
