// The entry point of the browser worker that checks a pack. scripts/bundles/checker.mjs bundles it with the code of
// `verify` and `report`, and replaces Node's modules with those in node/.
import "./without-eval.ts";
import { checkPack } from "../../check-pack.ts";
import { unpackResource } from "../source.ts";
import type { CheckerMessage, CheckerRequest } from "./messages.ts";
import { mount } from "./node/fs.ts";

const send = (message: CheckerMessage): void => postMessage(message);

addEventListener("message", async ({ data: { file, history, embedded } }: MessageEvent<CheckerRequest>) => {
  mount(file);
  const load = (key: string): Promise<unknown> => unpackResource(key, embedded.get(key)).catch(() => undefined);
  send({ check: await checkPack(file.name, { history, load }, (progress) => send({ progress })) });
});
