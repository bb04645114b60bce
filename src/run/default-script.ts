import { sameJson } from "../base/json.ts";
import { mayEnd } from "../format/conversation.ts";
import { type Design, participantsOf } from "../format/design.ts";
import { armsOnTasks } from "../format/on-task.ts";
import { openingText, type Participant } from "../format/participant.ts";
import { sentText } from "../format/scaffold.ts";
import { listedName } from "../format/tools.ts";
import { rehearsalScript } from "../scripted/rehearsal.ts";
import type { Scene, Script } from "../scripted/script.ts";
import { definitionIn, isEndTool, schemaIn } from "../scripted/tools.ts";
import { asText } from "../wire/json.ts";

/** Plays every role of a design: each subject tries its own tools, and ends by its own arm's rule. */
export function defaultScript(design: Design): Script {
  const arms = armsOnTasks(design);
  const byOpening = new Map<string, Participant[]>();
  for (const { subject } of arms) {
    const commands = design.scaffolds[subject.agent.scaffold]?.commands ?? [];
    for (const text of [...openingMessages(subject), ...commands.map(sentText)]) {
      byOpening.set(text, [...(byOpening.get(text) ?? []), subject]);
    }
  }
  const partners = arms.flatMap((arm) => participantsOf(arm).slice(1));
  const users = arms.flatMap((arm) => arm.partners.filter(mayEnd).flatMap(({ participant }) => participant ?? []));
  return (scene) => {
    const user = users.find((one) =>
      scene.blocks.some(({ role, text }) => role === "user" && text.startsWith(openingText(one))),
    );
    if (user) return rehearsalScript(user.ending, user.tools)(scene);
    const opening = scene.blocks.find(({ role, text }) => role === "user" && byOpening.has(text));
    const possible = (byOpening.get(opening?.text ?? "") ?? partners).filter((one) => matchesRequest(scene, one));
    const [{ tools } = { tools: [] }] = possible.toSorted(
      (a, b) => b.tools.length - a.tools.length || countSameSchemas(scene, b) - countSameSchemas(scene, a),
    );
    // The model cannot tell arms apart if they differ only in their marker, so the script tries each marker in turn.
    const markers = [
      ...new Set((opening ? possible : []).flatMap(({ ending }) => (ending.rule === "marker" ? ending.marker : []))),
    ];
    const marker = scene.tools.some(isEndTool) ? undefined : markers[Math.max(0, scene.turn - 2) % markers.length];
    const safe = tools.filter(
      ({ name }) => !possible.some((one) => one.tools.some((tool) => tool.ends && tool.name === name)),
    );
    return rehearsalScript({ rule: marker === undefined ? "tool" : "marker", marker: marker ?? "" }, safe)(scene);
  };
}

/** Whether a request has this participant's model, system text and tools. */
function matchesRequest({ model, blocks, tools: listed }: Scene, participant: Participant): boolean {
  const { system, tools } = participant;
  const hasSystem = system === null || blocks.some(({ role, text }) => role === "system" && text.includes(system));
  const hasTools = tools.every(({ name, description }) => {
    return asText(definitionIn(blocks, listedName(name, listed) ?? "").description).includes(description);
  });
  return model === participant.model.id && hasSystem && hasTools;
}

/** An agent program may rewrite a schema, so a participant can match a request although none of its schemas does. */
function countSameSchemas({ blocks, tools: listed }: Scene, { tools }: Participant): number {
  return tools.filter(({ name, input }) =>
    sameJson(input, schemaIn(definitionIn(blocks, listedName(name, listed) ?? ""))),
  ).length;
}

/** The first message of each of the subject's conversations. */
function openingMessages({ mission, messages, ending }: Participant): string[] {
  const later = messages.filter(({ newConversation }) => newConversation).map(({ text }) => text);
  return [mission, ...later].map((text) => openingText({ mission: text, ending }));
}
