// A lock of format 2 holds a repository's history in another encoding. Its folder must still match it, and the subject
// must get the commits that the release gave.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { git, importHistory, repository, write } from "../support/git.ts";
import { model } from "../support/study.ts";
import { releases, scratch, today } from "./support.ts";

const SETTINGS = { name: "study", mission: "Look.", models: { m: model() }, model: "m" };
const PATHS = ["a", "d/a", "d/e/b", "conf/.env", "z/same"];
const STEPS = Array.from({ length: 40 }, (_, at) => ({
  path: PATHS[at % 5],
  content: at % 9 === 8 ? null : at % 7,
  parent: at % 6 === 0 ? 2 : 0,
  merged: at % 4 === 3 ? 3 : null,
}));

const REPOSITORIES = {
  "merges, credentials, CRLF, clutter and a submodule"(repo) {
    git(repo, "checkout", "-q", importHistory(repo, STEPS).at(-1));
    git(repo, "submodule", "-q", "add", repository(scratch(), { x: "1" }, { x: "2" }), "lib");
    repository(repo, { ".gitattributes": "*.bat eol=crlf\n", "a.bat": "a\r\n", ".gitignore": ".DS*", ".DS_Store": "" });
    write(repo, { "uncommitted.txt": "u" });
  },
  "a shallow clone": (repo) => cloneShallow(repo, 9),
  "a clone of one commit": (repo) => cloneShallow(repo, 1),
};

function cloneShallow(repo, depth) {
  const origin = scratch();
  importHistory(origin, STEPS);
  git(repo, "clone", "-q", `--depth=${depth}`, "--branch=c39", `file://${origin}`, ".");
}

describe.each(releases.filter(({ format }) => format === 2))("format $format", ({ released }) => {
  test.each(Object.keys(REPOSITORIES))("a lock of a repository with %s still runs", async (name) => {
    const folder = scratch();
    const file = join(folder, "experiment.yaml");
    const settings = { ...SETTINGS, workspace: { folder: "repo", history: true } };
    write(folder, { "experiment.yaml": stringify(settings) });
    mkdirSync(join(folder, "repo"));
    REPOSITORIES[name](join(folder, "repo"));
    await released.lock(file);
    const seen = [];
    for (const [index, library] of [released, today].entries()) {
      const out = join(folder, `record-${index}`);
      const script = ({ step }) =>
        step === 1
          ? { shell: "git log --format='%H %T' >/tmp/log; git status -s >>/tmp/log; mv /tmp/log ." }
          : { end: {} };
      await library.run(file, { out, script, env: {} });
      expect((await today.verify(out)).findings).toEqual([]);
      await today.extract(out, "run-1", { out: join(folder, `files-${index}`) });
      seen.push(readFileSync(join(folder, `files-${index}/log`), "utf8"));
    }
    expect(seen[0]).toMatch(/^(\w{40} \w{40}\n)+$/);
    expect(seen[1]).toBe(seen[0]);
  });
});
