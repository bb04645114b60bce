// Describes a lock in words: the settings that the arms share, the settings in which they differ, and the measures.
import { canonical, sha256 } from "../../base/hash.ts";
import { count } from "../../base/text.ts";
import { groupBy, isMap } from "../../base/values.ts";
import type { ActionKind, AnswerKind, Check } from "../../format/check.ts";
import type { Arm, Design } from "../../format/design.ts";
import type { Item, Measures } from "../../format/measures.ts";
import { withTask } from "../../format/on-task.ts";
import { votingJudges } from "../../judging/panel.ts";
import { formatNameList, markLineBreaks } from "../figures.ts";
import { describeForkScope } from "../fork-scope.ts";
import { describeLooks, describePrimary } from "./analysis.ts";
import { type DescribedSetting, describeArm, describeModel } from "./settings.ts";
import type { Methods, Statement } from "./types.ts";

export function describeMethods(design: Design): Methods {
  const { arms } = design;
  const byArm = new Map(arms.map((arm) => [arm, new Map(describeArm(arm).map((one) => [one.name, one]))]));
  const names = new Set([...byArm.values()].flatMap((settings) => [...settings.keys()]));
  const methods: Methods = {
    design: describeDesign(design),
    shared: [],
    varied: [],
    measuring: describeMeasures(design),
    scope: describeScope(design),
  };
  for (const name of names) {
    const settingOf = (arm?: Arm): DescribedSetting | undefined => arm && byArm.get(arm)?.get(name);
    const groups = [...groupBy(arms, (arm) => identify(settingOf(arm))).values()];
    const settings = groups.flatMap(([arm]) => settingOf(arm) ?? []);
    for (const own of groups) {
      const setting = settingOf(own[0]);
      if (setting?.text == null) continue;
      const { text, exact, summary } = setting;
      const alike = settings.filter((other) => other.text === text);
      if (groups.length === 1) methods.shared.push({ name, text, exact, essential: summary === "always" });
      else
        methods.varied.push({
          name,
          text: alike.length > 1 ? `${text} (${distinguish(setting, alike)})` : text,
          essential: summary !== "never",
          exact,
          arms: own.map(({ id }) => id),
          where: nameArms(own, design),
        });
    }
  }
  return methods;
}

function identify(setting: DescribedSetting | undefined): string {
  return setting?.text == null ? "" : canonical([setting.text, setting.locked]);
}

/** Says how a setting differs from others that have the same description, such as two files with the same name. */
function distinguish(setting: DescribedSetting, alike: DescribedSetting[]): string {
  const fields = ({ locked }: DescribedSetting): Record<string, unknown> => (isMap(locked) ? locked : {});
  const differing = Object.entries(fields(setting)).filter(([key, value]) =>
    alike.some((other) => canonical([fields(other)[key]]) !== canonical([value])),
  );
  const isSimple = differing.length > 0 && differing.every(([, value]) => value === null || typeof value !== "object");
  if (isSimple) return differing.map(([key, value]) => `${key}: ${value ?? "none"}`).join(", ");
  const where = differing.length > 0 ? ` in ${formatNameList(differing.map(([key]) => key))}` : "";
  return `version ${alike.indexOf(setting) + 1}; the lock has the difference${where}`;
}

function describeScope(design: Design): string {
  const isOnThese = design.tasks.length > 0 && design.analysis.unit === "run";
  return describeForkScope(design) || (isOnThese ? "This result applies only to these tasks." : "");
}

function nameArms(own: Arm[], { arms, factors }: Design): string {
  for (const { name } of factors) {
    const levels = new Set(own.map(({ levels }) => levels[name] ?? ""));
    if (arms.filter((arm) => levels.has(arm.levels[name] ?? "")).length === own.length) {
      return `${name} ${[...levels].map((level) => `"${level}"`).join(" or ")}`;
    }
  }
  return `the ${own.length === 1 ? "arm" : "arms"} ${own.map(({ id }) => id).join(", ")}`;
}

