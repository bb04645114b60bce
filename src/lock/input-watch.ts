// Finds out whether a check reads $CHECK_INPUT. That file holds the prompts, so the trial of a check that does not read
// it stays valid when a prompt is edited.
import type { Command, ExecResult, Sandbox } from "../sandbox/types.ts";

const SET_OLD_ACCESS_TIME = 'touch -a -t 200001010000 "$CHECK_INPUT"';

/** The last two steps prove that this file system records reads. */
const IS_UNREAD = `old() { (($(stat -c %X "$CHECK_INPUT") < 1000000000)); }
old && read -r -n 1 <"$CHECK_INPUT" && ! old`;

/** Returns the same sandbox, but calls `onRead` after each command that has read, or may have read, its input. */
export function watchingInput(sandbox: Sandbox, onRead: () => void): Sandbox {
  const exec = async (command: Command): Promise<ExecResult> => {
    const file = command.env?.CHECK_INPUT;
    if (file === undefined) return sandbox.exec(command);
    const succeeds = async (script: string): Promise<boolean> => {
      const probe = { argv: ["bash", "-c", script], env: { CHECK_INPUT: file }, cwd: "/", outputBytes: 0, seconds: 60 };
      return (await sandbox.exec(probe).catch(() => null))?.code === 0;
    };
    const isMarked = await succeeds(SET_OLD_ACCESS_TIME);
    try {
      return await sandbox.exec(command);
    } finally {
      if (!isMarked || !(await succeeds(IS_UNREAD))) onRead();
    }
  };
  return new Proxy(sandbox, {
    get(target, key) {
      const value: unknown = key === "exec" ? exec : Reflect.get(target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}
