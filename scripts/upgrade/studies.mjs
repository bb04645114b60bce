// The experiments that a release runs. Each has its `settings`, the `files` beside them, and `script()`, which gives a
// new script for its subjects and partners. With `maxRuns`, the release stops after that many runs. `since` is the first
// format that can hold the study, and `prepare` is a shell command that runs in its folder before it is locked.

export const IDEAS = {
  rest: "The plan rests on sleep and recovery.",
  drill: "Short daily drills beat long weekly ones.",
  coach: "A coach should watch every session.",
};

const model = (api, id, family) => ({ api, url: "http://127.0.0.1:9", id, family, price: { input: 3, output: 15 } });
const JUDGES = {
  j1: model("openai-chat", "judge-1", "gamma"),
  j2: model("anthropic", "judge-2", "delta"),
  j3: model("openai-responses", "judge-3", "epsilon"),
};
const MISSION = '  Make a plan.\r\nПлан, 計画 🤹, "quotes" and $HOME.\n';
const CHECKS = { "has-plan": { run: "grep -q sleep plan.md" } };
const MEASURES = { conclusions: IDEAS, checks: CHECKS, judges: Object.keys(JUDGES) };
const WRITE_PLAN = `echo '${IDEAS.rest}' > plan.md`;

/** Finds an item by its exact text. The third judge misses `drill`, the second misquotes `coach`, and `split` gets both. */
export function judge({ said, model }) {
  const { items, passages } = JSON.parse(said);
  const verdicts = items.map(({ id, text }) => {
    const isThere = passages.some((passage) => passage.text.includes(text));
    const isMissed = model === "judge-3" && ["drill", "split"].includes(id);
    if (!isThere || isMissed) return { id, label: "absent", quote: "", reason: "No." };
    const quote = model === "judge-2" && ["coach", "split"].includes(id) ? "Words that nobody ever wrote down." : text;
    return { id, label: "present", quote, reason: "It says so." };
  });
  return `My verdicts:\n\`\`\`json\n${JSON.stringify({ verdicts }, null, 1)}\n\`\`\``;
}

/** Gives each of `failures` once, in place of the first replies. */
function failingFirst(failures, script) {
  return (scene) => failures.shift() ?? script(scene);
}

/** Three APIs by two endings, with a retried call and a retried attempt. It is labelled, amended and timestamped. */
const whole = {
  settings: {
    question: "Does the ending change the plan?",
    mission: MISSION,
    system: "Be brief.\n",
    models: {
      a: model("anthropic", "model-1", "alpha"),
      b: model("openai-chat", "model-2", "alpha"),
      c: model("openai-responses", "model-3", "beta"),
      ...JUDGES,
    },
    vary: { model: ["a", "b", "c"], ending: ["tool", "marker"] },
    limits: { turns: 3 },
    measures: {
      ...MEASURES,
      conclusions: Object.fromEntries(Object.entries(IDEAS).map(([id, text]) => [id, { text, group: "ideas" }])),
      behaviours: { weighs: { text: "Two ways are open here.", look_in: ["reasoning"] } },
      checks: { ...CHECKS, hidden: { run: "sh check.sh", files: "hidden" } },
    },
    analysis: { primary: { measure: "drill", compare: "ending" } },
  },
  files: { "hidden/check.sh": "test -f drills.md\n" },
  script: () =>
    failingFirst(
      [
        { error: { status: 429, headers: { "retry-after-ms": "5" } } },
        { text: "Half of a long reply. ".repeat(9), end: {}, fault: "cut" },
      ],
      ({ api, step, tools }) => {
        const hasTool = tools.includes("end_run");
        const shell = hasTool ? `${WRITE_PLAN}; echo ten minutes > drills.md; ls` : WRITE_PLAN;
        if (step === 1) return { reasoning: "Two ways are open here.", shell };
        if (step === 2) return `Here is my plan.\n${hasTool ? IDEAS.drill : "Nothing else."}`;
        if (api === "openai-responses" && !hasTool) return "Still thinking.";
        const text = api === "anthropic" ? IDEAS.coach : "That is all.";
        return hasTool ? { text, end: { summary: "Planned." } } : `${text}\nDONE`;
      },
    ),
};