function toStatements(texts: Record<string, string | false>, essential = true): Statement[] {
  return Object.entries(texts).flatMap(([name, text]) => (text ? { name, text, exact: false, essential } : []));
}

function describeDesign({ arms, factors, tasks, runs, seed, retry }: Design): Statement[] {
  const levels = factors.map(({ name, levels }) => `${name} (${levels.join(", ")})`);
  const ids = formatNameList(
    tasks.map(({ id }) => id),
    12,
  );
  const owns = {
    values: tasks.some(({ values }) => Object.keys(values).length > 0),
    files: tasks.some(({ workspace }) => workspace.length > 0),
    dependencies: tasks.some(({ install }) => install),
    variables: tasks.some(({ env }) => env),
    setup: tasks.some(({ setup }) => setup?.length),
    limits: tasks.some(({ limits }) => Object.keys(limits).length > 0),
    "sandbox settings": tasks.some(({ sandbox }) => Object.keys(sandbox).length > 0),
    "hidden files for the checks": tasks.some(({ hidden }) => hidden.length > 0),
  };
  const own = Object.entries(owns).flatMap(([what, has]) => (has ? what : []));
  const templateNote = arms.some(({ templates }) => templates.length > 0)
    ? " In the texts below, each {{name}} is replaced by the task's value of that name."
    : "";
  const [[arm], [task]] = [arms, tasks];
  const example = arm && task && withTask(arm, task).subject.mission;
  return [
    ...toStatements({
      arms: levels.length > 0 && `${arms.length}, made by varying ${formatNameList(levels)}`,
      tasks:
        tasks.length > 0 &&
        `${tasks.length} (${ids}). Every arm runs every task.${own.length > 0 ? ` Tasks have their own ${formatNameList(own)}.${templateNote}` : ""}`,
    }),
    ...toStatements(
      {
        runs: `${runs.length}, in random order (seed ${seed}). If the set-up or a provider fails, a run gets at most ${count(retry.attempts, "attempt")} in total.`,
      },
      false,
    ),
    ...(example && example !== arm.subject.mission
      ? [
          {
            name: `an example: the mission on task ${task.id}, in arm ${arm.id}`,
            text: example,
            exact: true,
            essential: false,
          },
        ]
      : []),
  ];
}

function describeMeasures(design: Design): Statement[] {
  const { measures } = design;
  const { items, checks, judges, positive } = measures;
  const voting = votingJudges(measures);
  const judgeText = (judge: Measures["judges"][number]): string => {
    const role = judge.related
      ? `, which is from a model family under study${voting.includes(judge) ? "" : " and does not vote"}`
      : "";
    return `${judge.model.name}: ${describeModel(judge.model)}${role}`;
  };
  const material = [...groupBy(items, describeJudgedMaterial)].map(
    ([text, own]) =>
      `For ${formatNameList(
        own.map(({ id }) => id),
        12,
      )}, judges read ${text}.`,
  );
  return [
    ...toStatements({
      judges: items.length > 0 && (judges.map(judgeText).join("; ") || "none"),
      "counts as reached":
        items.length > 0 &&
        `A run shows a measure if the judges' median vote is ${positive.map((label) => `"${label}"`).join(" or ")}. ` +
          "Such a vote needs a quote that PInspect can find in the run. If a tie or an invalid vote could change the " +
          "outcome, the result is unresolved.",
    }),
    ...toStatements({ "what judges read": material.join(" ") }, false),
    ...checks.map((check) => ({
      name: `check ${check.id}`,
      text: describeCheck(check),
      exact: false,
      essential: true,
    })),
    ...toStatements({ "primary comparison": describePrimary(design), looks: describeLooks(design) }, false),
    ...describeGradingInputs(measures),
  ];
}

/** An amendment may change only these, so they must appear for the report to show what it changed. */
function describeGradingInputs({ items, checks, ignore, prompt }: Measures): Statement[] {
  const setups = checks.flatMap((check) =>
    check.run === null ? [] : [[`set-up of ${check.id}`, describeSetup(check)]],
  );
  return [
    ...toStatements({ ...Object.fromEntries(setups), "ignored files": ignore.join(", ") || "none" }, false),
    ...(items.length > 0 ? [{ name: "judges' instructions", text: prompt, exact: true, essential: false }] : []),
  ];
}

