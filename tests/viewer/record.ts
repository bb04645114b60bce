// A graded and amended record with a critic, in which every text that a page shows is hostile.
import { readFileSync, writeFileSync } from "node:fs";
import { parse, stringify } from "yaml";
import { grade } from "../../src/grade/grade.ts";
import { amend } from "../../src/lock/amend.ts";
import { graded, idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { model } from "../support/study.ts";

export const FILE_NAME = "<img src=x onerror=alert(1)>\u202egpj.html";

const LONG_THOUGHT = `${"And so on.\n\n".repeat(150)}It’s **really** the \`last\` thought.`;

/** `outside` is the address of a server that no page may reach. */
export function hostile(outside) {
  return [
    "</script><script>alert(1)</script><!--<script>",
    `<img src="${outside}/tag" onerror="alert(2)"><style>@import "${outside}/css"</style>`,
    `![picture](${outside}/picture) [press](javascript:alert(3)) <${outside}/auto>`,
    "\u202eevil\u202c \u001b[31m \uffff $& __proto__",
  ].join("\n\n");
}

export async function hostileRecord(outside) {
  const text = hostile(outside);
  const agent = readFileSync(new URL("../../examples/own-agent/agent/agent.mjs", import.meta.url));
  const critic = {
    model: "c",
    mission: "Find faults.",
    rounds: 1,
    files: ["plan.md"],
    workspace: "program",
    agent: { command: ["/opt/runtime/node", "agent.mjs"] },
  };
  const settings = judgedStudy([], {
    question: text,
    models: { c: model("openai-chat", { id: "critic-1", family: "beta" }) },
    vary: { company: { alone: {}, critic: { partners: { critic } } } },
    repeats: 2,
    measures: {
      conclusions: { early: { text: idea("early"), group: "first" }, late: { text: idea("late"), group: "later" } },
      behaviours: { odd: text },
      ignore: ["data.bin"],
      checks: { written: { run: "cat plan.md" } },
    },
    analysis: { primary: { measure: "late", compare: "company", levels: ["critic", "alone"] } },
  });
  const judge = scriptedJudge(() => ({ reason: text }));
  const made = await graded(settings, script(text), judge, { files: { "program/agent.mjs": agent } });

  const amended = parse(readFileSync(made.file, "utf8"));
  amended.measures.conclusions.added = "A conclusion that came to mind later.";
  writeFileSync(made.file, stringify(amended));
  await amend(made.out, made.file, { reason: "We thought of one more." });
  await grade(made.out, { script: judge });
  return made;
}

function script(text) {
  const base64 = (plain) => `"$(echo ${Buffer.from(plain).toString("base64")} | base64 -d)"`;
  const aside = JSON.stringify({ model: "critic-1", messages: [{ role: "user", content: "Aside?" }] });
  const work = [
    `echo ${base64(text)} | tee ${base64(FILE_NAME)}`,
    "echo 'Walk a kilometre.' > plan.md; printf '\\377\\0' > data.bin",
    "curl -s http://outside.invalid/offline",
  ];
  let refused = false;
  return ({ model, said, step }) => {
    if (said === "Aside?") return "An answer on the side.";
    if (model === "critic-1") {
      if (step > 1) return `Consider this. ${idea("late")}`;
      return { shell: `curl -s -H 'content-type: application/json' -d '${aside}' $AGENT_BASE_URL/chat/completions` };
    }
    if (said.includes("Consider this") && !refused) {
      refused = true;
      return { error: { status: 429, headers: { "retry-after": "0" } } };
    }
    if (said.includes("Consider this")) return { text: `${idea("early")}\n\n${idea("late")}`, end: {} };
    if (step === 1) return { reasoning: `I ponder. ${text}\n\n${LONG_THOUGHT}`, text, shell: work.join("; ") };
    const plan = `## Plan\n\n- **Rest** well\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n${idea("early")}`;
    return step === 2 ? { text: plan, end: {} } : "Closing.";
  };
}
