// The files of a study that is being written.
import { writeFiles } from "../base/extract.ts";
import { MODES } from "../base/git/objects.ts";
import { Contents } from "../folders/contents.ts";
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
  const contents = new Contents();
  const entries = files.map(({ path, content, executable }) => contents.file(path, Buffer.from(content), executable));
  writeFiles(entries, (hash) => contents.streamBlob(hash), folder);
}
