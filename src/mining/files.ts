// The files of a study that is being written.
import { writeFiles } from "../base/extract.ts";
import type { FileEntry } from "../base/files.ts";
import { MODES } from "../base/git/objects.ts";
import { sha256 } from "../base/hash.ts";
import type { HostRepository } from "../folders/git.ts";

export interface StudyFile {
  path: string;
  content: string | Buffer;
  executable?: boolean;
}

export function inFolder(folder: string, files: StudyFile[]): StudyFile[] {
  return files.map((file) => ({ ...file, path: `${folder}/${file.path}` }));
}

/** Reads the plain files of a commit whose paths are wanted. */
export function readCommitted(
  repository: HostRepository,
  commit: string,
  isWanted: (path: string) => boolean,
): StudyFile[] {
  return repository
    .files(commit)
    .filter(({ path, mode }) => mode !== MODES.link && mode !== MODES.commit && isWanted(path))
    .map(({ path, mode, id }) => ({
      path,
      content: repository.read(id).content,
      executable: mode === MODES.executable,
    }));
}

/** `folder` must be new or empty. The paths may come from a repository, so none is trusted. */
export function writeStudyFiles(folder: string, files: StudyFile[]): void {
  const contents = new Map<string, Buffer>();
  const entries = files.map(({ path, content, executable = false }): FileEntry => {
    const bytes = Buffer.from(content);
    const hash = sha256(bytes);
    contents.set(hash, bytes);
    return { type: "file", path, sha256: hash, size: bytes.length, executable };
  });
  writeFiles(entries, (hash) => [contents.get(hash) as Buffer], folder);
}
