// Where the tests and measurements find a browser, and how they start it.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
  (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)),
);

/** Undefined if there is none. */
export const CHROMIUM = process.env.PINSPECT_CHROMIUM ?? onPath.find((path) => existsSync(path));

/** These keep the browser from making requests of its own. */
export const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-first-run",
];
