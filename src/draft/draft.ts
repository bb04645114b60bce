import { Document } from "yaml";
import { refuse } from "../base/errors.ts";
import { suggestion } from "../base/suggestions.ts";
import { count, excerpt, printable } from "../base/text.ts";
import { getOwn } from "../base/values.ts";
import type { Watch } from "../base/watch.ts";
import { judgeOf } from "../experiment/measures.ts";
import { retryOf } from "../experiment/plan.ts";
import { collectProblems, quoted } from "../experiment/problems.ts";
import { type ExperimentSource, readExperiment } from "../experiment/read.ts";
import { withTimestamp } from "../format/events.ts";
import type { Judge } from "../format/measures.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { openProviders } from "../gateway/providers.ts";
import { type JudgeHooks, judgeClient } from "../grade/judge-client.ts";
import { resolveChatModel } from "../models/chat/chat.ts";
import { assertFree, writeAtomically, writePieces } from "../record/output.ts";
import { Tallier } from "../referee/tally.ts";
import type { Script } from "../scripted/script.ts";
import { readConversation } from "./chats/read.ts";
import type { Conversation } from "./chats/types.ts";
import { DRAFT_PROMPT, type Drafted, draftConclusions } from "./conclusions.ts";

export interface DraftOptions extends Watch {
  /** A ChatGPT or Claude export (the zip, its folder, or one file of it), or a Claude Code or Codex log. */
  chat: string;
  /** The conversation's title, a part of it, or its id. Needed where there are several. */
  title?: string;
  /** A key of `models`. Default: the first judge, or else the subject's model. */
  model?: string;
  /** A new file for the YAML. */
  out?: string;
  /** A script that replaces the model. The result is then marked as scripted. */
  script?: Script;
  /** Where the key is read, before the `.env`. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface Draft extends Drafted {
  format: number;
  /** The model that drafted the conclusions. No person has checked them. */
  draftedBy: { name: string; id: string };
  scripted: boolean;
  /** `messages` is the number of messages that were sent. */
  conversation: Omit<Conversation, "messages"> & { messages: number };
  /** US dollars; null if that is unknown. */
  cost: number | null;
  /** `measures.conclusions`, to edit and put into the experiment. */
  yaml: string;
  out: string | null;
}

/**
 * Drafts conclusions from one conversation. Only the branch that the user saw is sent. The experiment file is not
 * changed.
 */
export async function draft(file: string, options: DraftOptions): Promise<Draft> {
  const { out = null, script = null, onNote = () => undefined, signal = new AbortController().signal } = options;
  if (out !== null) assertFree(out);
  const { source, folder } = readExperiment(file);
  const judge = chooseDraftingModel(source, options.model);
  const { model } = judge;
  const { messages, ...about } = readConversation(options.chat, options.title, onNote);
  if (!messages.some(({ speaker }) => speaker === "model"))
    refuse("The model says nothing in this conversation. Choose another.");

  const providers = await openProviders({
    models: [model],
    retry: retryOf(source),
    script,
    env: options.env ?? process.env,
    folder,
  });
  try {
    const to = script ? "the scripted model" : `${model.name} (${model.id} at ${new URL(model.url).origin})`;
    onNote(
      `Sending ${count(messages.length, "message")} of ${describeConversation(about)} to ${to}.${branchNote(about)}`,
    );
    const tallier = new Tallier(model.name, model.price);
    const onRetry: JudgeHooks["onRetry"] = (reason) => {
      onNote(`${model.name}: ${reason}`);
      return () => undefined;
    };
    const hooks: JudgeHooks = { signal, emit: (event) => tallier.see(withTimestamp(event)), onRetry };
    const ask = judgeClient({ judge, prompt: DRAFT_PROMPT }, providers.upstream(model), hooks);
    const drafted = await draftConclusions(messages, ask, judge.context).finally(() => signal.throwIfAborted());
    const { cost, scripted } = tallier.tally;
    const conversation = { ...about, messages: messages.length };
    const facts = { draftedBy: { name: model.name, id: model.id }, scripted, conversation, cost, ...drafted };
    const yaml = formatYaml(facts);
    if (out !== null) writeAtomically(out, (path) => writePieces(path, [yaml]));
    return { format: RESULT_FORMAT, ...facts, yaml, out };
  } finally {
    await providers.close();
  }
}

function chooseDraftingModel(source: ExperimentSource, chosen: string | undefined): Judge {
  const names = Object.keys(source.models);
  const name = chosen ?? source.measures?.judges?.[0] ?? source.model ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined) return refuse(`Use --model to choose the model that reads the chat: ${names.join(", ")}.`);
  const written =
    getOwn(source.models, name) ?? refuse(`${quoted(name)} is not a key of \`models\`. ${suggestion(name, names)}`);
  const judge = collectProblems((reportProblem) =>
    judgeOf(name, { ...written, via: source.via }, reportProblem, (why) => reportProblem(["models", name], why)),
  );
  return { ...judge, model: resolveChatModel(judge.model), related: false, structuredOutput: null };
}

function describeConversation({ source, title }: Pick<Conversation, "source" | "title">): string {
  return `the ${source} conversation${title && ` "${excerpt(title)}"`}`;
}

function branchNote({ otherBranches, branchGuessed }: Omit<Conversation, "messages">): string {
  const guess = branchGuessed ? " The export does not say which branch was shown, so this is the latest." : "";
  return otherBranches === 0 ? "" : ` Not sent: ${count(otherBranches, "message")} on other branches.${guess}`;
}

function formatYaml({
  conclusions,
  dropped,
  draftedBy,
  scripted,
  conversation,
}: Omit<Draft, "format" | "yaml" | "out">): string {
  // A comment ends at a line break of any kind.
  const comment = (...lines: string[]): string =>
    lines.map((line) => ` ${printable(line.replace(/[\s\u0085]+/g, " "))}`).join("\n");
  const sorted = conclusions.toSorted((a, b) => a.group.localeCompare(b.group) || a.turn - b.turn);
  const author = scripted ? "a scripted model" : draftedBy.id;
  const document = new Document({ measures: { conclusions: new Map() } });
  for (const { id, text, group, quote, speaker, turn } of sorted) {
    const key = document.createNode(id);
    key.commentBefore = comment(`The ${speaker}, in turn ${turn}: "${quote}"`);
    document.addIn(["measures", "conclusions"], document.createPair(key, { text, group, drafted_by: author }));
  }
  document.commentBefore = comment(
    `Model-drafted by ${author}, from ${describeConversation(conversation)}.`,
    "Edit these before you lock. An idea that the user brought up is not one that the model reached.",
  );
  if (dropped.length > 0) {
    document.comment = comment(
      "Left out, since their quotes are not in the conversation:",
      ...dropped.map(({ text }) => `- ${text}`),
    );
  }
  return document.toString({ lineWidth: 0 });
}
