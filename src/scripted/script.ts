import type { Api } from "../format/model.ts";
import type { Block, HeaderMap, ThinkingDisplay, Usage } from "../wire/types.ts";

/** A request as a script sees it. */
export interface Scene {
  api: Api;
  model: string;
  blocks: Block[];
  headers: HeaderMap;
  /** Which thinking blocks the request asks to be readable, if any. */
  display?: ThinkingDisplay | undefined;
  /** The names of the tools that the request offers. */
  tools: string[];
  /** The user messages since the model's last reply, joined by newlines. Tool results are not included. */
  said: string;
  /** The tool results since the model's last reply. */
  results: string[];
  /** The turn number in this conversation, from 1. */
  turn: number;
  /** The number of this reply in the conversation, from 1. */
  step: number;
  /** The number of this conversation in the run, from 1. It is null in a server that you start yourself. */
  conversation: number | null;
  /** The turn number across all of the run's conversations, as in the record. It is null when `conversation` is. */
  runTurn: number | null;
}

/** One scripted reply. */
export interface Line {
  reasoning?: string;
  text?: string;
  /**
   * Says this before the reply's first call. A Claude that writes progress updates returns it as a thinking block, which
   * is empty unless the request asks for its text. Any other model adds it to `text`.
   */
  update?: string;
  /** Runs a command through whichever shell tool the request offers. */
  shell?: string;
  /** Calls the end tool under whichever name the request lists it. */
  end?: { summary?: string };
  /** Any other calls. Use the plain name for a locked tool. An `input` that is a string is sent unchanged. */
  calls?: { name: string; input: unknown }[];
  /** The model declines. Only OpenAI's APIs can mark its words as a refusal, so in the others this is a block. */
  refusal?: boolean;
  /** The vendor's safety classifier or content filter stops the reply. */
  blocked?: boolean;
  usage?: Partial<Usage>;
  /** The delay before the first byte, in milliseconds. */
  delay?: number;
  /** Sends an HTTP error in the vendor's shape instead of a reply. */
  error?: { status: number; message?: string; code?: string; headers?: HeaderMap };
  /** Breaks a reply that has status 200. */
  fault?: "stall" | "stall-midway" | "cut" | "error-first" | "error-midway";
}

/** Decides each reply of the scripted model. A string is short for `{ text }`. */
export type Script = (scene: Scene) => Line | string | Promise<Line | string>;