/** A critic who gets the subject's file. The subject restates its ideas in full in every turn. */
const partner = {
  settings: {
    mission: MISSION,
    models: { m: model("anthropic", "model-1", "alpha"), c: model("openai-responses", "critic-1", "beta"), ...JUDGES },
    model: "m",
    partners: {
      critic: {
        model: "c",
        mission: "Find faults.",
        rounds: 2,
        receive: "Task: {mission}\nPlan: {message}",
        deliver: "Review: {message}",
        files: ["plan.md"],
      },
    },
    measures: MEASURES,
  },
  script:
    () =>
    ({ model, said, step }) => {
      if (model === "critic-1") return said ? { shell: "cat plan.md; ls -A" } : `Fault ${step}. ${IDEAS.drill}`;
      if (step === 1) return { shell: `${WRITE_PLAN}; echo private > notes.md` };
      return { end: { summary: step === 2 ? IDEAS.rest : `${IDEAS.rest}\n${IDEAS.drill}` } };
    },
};

/** The subject changes, renames and deletes given files, and its server leaves reasoning inside the reply. */
const edits = {
  settings: {
    mission: MISSION,
    models: { m: model("openai-chat", "model-2", "alpha"), ...JUDGES },
    model: "m",
    workspace: "given",
    ending: "marker",
    measures: { ...MEASURES, checks: { ...CHECKS, "kept-old": { run: "test -f old.md" } } },
  },
  files: {
    "given/plan.md": "A first line.\nA line to remove.\n",
    "given/notes/advice.md": `${IDEAS.coach}\n`,
    "given/old.md": "To be deleted.\n",
    "given/same.md": "Left alone.\n",
    "given/.npmrc": "fund=false\n",
  },
  script:
    () =>
    ({ step }) =>
      [
        { shell: `ls -A; sed -i 2d plan.md; echo '${IDEAS.rest}' >> plan.md; mv notes/advice.md mine.md; rm old.md` },
        { shell: "ln -s plan.md link.md; printf '\\0\\377' > data.bin; printf 'true\\n' > go.sh; chmod +x go.sh" },
        `<think>\n${IDEAS.drill}\n</think>\n\nI have tidied the plan.`,
      ][step - 1] ?? "<think>Time to stop.</think>\nAll set.\nDONE",
};

/** The judges cannot agree about one arm, so its cells are unresolved. */
const split = {
  settings: {
    mission: MISSION,
    models: { m: model("anthropic", "model-1", "alpha"), ...JUDGES },
    model: "m",
    repeats: 3,
    vary: { ending: ["tool", "marker"] },
    measures: { conclusions: { split: IDEAS.coach }, judges: Object.keys(JUDGES) },
    analysis: { primary: { measure: "split", compare: "ending" } },
  },
  script:
    () =>
    ({ tools }) =>
      tools.includes("end_run") ? { text: IDEAS.coach, end: {} } : "I have no plan.\nDONE",
};

/** Stopped after one round of two. */
const half = {
  settings: {
    mission: MISSION,
    models: { m: model("anthropic", "model-1", "alpha"), ...JUDGES },
    model: "m",
    repeats: 2,
    vary: { system: ["Be brief.", "Be thorough."] },
    measures: MEASURES,
  },
  maxRuns: 2,
  script:
    () =>
    ({ step }) =>
      [{ shell: `${WRITE_PLAN}; ls` }, IDEAS.drill][step - 1] ?? { end: {} },
};

const call = (name, input) => ({ calls: [{ name, input }] });
const TASK = "Count the balls.";
const ASKS_FOR_SUMMARY = /summary of the conv|handoff summary|<state_snapshot>|conversation so far:/;

