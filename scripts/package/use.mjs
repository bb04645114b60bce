// Runs, verifies, grades and views an example with the package that is installed in this folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { stats, view } from "pinspect";

cpSync("node_modules/pinspect/examples/peak", "study", { recursive: true });
function pinspect(...args) {
  const output = execFileSync("node_modules/.bin/pinspect", [...args, "--json"], { stdio: ["ignore", "pipe", "pipe"] });
  console.log(`ok: pinspect ${args.join(" ")}`);
  return JSON.parse(output);
}

assert.equal(pinspect("init", "starter").file, "starter/experiment.yaml");
const { fingerprint } = pinspect("lock", "study/endings.yaml");
const { runs } = pinspect("run", "study/endings.yaml", "--script", "study/script.mjs", "--out", "record");
assert.deepEqual(new Set(runs.map(({ end }) => end)), new Set(["tool", "marker", "limit:turns"]));
assert.equal(pinspect("grade", "record", "--script", "study/script.mjs").complete, true);
pinspect("pack", "record");
assert.deepEqual(pinspect("verify", "record.zip", "--fingerprint", fingerprint).findings, []);
const [{ k, n, low }] = pinspect("report", "record.zip").measures;
assert.deepEqual([n, low], [12, stats.wilson({ k, n, confidence: 0.95 }).low]);
execFileSync("node_modules/.bin/pinspect", ["report", "record", "--html", "report.html"]);
assert.ok(readFileSync("report.html", "utf8").includes(fingerprint));

const viewer = await view("record", { port: 0 });
const page = await fetch(viewer.url);
assert.equal(page.status, 200);
assert.match(await page.text(), /<script/);
await viewer.close();
console.log("ok: view");
