import { expect, test } from "vitest";
import { report, verify } from "../../src/index.ts";
import { isTested, noSandbox, PROGRAMS, subject } from "../agents/support.ts";
import { hasEngine } from "../support/engines.ts";
import { ran } from "../support/study.ts";

// Codex starts login shells, and only an image has an /etc/profile that resets their PATH.
const cases = [
  ...PROGRAMS.filter(isTested).map((program) => ({ ...program, engine: "bubblewrap", isSkipped: noSandbox })),
  { ...PROGRAMS.find(({ agent }) => agent === "codex"), engine: "docker", isSkipped: !(await hasEngine("docker")) },
];

for (const program of cases) {
  const { agent, engine, isSkipped } = program;
  test.skipIf(isSkipped)(`the commands of ${agent} under ${engine} get the dependencies and variables`, async () => {
    const settings = {
      ...subject(program),
      sandbox: { engine },
      install: ["mkdir bin; echo 'echo $COLOR $SHOP_TOKEN' > bin/paint; chmod +x bin/paint"],
      env: { PATH: "/workspace/bin:$PATH", COLOR: "green", SHOP_TOKEN: "fake" },
      measures: { checks: { painted: { run: "grep -x 'green fake' wall" } } },
    };
    const script = ({ step }) => (step === 1 ? { shell: "paint > wall" } : { end: {} });
    const { out } = await ran(settings, script, { grade: true });
    expect((await report(out)).measures[0]).toMatchObject({ id: "painted", k: 1, n: 1 });
    expect((await verify(out)).findings).toEqual([]);
  });
}
