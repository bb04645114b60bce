import { constants } from "node:fs";
import { chmod, copyFile, link, lstat, mkdir, readdir, readlink, realpath, symlink } from "node:fs/promises";
import { join } from "node:path";

/** Creates a folder that everyone can read, whatever the umask. */
export async function makeFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true });
  await chmod(path, 0o755);
}

/** Makes a copy of a file or folder that everyone can read, using hard links where possible. */
export async function mirror(source: string, target: string): Promise<void> {
  await mirrorEntry(await realpath(source), target);
}

async function mirrorEntry(source: string, target: string): Promise<void> {
  const stats = await lstat(source);
  if (stats.isSymbolicLink()) {
    await symlink(await readlink(source), target);
  } else if (stats.isDirectory()) {
    await makeFolder(target);
    await Promise.all((await readdir(source)).map((name) => mirrorEntry(join(source, name), join(target, name))));
  } else if (stats.isFile()) {
    const needed = stats.mode & 0o100 ? 0o555 : 0o444;
    const copy = async (): Promise<void> => {
      await copyFile(source, target, constants.COPYFILE_FICLONE);
      await chmod(target, needed | 0o200);
    };
    await ((stats.mode & needed) === needed ? link(source, target).catch(copy) : copy());
  }
}