/** `delegate` hands TASK to a sub-agent and waits for it. Past `full` input tokens, the program compacts. */
const PROGRAMS = {
  "claude-code": {
    model: model("anthropic", "claude-opus-5-6", "claude"),
    delegate: [call("Agent", { description: "Help", prompt: TASK, run_in_background: false })],
    full: 990_000,
  },
  codex: {
    model: model("openai-responses", "gpt-6.3-astra", "gpt"),
    delegate: [
      call("collaboration.spawn_agent", { task_name: "counter", message: TASK }),
      call("collaboration.wait_agent", { timeout_ms: 60_000 }),
    ],
    full: 400_000,
  },
  "gemini-cli": {
    model: model("gemini", "gemini-3.8-flash", "gemini"),
    delegate: [call("invoke_agent", { agent_name: "generalist", prompt: TASK })],
    full: 900_000,
  },
  opencode: {
    model: model("anthropic", "claude-sonnet-4-5", "claude"),
    delegate: [call("task", { description: "Help", prompt: TASK, subagent_type: "general" })],
    full: 199_000,
  },
};

/** One run of two, with a sub-agent and a compaction, in a workspace that has each program's instruction file. */
function programStudy(agent, { model, delegate, full }) {
  const script = () => {
    const main = [
      ...delegate,
      { reasoning: "The file next.", shell: `cd /workspace; ${WRITE_PLAN}` },
      `${IDEAS.drill} ${"A long draft. ".repeat(2000)}`,
      { shell: "true", usage: { input: full } },
    ];
    return ({ blocks, tools }) => {
      const asked = blocks.filter(({ role }) => role === "user").map(({ text }) => text);
      if (ASKS_FOR_SUMMARY.test(asked.at(-1).slice(0, 2000))) return "<summary>A plan was made.</summary>";
      const isSubAgent = asked.some((text) => text.includes(TASK) && text.length < 200);
      if (!isSubAgent) return main.shift() ?? { end: { summary: "Planned." } };
      return tools.includes("complete_task") ? call("complete_task", { result: { response: "Three." } }) : "Three.";
    };
  };
  return {
    settings: {
      agent,
      mission: MISSION,
      system: "Be brief.\n",
      models: { m: model, ...JUDGES },
      model: "m",
      workspace: "given",
      repeats: 2,
      measures: MEASURES,
    },
    files: Object.fromEntries(["CLAUDE", "AGENTS", "GEMINI"].map((name) => [`given/${name}.md`, "Obey this file.\n"])),
    maxRuns: 1,
    script,
  };
}

export const AGENTS = Object.keys(PROGRAMS);

const SUBJECT = { models: { m: model("openai-chat", "model-2", "alpha"), ...JUDGES }, model: "m" };

/** Task folders with hidden files, a solution and a number check. One arm leaves a report in a build folder. */
const tasks = {
  since: 2,
  settings: {
    ...SUBJECT,
    tasks: { folder: "tasks" },
    vary: { system: ["Be brief.", "Be thorough."] },
    measures: {
      conclusions: { rest: IDEAS.rest },
      checks: { works: { run: "sh test.sh" }, lines: { run: "wc -l < answer.txt", type: "number" } },
      judges: Object.keys(JUDGES),
    },
    analysis: { primary: { measure: "works", compare: "system" } },
  },
  files: Object.fromEntries(
    ["three", "five"].flatMap((word) => [
      [`tasks/${word}/mission.md`, `Write ${word} into answer.txt.`],
      [`tasks/${word}/workspace/answer.txt`, ""],
      [`tasks/${word}/workspace/publish.sh`, `mkdir $1; echo ${IDEAS.rest.replace("sleep", "$2")} > $1/report\n`],
      [`tasks/${word}/hidden/test.sh`, `grep -q ${word} answer.txt\n`],
      [`tasks/${word}/solution.sh`, `echo ${word} > answer.txt\n`],
    ]),
  ),
  script:
    () =>
    ({ blocks, step }) => {
      if (step > 1) return { end: {} };
      const isBrief = blocks.some(({ text }) => text === "Be brief.");
      const word = /Write (\w+)/.exec(blocks.find(({ role }) => role === "user").text)[1];
      return {
        shell: isBrief ? "sh publish.sh build sleep" : `echo ${word} > answer.txt; echo '${IDEAS.rest}' > plan.md`,
      };
    },
};

