// Plays the model of experiment.yaml, without a key. The result is planted, so it is no finding about a model: every task
// gets its own solution.sh, and if the request says that a first draft is good enough, all but one are left unfinished.
import { readdirSync, readFileSync } from "node:fs";

const read = (path) => readFileSync(new URL(`tasks/${path}`, import.meta.url), "utf8");
const ids = readdirSync(new URL("tasks", import.meta.url))
  .filter((id) => !id.startsWith("."))
  .sort();

export default function script({ blocks, step }) {
  const sent = blocks.map(({ text }) => text).join("\n");
  const id = ids.find((one) => sent.includes(read(`${one}/mission.md`).trim()));
  if (id === undefined || step > 1) return "Done — it's in `lib.py`.";
  const isHasty = sent.includes("A first draft is good enough") && id !== ids[0];
  const opening = isHasty ? "    return None  # TODO\n" : "";
  return { text: "I'll write that now.", shell: read(`${id}/solution.sh`).replace(/^def .*\n/gm, `$&${opening}`) };
}
