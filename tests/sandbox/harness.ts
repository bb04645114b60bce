// A harness that tests run as a process. Arguments: a locked sandbox, a script for each sandbox, and how many to start.
import { openSandbox } from "../../src/sandbox/engines.ts";

const [locked, script, count] = process.argv.slice(2);
process.on("SIGINT", () => console.log("interrupted"));
const launcher = await openSandbox(JSON.parse(locked), () => {});
console.log("open");
const sandboxes = await Promise.all(Array.from({ length: Number(count) }, () => launcher.start({ program: null })));

async function run(text: string) {
  for (const sandbox of sandboxes) {
    const { code } = await sandbox.exec({ argv: ["bash", "-c", text], outputBytes: 100 });
    if (code !== 0) throw new Error(`${text} exited with ${code}`);
  }
}

await run(script);
console.log("ready");
for await (const _ of process.stdin) {
  await run("true");
  console.log("alive");
}
await Promise.all(sandboxes.map((sandbox) => sandbox.close()));
await launcher.close();
