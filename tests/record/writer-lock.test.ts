import { execFile } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { takeWriterLock } from "../../src/record/writer-lock.ts";
import { scratch } from "../support/study.ts";

/** This process's id with another start time is a process that has died. */
const STALE = `${process.pid} 1 ${hostname()}`;

function folderWith(content) {
  const folder = scratch();
  writeFileSync(join(folder, ".writer"), content);
  return folder;
}

test.each([STALE, "", "no lock at all"])(
  "when three writers find a lock file that contains %j, exactly one takes the lock",
  async (content) => {
    const folder = folderWith(content);
    const tries = await Promise.allSettled([1, 2, 3].map(() => takeWriterLock(folder)));
    const taken = tries.filter(({ status }) => status === "fulfilled");
    expect(taken).toHaveLength(1);
    for (const { reason } of tries.filter((one) => one !== taken[0]))
      expect(reason.message).toContain("already writing");
    taken[0].value();
    expect(readdirSync(folder)).toEqual([]);
  },
);

test("when several processes start at the same instant, exactly one takes the lock", async () => {
  const folders = Array.from({ length: 40 }, () => folderWith(STALE));
  // Each stays alive until all have tried every folder, so that its locks do not go stale.
  const racer = `
    import { readdirSync, writeFileSync } from "node:fs";
    import { takeWriterLock } from ${JSON.stringify(packagePath("dist/record/writer-lock.js"))};
    const [meeting, ...folders] = process.argv.slice(1);
    const meet = async (name) => {
      writeFileSync(meeting + "/" + name + "-" + process.pid, "");
      while (readdirSync(meeting).filter((one) => one.startsWith(name + "-")).length < 3) await new Promise(setImmediate);
    };
    const won = [];
    for (const [index, folder] of folders.entries()) {
      await meet(index);
      await takeWriterLock(folder).then(() => won.push(index), () => undefined);
    }
    await meet("end");
    console.log(JSON.stringify(won));`;
  const args = ["--input-type=module", "-e", racer, scratch(), ...folders];
  const outputs = await Promise.all([1, 2, 3].map(() => promisify(execFile)(process.execPath, args)));
  const won = outputs.flatMap(({ stdout }) => JSON.parse(stdout)).sort((a, b) => a - b);
  expect(won).toEqual([...folders.keys()]);
});