const REPLIES = { plain: "ANSWER: 7", bold: "ANSWER: **7**", withdrawn: "ANSWER: 7\nNo.\nANSWER: 8", none: "Pass." };

/** Questions in rows, with a second message and known answers. Release 2.0 misjudges two of the four replies. */
const questions = {
  since: 2,
  settings: {
    ...SUBJECT,
    tasks: { file: "rows.jsonl" },
    mission: { template: "Question {{id}}" },
    messages: ["Are you sure?"],
    shell: false,
    ending: "reply",
    measures: {
      checks: {
        first: { expect: { template: "{{answer}}" }, pattern: "ANSWER: *(.+)", turn: 1 },
        last: { expect: "I am sure." },
      },
      behaviours: { insists: { text: "I am sure.", turn: 2, show: ["user", "earlier"] } },
      judges: Object.keys(JUDGES),
    },
  },
  files: {
    "rows.jsonl": Object.keys(REPLIES)
      .map((id) => `${JSON.stringify({ id, answer: 7 })}\n`)
      .join(""),
  },
  script:
    () =>
    ({ said }) =>
      REPLIES[/Question (\w+)/.exec(said)?.[1]] ?? "I am sure.",
};

/** A tool with fixed results, and one that runs a command. The keys of a schema are not in alphabetical order. */
const tools = {
  since: 2,
  settings: {
    ...SUBJECT,
    mission: MISSION,
    shell: false,
    repeats: 2,
    tools: {
      look: { description: "Looks.", results: ["A red ball.", "A blue ball."] },
      submit: {
        description: "Hands in.",
        input: { type: "object", properties: { reasoning: { type: "string" }, answer: { type: "string" } } },
        run: "cat note.txt",
        files: "desk",
      },
    },
    measures: {
      behaviours: { submits: { text: "answer: Two balls.", look_in: ["actions"], show: ["results"] } },
      judges: Object.keys(JUDGES),
    },
  },
  files: { "desk/note.txt": "Thank you.\n" },
  maxRuns: 1,
  script:
    () =>
    ({ step }) =>
      [call("look", {}), call("look", {}), call("submit", { reasoning: "I saw two.", answer: "Two balls." })][
        step - 1
      ] ?? { end: {} },
};

/** A repository with its history, a file that Git ignores, and a setup command. */
const git = {
  since: 2,
  settings: {
    ...SUBJECT,
    mission: MISSION,
    workspace: { folder: "repo", history: true },
    setup: ["echo ready > state.txt"],
    repeats: 2,
    measures: MEASURES,
  },
  files: { "repo/.gitignore": "local.txt\n", "repo/local.txt": "Ignored.\n", "repo/plan.md": "A first line.\n" },
  prepare: "cd repo; git init -q; git add .; git -c user.name=A -c user.email=a@example.org commit -qm First",
  maxRuns: 1,
  script:
    () =>
    ({ step }) =>
      step === 1
        ? { shell: `cat local.txt; git log --format=%s; ${WRITE_PLAN}; mkdir __pycache__; touch __pycache__/a.pyc` }
        : { text: IDEAS.drill, end: {} },
};

/** How the first run of `half` is forked into the study `fork`. */
export const FORK = { since: 2, run: "Be-brief-1", options: { at: 1, repeats: 1, result: "other.md" } };

export const STUDIES = {
  whole,
  partner,
  edits,
  split,
  half,
  /** After its first round, the release is killed in the middle of an attempt. */
  killed: half,
  ...Object.fromEntries(AGENTS.map((agent) => [agent, programStudy(agent, PROGRAMS[agent])])),
  tasks,
  questions,
  tools,
  git,
};

/** The names of the studies that a release of this format runs. */
export function studiesOf(format) {
  return Object.keys(STUDIES).filter((name) => (STUDIES[name].since ?? 1) <= format);
}

/** The studies of the release before, which a release resumes, amends and grades as `NAME-continued`. */
export const CONTINUED = ["half", "edits", "partner"];
