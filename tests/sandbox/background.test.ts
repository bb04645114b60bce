// A program that only waits for background commands is ended once they are idle, and never while one of them works.
import { expect, test } from "vitest";
import { openSandbox, resolveSandbox } from "../../src/sandbox/engines.ts";
import { noSandbox } from "../agents/support.ts";

const SETTINGS = { engine: "bubblewrap", image: null, dockerfile: null, memory: 1024, processes: 128, disk: 64 };
const background = {
  resting: { type: "result" },
  working: [{ type: "assistant" }],
  output: ".output",
  serverSeconds: 1,
  otherSeconds: 1,
};
const EMIT = String.raw`emit() { echo "{\"type\":\"$1\"}"; }`;
const SERVER = "node -e 'net.createServer().listen(0)'";
const BUSY_SERVER =
  "node -e 'net.createServer().listen(0, () => { for (const end = Date.now() + 3500; Date.now() < end; ); process.exit(); })'";

test.skipIf(noSandbox).concurrent.for([
  ["an idle server", `${SERVER} >/tmp/a.output & emit result`, { otherSeconds: 600 }, false],
  ["an idle watcher", "tail -f /dev/null >/tmp/a.output & emit result", { serverSeconds: 600 }, false],
  ["a server that is working", `${BUSY_SERVER} >/tmp/a.output & emit result`, {}, true],
  ["a command that has not been idle for long", "sleep 3 >/tmp/a.output & emit result", { otherSeconds: 600 }, true],
  ["a program that has gone back to work", "sleep 3 >/tmp/a.output & emit result; emit assistant", {}, true],
  [
    "a program that is about to report a finished command",
    `${SERVER} >/tmp/a.output & server=$!; sleep 4 >/tmp/b.output & emit result; wait $!; sleep 1; kill $server`,
    { serverSeconds: 3, otherSeconds: 600 },
    true,
  ],
  ["a program that only quotes the event", `sleep 3 >/tmp/a.output & echo '{"said":{"type":"result"}}'`, {}, true],
  ["a child that is not a background command", "sleep 3 & emit result", {}, true],
])("the wait for %s", async ([, script, seconds, isAwaited]) => {
  const launcher = await openSandbox(await resolveSandbox(SETTINGS, () => {}), () => {});
  const sandbox = await launcher.start({ program: null });
  const argv = ["bash", "-c", `${EMIT}; ${script}; wait; echo finished`];
  const { code, stdout } = await sandbox.exec({
    argv,
    background: { ...background, ...seconds },
    outputBytes: 100,
    seconds: 60,
  });
  await sandbox.close();
  await launcher.close();
  expect([code, stdout.toString().includes("finished")]).toEqual([0, isAwaited]);
});
