// What a Harbor verifier needs around its script: its files before, and the reading of its reward after.
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import type { CheckOutcome } from "../format/check.ts";
import { REWARD_FILES } from "../judging/reward.ts";
import type { Sandbox } from "../sandbox/types.ts";

const REWARDS = "logs/verifier";
const LARGEST_REWARD = 64 * 1024;

/** A link that the subject left at one of these folders makes way, and no reward is there beforehand. */
export async function placeVerifier(sandbox: Sandbox, tests: FileEntry[], streamBlob: StreamBlob): Promise<void> {
  await sandbox.put("/", [{ type: "folder", path: REWARDS }], streamBlob);
  await sandbox.remove(`/${REWARDS}`, REWARD_FILES);
  await sandbox.put("/tests", tests, streamBlob);
}

/** Read by the guest once nothing else runs, since the subject may have replaced any program of the system. */
export async function readReward(sandbox: Sandbox): Promise<CheckOutcome["reward"]> {
  await sandbox.halt();
  const contents = new Map<string, Buffer>();
  const keep = async (pieces: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<string> => {
    const all: Buffer[] = [];
    for await (const piece of pieces) all.push(piece);
    const content = Buffer.concat(all);
    contents.set(sha256(content), content);
    return sha256(content);
  };
  const paths = REWARD_FILES.map((file) => `${REWARDS}/${file}`);
  const found = await sandbox.collect("/", keep, { disk: 1, paths });
  const [entry] = paths.flatMap((path) => found.filter((one) => one.path === path));
  if (!entry) return undefined;
  const content = entry.type === "file" && entry.size <= LARGEST_REWARD ? contents.get(entry.sha256) : undefined;
  return { file: entry.path.slice(REWARDS.length + 1), text: content?.toString() ?? "(not a small plain file)" };
}
