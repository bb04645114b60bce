// Builds each release and has it make its records, unless the folder that is given already holds them.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeRecords } from "./records.mjs";
import { buildRelease, RELEASES, ROOT } from "./releases.mjs";

/** Each row of RELEASES, with the folders of its `build` and its `records`. */
export async function prepare(folder) {
  const prepared = [];
  for (const release of RELEASES) {
    const place = join(folder, release.commit.slice(0, 7));
    const [build, records] = [join(place, "build"), join(place, `records-${hashOfScripts()}`)];
    await fillOnce(build, (partial) => buildRelease(release.commit, partial));
    await fillOnce(records, (partial) => makeRecords({ ...release, build }, partial, prepared.at(-1)?.records));
    prepared.push({ ...release, build, records });
  }
  return prepared;
}

/** Kept records are made again when the scripts that make them change. */
function hashOfScripts() {
  const folder = join(ROOT, "scripts/upgrade");
  const hash = createHash("sha256");
  for (const name of readdirSync(folder).sort()) hash.update(readFileSync(join(folder, name)));
  return hash.digest("hex").slice(0, 8);
}

/** The folder appears by one rename, so it is whole or absent, and several checkouts can share it. */
async function fillOnce(folder, fill) {
  if (existsSync(folder)) return;
  console.error(`upgrade: filling ${folder}`);
  mkdirSync(dirname(folder), { recursive: true });
  const partial = mkdtempSync(`${folder}.partial-`);
  try {
    await fill(partial);
    if (!existsSync(folder)) renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
