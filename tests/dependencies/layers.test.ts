import fc from "fast-check";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { byPath } from "../../src/base/files.ts";
import { sha256 } from "../../src/base/hash.ts";
import { asGiven } from "../../src/base/listings.ts";
import { Credentials } from "../../src/dependencies/credentials.ts";
import { listOwnPackages } from "../../src/dependencies/manifests.ts";
import { findOwnCopy, listCopies } from "../../src/dependencies/own-code.ts";
import { LayerDraft } from "../../src/dependencies/store.ts";
import { openSandbox, resolveSandbox } from "../../src/sandbox/engines.ts";
import { WORKSPACE } from "../../src/sandbox/types.ts";
import { quiet, sh } from "../sandbox/helpers.ts";
import { sandboxSettings } from "../support/engines.ts";
import { scratch } from "../support/study.ts";

const blobs = new Map();
const streamBlob = (hash) => [blobs.get(hash)];
function keep([content]) {
  blobs.set(sha256(content), content);
  return sha256(content);
}
function listing(files) {
  const entry = ([path, text]) =>
    text === null
      ? { type: "folder", path }
      : { type: "file", path, sha256: keep([Buffer.from(text)]), size: text.length, executable: false };
  return Object.entries(files).map(entry).sort(byPath);
}

beforeEach(() => void vi.stubEnv("PINSPECT_CACHE", scratch()));

test("whatever a subject does to its dependencies, the listing rebuilds the same files, with a mount or a copy", async () => {
  const installed = { a: null, "a/x": "1", "a/d": null, "a/d/x": "2", b: null, "b/x": "3", "b/d": null, both: "4" };
  const draft = new LayerDraft();
  for (const text of Object.values(installed)) if (text) await draft.keep([Buffer.from(text)]);
  const mounted = draft.finish({ workspace: listing(installed), home: [] });
  const given = asGiven(listing({ b: null, "b/own": "5", both: "6" }));
  const locked = await resolveSandbox(sandboxSettings("bubblewrap"), quiet);
  // The second launcher cannot mount a layer whose folder has no files, and copies them instead.
  const copied = { ...mounted, path: scratch() };
  const launchers = [await openSandbox(locked, quiet), await openSandbox(locked, quiet)];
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
    numRuns: 12,
    examples: [[[["mv $1 t; mv -T $2 $1; mv -T t $2", "b", "a"]], false]],
  });
});

const npmCopy = (name, version) => ({ [`node_modules/${name}/package.json`]: JSON.stringify({ name, version }) });
const wheel = (name, origin?) => ({
  [`.venv/site-packages/${name}-1.0.dist-info`]: null,
  ...(origin && { [`.venv/site-packages/${name}-1.0.dist-info/direct_url.json`]: JSON.stringify(origin) }),
});
const SHOP = {
  "package.json": '{ "name": "shop", "version": "2.1.0", "workspaces": ["packages/*", "!packages/old"] }',
};
const PYTHON_SHOP = { "pyproject.toml": '[project]\nname = "shop"' };

test.each([
  ["the same major version", SHOP, npmCopy("shop", "2.0.0"), true],
  ["an earlier major version", SHOP, npmCopy("shop", "1.9.0"), false],
  [
    "a workspace member",
    { ...SHOP, "packages/a/package.json": '{ "name": "@shop/a" }' },
    npmCopy("@shop/a", "1.0.0"),
    true,
  ],
  ["an excluded member", { ...SHOP, "packages/old/package.json": '{ "name": "old" }' }, npmCopy("old", "1.0.0"), false],
  ["an example's name", { ...SHOP, "example/package.json": '{ "name": "vue" }' }, npmCopy("vue", "3.0.0"), false],
  ["a release of a project in a subfolder", { "server/setup.py": 'setup(\n  name="shop")' }, wheel("shop"), true],
  [
    "an editable install",
    PYTHON_SHOP,
    wheel("shop", { url: "file:///workspace", dir_info: { editable: true } }),
    false,
  ],
  [
    "an editable clone",
    PYTHON_SHOP,
    { ...wheel("shop", { url: "file:///workspace/clone", dir_info: { editable: true } }), "clone/setup.py": "" },
    true,
  ],
  ["an archive in Yarn's cache", SHOP, { ".yarn/cache/shop-npm-2.2.0-5e0f.zip": "" }, true],
  ["a build of an unnamed project", {}, wheel("any", { url: "file:///workspace/lib", dir_info: {} }), true],
  [
    "a package that another has vendored",
    PYTHON_SHOP,
    { ".venv/site-packages/tool/_vendor/shop-1.0.dist-info": null },
    false,
  ],
])("whether %s counts as a copy of the project", (_, workspace, made, isCopy) => {
  const copies = listCopies({ workspace: listing(made), home: [], streamBlob });
  expect(findOwnCopy(copies, listOwnPackages({ entries: listing(workspace), streamBlob })) !== null).toBe(isCopy);
});

test("a token is found across pieces, and a short password only where it is a password", () => {
  const credentials = new Credentials();
  credentials.findIn({ _authToken: "0123456789abcdef", index: "https://ann:admin@mirror.invalid/" });
  const isFound = (...pieces) => credentials.areIn(() => pieces.map((text) => Buffer.from(text)));
  expect([isFound("x 01234567", "89abcdef"), isFound("//ann:admin@mirror"), isFound("an admin page")]).toEqual([
    true,
    true,
    false,
  ]);
});
