// What differs between the versions of Claude.
import { getOwn } from "../base/values.ts";
import type { Model } from "../format/model.ts";

/** Matches `claude-sonnet-5-5`, `anthropic/claude-opus-5.5`, `claude-fable-5` and `claude-3-5-haiku`, but no date. */
const CLAUDE_ID = /claude-(?:([a-z]+)-)?(\d{1,2})(?:[-.](\d{1,2}))?(?!\d)/;

export interface ClaudeVersion {
  /** Such as `sonnet`. It is empty in the ids of Claude 3, which have the version first. */
  line: string;
  /** The major version times 100 plus the minor version, such as 505 for 5.5. */
  version: number;
}

/** Null for any other id, such as the name of a deployment. */
export function parseClaudeId(id: string): ClaudeVersion | null {
  const [, line = "", major, minor = "0"] = CLAUDE_ID.exec(id.toLowerCase()) ?? [];
  return major === undefined ? null : { line, version: Number(major) * 100 + Number(minor) };
}

/** The version from which each line returns what it says before a tool call as a thinking block. */
const FIRST_WITH_UPDATES: Readonly<Record<string, number>> = { fable: 500, mythos: 501, opus: 505, sonnet: 505 };

/** The `thinking` setting that makes progress updates readable, and otherwise changes nothing for these models. */
export const SHOW_UPDATES = { type: "adaptive", display: "updates" };

/** Whether the id names a model that is known to write progress updates. */
export function writesUpdates(id: string): boolean {
  const claude = parseClaudeId(id);
  return claude !== null && claude.version >= (getOwn(FIRST_WITH_UPDATES, claude.line) ?? Number.POSITIVE_INFINITY);
}

/** This also holds for a Claude under another name, and for any version after the last whose behaviour is known. */
export function mayWriteUpdates({ id, family }: Pick<Model, "id" | "family">): boolean {
  const claude = parseClaudeId(id);
  return claude === null ? family === "claude" : writesUpdates(id) || claude.version > 505;
}
