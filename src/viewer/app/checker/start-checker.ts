// Runs the check of one pack in a worker, so that the page stays responsive.
import { messageOf } from "../../../base/errors.ts";
import type { PackCheck } from "../../check-pack.ts";
import { listEmbeddedResources, unpack } from "../source.ts";
import type { CheckerMessage, CheckerRequest } from "./messages.ts";

declare const trustedTypes:
  | { createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string } }
  | undefined;

/** This is many times the limit that `verify` gives a pattern. */
const SEARCH_LIMIT_MS = 10_000;
const STUCK_SEARCH =
  'A check in this record has a pattern that takes too long, and a browser cannot interrupt it. Use "pinspect verify".';

/** Returns the address of the worker's script. The page's policy allows this to be called only once. */
export async function loadCheckerScript(): Promise<string> {
  const code = await unpack(document.getElementById("checker")?.textContent ?? "").blob();
  const url = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
  if (typeof trustedTypes === "undefined") return url;
  return trustedTypes.createPolicy("pack-checker", { createScriptURL: () => url }).createScriptURL(url);
}

/** Never rejects. Aborting `signal` stops the worker. */
export async function runChecker(
  script: Promise<string>,
  file: File,
  onProgress: (sentence: string) => void,
  signal: AbortSignal,
): Promise<PackCheck> {
  let worker: Worker | undefined;
  let watchdog: ReturnType<typeof setTimeout> | undefined;
  const stop = (): void => {
    worker?.terminate();
    clearTimeout(watchdog);
  };
  signal.addEventListener("abort", stop);
  try {
    const url = await script;
    signal.throwIfAborted();
    const history = JSON.parse(document.getElementById("history")?.textContent ?? "null");
    return await new Promise<PackCheck>((resolve, reject) => {
      worker = new Worker(url);
      worker.onerror = ({ message }) => reject(new Error(message ?? "the browser did not start the checker"));
      worker.onmessage = ({ data }: MessageEvent<CheckerMessage>) => {
        clearTimeout(watchdog);
        if ("check" in data) resolve(data.check);
        else if ("progress" in data) onProgress(data.progress);
        else if (data.isSearching) {
          watchdog = setTimeout(() => resolve({ relation: "unchecked", reason: STUCK_SEARCH }), SEARCH_LIMIT_MS);
        }
      };
      worker.postMessage({ file, history, embedded: listEmbeddedResources() } satisfies CheckerRequest);
    });
  } catch (error) {
    return { relation: "unchecked", reason: `The check failed: ${messageOf(error)}` };
  } finally {
    stop();
  }
}
