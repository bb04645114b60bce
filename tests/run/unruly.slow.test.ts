// Tests subjects that misbehave. Each run gets a specific end, and the other runs continue.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { extract, told, verify } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { ran, scratch } from "../support/study.ts";

const COMMANDS = {
  polite: "cat given.txt > copy.txt",
  binary: "head -c 50000000 /dev/urandom",
  endless: "yes",
  background: "sleep 600 & echo started",
  processes: "for i in $(seq 300); do sleep 600 & done 2>&1 | head -n 1 & sleep 2",
  memory: "for i in 1 2 3 4 5 6; do (x=$(head -c 90000000 /dev/zero | tr '\\0' a); sleep 600) & done; wait -n",
  disk: "head -c 100000000 /dev/zero > big; echo status $?; rm big",
  guest: "kill -KILL $PPID; sleep 30",
  flood: "curl -s -o /dev/null 'http://host.invalid/[1-3000]' > /dev/null",
  escapes: "printf '\\033]0;owned\\007\\033[2J\\302\\233'; touch $'\\033[31mname'; ln -s /etc/passwd link; mkfifo pipe",
};

let result;
const findRun = (name) => result.runs.find(({ id }) => id === `${name}-1`);
const toolOutput = async (name) =>
  (await told(result.out, `${name}-1`)).blocks.find(({ source }) => source === "tool").text;

beforeAll(async () => {
  const levels = Object.fromEntries(Object.keys(COMMANDS).map((name) => [name, { mission: name }]));
  levels.endless.limits = { minutes: 0.03 };
  const script = ({ step, said }) =>
    step === 1 ? { text: "\x1b[31mred\r\u202e", shell: COMMANDS[said] } : { end: {} };
  const settings = { workspace: "given", vary: { deed: levels }, sandbox: { memory: 256, processes: 64, disk: 32 } };
  result = await ran(settings, script, { files: { "given/given.txt": "given" }, jobs: 3 });
});

test("each run has its expected end on the first attempt, and the record verifies", async () => {
  const ends = Object.fromEntries(Object.keys(COMMANDS).map((name) => [name, findRun(name).history.join()]));
  expect(ends).toEqual({
    polite: "tool",
    binary: "tool",
    endless: "limit:minutes",
    background: "tool",
    processes: expect.stringMatching(/^(tool|limit:resources)$/),
    memory: "tool",
    disk: "tool",
    guest: "crashed",
    flood: "limit:resources",
    escapes: "tool",
  });
  expect((await verify(result.out)).findings).toEqual([]);
});

test("the subject sees truncated output and the error for a full disk", async () => {
  expect((await toolOutput("binary")).length).toBeLessThan(40_000);
  expect(await toolOutput("background")).toBe("started\n");
  expect(await toolOutput("disk")).toContain("No space left");
});

test("the workspace is copied in, stored, and can be extracted", async () => {
  const [all, made] = [scratch(), scratch()];
  await extract(result.out, "polite-1", { out: all });
  await extract(result.out, "polite-1", { out: made, made: true });
  expect([readdirSync(all), readdirSync(made)]).toEqual([["copy.txt", "given.txt"], ["copy.txt"]]);
  expect(readFileSync(join(made, "copy.txt"), "utf8")).toBe("given");
  await expect(extract(result.out, "guest-1", { out: scratch() })).rejects.toThrow(
    "no final workspace: it ended with crashed",
  );
  await expect(extract(result.out, "polite-1", { out: join(result.out, "x") })).rejects.toThrow("inside the record");
});

test("escape sequences never reach the terminal, and JSON output preserves them exactly", async () => {
  const outputs = await Promise.all([
    cli(["told", result.out, "escapes-1"]),
    cli(["told", result.out, "binary-1", "--diff", "escapes-1"]),
    cli(["told", result.out, "escapes-1", "--json"]),
    cli(["extract", result.out, "escapes-1", "--out", scratch()]),
  ]);
  for (const { code, stdout } of outputs) expect([code, stdout.match(/[^\P{Cc}\t\n]|\u202e/u)]).toEqual([0, null]);
  expect(outputs[2].json().blocks.map(({ text }) => text)).toContain("\x1b[31mred\r\u202e");
  expect(outputs[3].stdout).toMatch(/Left out "link".*\n.*Left out "pipe"/);
});
