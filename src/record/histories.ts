// Decodes the locked history of a Git repository, so that it can be searched.
import { emailsOf, type GitObject } from "../base/git/objects.ts";
import { PackReader } from "../base/git/pack.ts";
import { isHistoryPack, isRepository, readRepository } from "../format/repository.ts";
import { readInlineHistory } from "../legacy/repositories/encoding.ts";

/** Whether the file at this path of a listing holds Git objects. */
export function holdsHistory(path: string): boolean {
  return isRepository({ type: "file", path }) || (isHistoryPack({ type: "file", path }) && path.endsWith(".pack"));
}

/** Yields the objects in a file that `holdsHistory` accepts. */
export function* objectsIn(path: string, pieces: Iterable<Buffer>): Generator<GitObject> {
  const bytes = Buffer.concat([...pieces]);
  if (path.endsWith(".pack")) return yield* new PackReader(bytes).objects();
  const { head, converted } = readRepository(bytes);
  yield { type: "commit", content: Buffer.from(head ?? "", "latin1") };
  for (const { blob } of converted) yield { type: "blob", content: Buffer.from(blob ?? "", "latin1") };
  yield* readInlineHistory(bytes);
}

/** The email addresses of the authors and committers in such a file. */
export function* emailsIn(path: string, pieces: Iterable<Buffer>): Generator<string> {
  for (const { type, content } of objectsIn(path, pieces)) {
    // Commits come first.
    if (type !== "commit") return;
    yield* emailsOf(content);
  }
}
