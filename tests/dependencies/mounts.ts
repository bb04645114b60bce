// Small layers, and the test that a mounted layer behaves like a copied one.
import fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { byPath } from "../../src/base/files.ts";
import { sha256 } from "../../src/base/hash.ts";
import { asGiven } from "../../src/base/listings.ts";
import { LayerDraft } from "../../src/dependencies/store.ts";
import { openSandbox, resolveSandbox } from "../../src/sandbox/engines.ts";
import { WORKSPACE } from "../../src/sandbox/types.ts";
import { quiet, sh } from "../sandbox/helpers.ts";
import { sandboxSettings } from "../support/engines.ts";
import { scratch } from "../support/study.ts";

const blobs = new Map();
export const streamBlob = (hash) => [blobs.get(hash)];
function keep([content]) {
  blobs.set(sha256(content), content);
  return sha256(content);
}
export function listing(files) {
  const entry = ([path, text]) =>
    text === null
      ? { type: "folder", path }
      : { type: "file", path, sha256: keep([Buffer.from(text)]), size: text.length, executable: false };
  return Object.entries(files).map(entry).sort(byPath);
}

export async function makeLayer(workspace, home = {}) {
  const draft = new LayerDraft();
  for (const text of [...Object.values(workspace), ...Object.values(home)])
    if (text) await draft.keep([Buffer.from(text)]);
  return draft.finish({ workspace: listing(workspace), home: listing(home) });
}

/** Compares a layer that `engine` mounts with one that bubblewrap copies. */
export async function expectMountLikeCopy(engine, numRuns) {
  const installed = { a: null, "a/x": "1", "a/d": null, "a/d/x": "2", b: null, "b/x": "3", "b/d": null, both: "4" };
  const mounted = await makeLayer(installed);
  const given = asGiven(listing({ b: null, "b/own": "5", both: "6" }));
  const locked = await resolveSandbox(sandboxSettings("bubblewrap"), quiet);
  // The first launcher cannot mount a layer whose folder has no files, and copies them instead.
  const copied = { ...mounted, path: scratch() };
  const launchers = [
    await openSandbox(locked, quiet),
    await openSandbox(await resolveSandbox(sandboxSettings(engine), quiet), quiet),
  ];
  onTestFinished(async () => void (await Promise.all(launchers.map((one) => one.close()))));
  const start = (isMounted) =>
    launchers[Number(isMounted)].start({ program: null, layer: isMounted ? mounted : copied });

  const path = fc.constantFrom(...Object.keys(installed), "new", "a/new");
  const verb = fc.constantFrom(
    ...["rm -r $1", "mv -T $1 $2", "cp -aT $1 $2", "touch $1", "chmod 700 $1", "printf 7 > $1", "ln -sfT $2 $1"],
    ...["rm -r $1; mkdir $1", "rm -r $1; printf 1 > $1", "mv $1 t; mv -T $2 $1; mv -T t $2", "ln -fT $1 $2"],
  );
  const steps = fc.array(fc.tuple(verb, path, path), { minLength: 2, maxLength: 6 });
  const describeTree = "find . -printf '%p %y %m %l\\n' -type f -exec sha1sum {} + | sort";
  const property = fc.asyncProperty(steps, fc.boolean(), async (commands, isMounted) => {
    const [subject, check] = await Promise.all([start(isMounted), start(!isMounted)]);
    try {
      await subject.markLayer(given);
      await subject.put(WORKSPACE, given, streamBlob);
      await sh(subject, commands.map(([command, ...paths]) => `set -- ${paths.join(" ")}; ${command}`).join("\n"));
      await check.put(WORKSPACE, await subject.collect(WORKSPACE, keep, locked), streamBlob);
      expect((await sh(check, describeTree)).text).toBe((await sh(subject, describeTree)).text);
    } finally {
      await Promise.all([subject.close(), check.close()]);
    }
  });
  await fc.assert(property, {
    seed: 1,
    numRuns,
    examples: [[[["mv $1 t; mv -T $2 $1; mv -T t $2", "b", "a"]], false]],
  });
}
