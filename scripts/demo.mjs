// The whole course of an experiment without a key: real sandboxes, and a scripted model in place of every real one.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const main = join(root, "dist", "cli", "main.js");
const bold = (text) => (process.stdout.isTTY && process.stdout.hasColors() ? `\x1b[1m${text}\x1b[0m` : text);

mkdirSync(join(root, "results"), { recursive: true });
const folder = mkdtempSync(join(root, "results", "demo-"));
cpSync(join(root, "examples", "peak"), folder, {
  recursive: true,
  // Not what someone left there by trying the examples: a lock, records or keys.
  filter: (path) => !/\.lock\.json$|[\\/](results|\.env)$/.test(path),
});

function step(why, command) {
  console.log(`\n# ${why}\n${bold(`$ pinspect ${command}`)}`);
  const { status } = spawnSync(process.execPath, [main, ...command.split(" ")], { cwd: folder, stdio: "inherit" });
  if (status === 0) return;
  console.error(`\nThe demo stopped at "pinspect ${command}". Fix what it reports, and run the demo again.`);
  process.exit(status ?? 130);
}

const record = join(relative(root, folder), "record");
console.log(`Three rules for ending a run, side by side. The sandboxes are real; the model's replies come from
script.mjs and the results are planted, so nothing below is a finding about any model.

${bold(`$ cd ${relative(root, folder)}`)}`);
step("Fix all that is told and measured, before any run.", "lock endings.yaml");
step("Do each run in a sandbox of its own.", "run endings.yaml --script script.mjs --out record");
step("Check the record, as anyone who has the folder can.", "verify record");
step("See how each run ended.", "status record");
step("Read all that one run's model was sent, and where each part came from.", "told record tool-1");
step("Have three judges of other model families code each run.", "grade record --script script.mjs");
step("Write the results, the methods and every transcript as one page.", "report record --html report.html");
step("Read the answer, and what could undermine it.", "report record --brief");
console.log(`
Open in a browser: ${join(folder, "report.html")}
The whole report:  node dist/cli/main.js report ${record}`);