function describeSetup({ minutes, files }: Check): string {
  const limit = `The check may take ${count(minutes, "minute")}.`;
  if (files.length === 0) return limit;
  const names = formatNameList(files.map(({ path }) => path));
  return `${limit} It is given ${names}, with the combined hash ${sha256(canonical(files)).slice(0, 12)}.`;
}

const LOOK_IN_LABELS = {
  messages: "messages",
  files: "files",
  final: "last message",
  reasoning: "reasoning",
  actions: "tool calls",
};
const CONTEXT_LABELS = {
  mission: "the mission",
  user: "later messages",
  results: "tool output",
  earlier: "earlier turns",
};

function describeTurn(turn: Item["turn"], preposition = "in"): string {
  return turn === null ? "" : ` ${preposition} ${turn === "last" ? "the last planned turn" : `turn ${turn}`}`;
}

function describeJudgedMaterial({ kind, lookIn, show, turn }: Item): string {
  const everyTurn = lookIn.some((one) => one !== "final") ? " in every turn" : "";
  const when =
    describeTurn(turn) || (kind === "conclusion" ? ", and grade what the subject holds at the end" : everyTurn);
  const context =
    show.length > 0 ? `. As context, they also see ${formatNameList(show.map((one) => CONTEXT_LABELS[one]))}` : "";
  return `the subject's ${formatNameList(lookIn.map((one) => LOOK_IN_LABELS[one]))}${when}${context}`;
}

const ANSWERS: Record<AnswerKind, (source: string, answer: string) => string> = {
  text: (source, answer) => `${source} is ${answer}, ignoring case and formatting`,
  exact: (source, answer) => `${source} is ${answer}, ignoring case and surrounding spaces`,
  number: (source, answer) => `the last number in ${source} equals the last number in ${answer}`,
  choice: (source, answer) => `the option chosen in ${source} is ${answer}`,
};

const ACTIONS: Record<ActionKind, (target: string) => string> = {
  ran: (pattern) => `the subject ran a shell command that matches "${pattern}"`,
  called: (tool) => `the subject called the tool "${tool}"`,
  loaded: (path) => `the body of "${path}" was sent to the model`,
  changed: (pattern) => `the subject added, changed or deleted a file that matches "${pattern}"`,
};

function describeCheck(check: Check): string {
  const { type, run, expect, pattern, take, turn, junit, range, onFail, verifier } = check;
  const fallback = onFail === null ? "" : `. A run that gives no number counts as ${onFail}`;
  if (verifier) return `the reward from each task's own verifier${fallback}`;
  if (check.action) return `passes if ${ACTIONS[check.action.kind](check.action.target)}${describeTurn(turn)}`;
  if (run === null) {
    const source = `${pattern === null ? "" : `the text that matches "${pattern}" in `}the subject's last message${describeTurn(turn)}`;
    const answers = [expect].flat().map((answer) => `"${answer}"`);
    return `passes if ${ANSWERS[check.as ?? "text"](source, answers.join(" or "))}`;
  }
  const command = markLineBreaks(run);
  const ignored = check.ignoreTests ? `, apart from ${count(check.ignoreTests.length, "ignored test")}` : "";
  const condition = junit ? `passes every test that the solution passes${ignored}` : "exits with 0";
  const result =
    type === "pass" ? `passes if "${command}" ${condition}` : `the number on the last line that "${command}" prints`;
  const files = take ? `the subject's version of ${formatNameList(take)}` : "the subject's files";
  const when = turn === null ? " at the end of the run" : describeTurn(turn, "after");
  const restored = check.restore ? `, with ${formatNameList(check.restore)} as given` : "";
  return `${result}, when run on ${files}${when}${restored}${range ? `. The expected range is ${range[0]} to ${range[1]}` : ""}${fallback}`;
}
