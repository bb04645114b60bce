// What differs between the versions of Claude.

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
