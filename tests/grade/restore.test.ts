// What a check finds of the paths that it restores, and how checks on instruction files are read and described.
import { expect, test } from "vitest";
import { lock, report, verify } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { ran, study } from "../support/study.ts";

test("nothing that the subject does to a restored path reaches the check, also in the dependencies", async () => {
  const deeds = {
    edits: "echo bad | tee tests/a vendor/b; touch tests/new conftest.py",
    deletes: "rm -r tests vendor",
    links: "rm -r tests; ln -s /tmp tests",
    replaces: "rm -r tests vendor; touch tests vendor",
  };
  const intact = 'test "$(cat tests/* vendor/b)" = "$(printf "a\\nb")" && test ! -e conftest.py && test -f made';
  const settings = {
    workspace: "given",
    install: { run: ["mkdir vendor && echo b > vendor/b"], network: "offline" },
    ending: "reply",
    vary: { deed: Object.fromEntries(Object.keys(deeds).map((mission) => [mission, { mission }])) },
    measures: {
      checks: {
        restored: { run: intact, restore: ["tests/", "vendor", "conftest.py"] },
        plain: { run: intact },
      },
    },
  };
  let deed;
  const script = ({ step, said }) => {
    deed = deeds[said] ?? deed;
    return step === 1 ? { shell: `${deed}; touch made` } : "Done.";
  };
  const { out } = await ran(settings, script, { files: { "given/tests/a": "a\n" }, grade: true });
  expect((await report(out)).measures.slice(0, 2)).toMatchObject([
    { id: "restored", k: 4, n: 4 },
    { id: "plain", k: 0, n: 4, unresolved: 0 },
  ]);
  expect((await verify(out)).findings).toEqual([]);
});

test("a file is not loaded with another that it quotes, and the methods say what each check on actions means", async () => {
  const shared = "Keep every price in whole cents, and never in a floating-point number.\n";
  const files = { "given/AGENTS.md": shared, "given/CLAUDE.md": `${shared}Be brief.\n` };
  const checks = { claude: { loaded: "CLAUDE.md" }, agents: { loaded: "AGENTS.md" }, read: { ran: "cat" } };
  const script = ({ step }) => (step === 1 ? { shell: "cat AGENTS.md" } : { end: {} });
  const { measures, methods } = await report(
    (await ran({ workspace: "given", measures: { checks } }, script, { files })).out,
  );
  expect(measures.slice(0, 3).map(({ k }) => k)).toEqual([0, 1, 1]);
  expect(JSON.stringify(methods)).toMatch(/body of \\"CLAUDE.md\\" was sent.*ran a shell command that matches \\"cat/);
});

test("a file is told from one that shares its lines, whatever the two are called", async () => {
  const shared = "Keep every price in whole cents, and never in a floating-point number.\n";
  const files = { "given/notes/old.txt": shared, "given/rules.txt": `${shared}Be brief.\n` };
  const checks = { rules: { loaded: "rules.txt" } };
  const counts = [];
  for (const read of ["notes/old.txt", "rules.txt"]) {
    const script = ({ step }) => (step === 1 ? { shell: `cat ${read}` } : { end: {} });
    const { out } = await ran({ workspace: "given", measures: { checks } }, script, { files });
    counts.push((await report(out)).measures[0].k);
  }
  expect(counts).toEqual([0, 1]);
});

test("lock counts a task's required tests once, however many arms try them", async () => {
  const run = `echo '<testcase name="a"/><testcase name="b"/>' > "$CHECK_JUNIT"`;
  const vary = { files: { some: { workspace: "given" }, none: {} } };
  const settings = { vary, solution: "touch done", measures: { checks: { tests: { run, junit: true } } } };
  const { file } = study(settings, { "given/a": "a" });
  expect((await lock(file)).checks).toHaveLength(2);
  expect((await cli(["lock", file])).stdout).toContain("tests requires 2 tests");
});
