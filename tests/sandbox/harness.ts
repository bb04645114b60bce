// A harness for tests to kill. Arguments: a locked sandbox, a script to run in each sandbox, and how many to start.
import { openSandbox } from "../../src/sandbox/engines.ts";

const [locked, script, count] = process.argv.slice(2);
process.on("SIGINT", () => console.log("interrupted"));
const launcher = await openSandbox(JSON.parse(locked), () => {});
console.log("open");
const sandboxes = await Promise.all(Array.from({ length: Number(count) }, () => launcher.start({ program: null })));
const run = async (text: string) => {
  for (const sandbox of sandboxes) await sandbox.exec({ argv: ["bash", "-c", text], outputBytes: 100 });
};
await run(script);
console.log("ready");
process.stdin.on("data", () => run("true").then(() => console.log("alive")));
