import { lstatSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { sha256 } from "../base/hash.ts";
import { folderStore } from "../record/store.ts";
import { hasWriter } from "../record/writer-lock.ts";

/** Returns a hash that changes when a file of the record changes or its writer dies. It does not read the record. */
export function recordVersion(path: string): string {
  if (!statSync(path).isDirectory()) return sha256(fileSignature(realpathSync(path)));
  const [root, files] = [resolve(path), folderStore(path).list()];
  return sha256([hasWriter(path), ...files.map((file) => `${file} ${fileSignature(`${root}/${file}`)}`)].join("\n"));
}

/** Uses ctime because, unlike mtime, it cannot be set back. */
function fileSignature(file: string): string {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}
