import { beforeEach, expect, test, vi } from "vitest";
import { Credentials } from "../../src/dependencies/credentials.ts";
import { listOwnPackages } from "../../src/dependencies/manifests.ts";
import { findOwnCopy, listCopies } from "../../src/dependencies/own-code.ts";
import { scratch } from "../support/study.ts";
import { expectMountLikeCopy, listing, streamBlob } from "./mounts.ts";

beforeEach(() => void vi.stubEnv("PINSPECT_CACHE", scratch()));

test("whatever a subject does to its dependencies, the listing rebuilds the same files, with a mount or a copy", () =>
  expectMountLikeCopy("bubblewrap", 12));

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
