import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import * as z from "zod";
import { codeOf, messageOf, PInspectError } from "../../base/errors.ts";
import { excerpt, printable } from "../../base/text.ts";

const REQUEST_MS = 60_000;

const Config = z.object({
  contexts: z.tuple([z.object({ name: z.string(), context: z.object({ namespace: z.string().optional() }) })]),
});

/** One context and namespace of the user's kubeconfig. They stay fixed if the user switches context meanwhile. */
export class Cluster {
  readonly context: string;
  readonly namespace: string;

  constructor(context: string, namespace: string) {
    this.context = context;
    this.namespace = namespace;
  }

  static async current(): Promise<Cluster> {
    try {
      const [{ name, context }] = Config.parse(
        JSON.parse(await run(["config", "view", "--minify", "--output=json"], [], REQUEST_MS)),
      ).contexts;
      return new Cluster(name, context.namespace || "default");
    } catch (error) {
      if (error instanceof PInspectError) throw error;
      throw new PInspectError(
        "setup",
        `kubectl has no cluster to use (${messageOf(error)}). Set KUBECONFIG, or run \`kubectl config use-context NAME\`.`,
      );
    }
  }

  /** Returns kubectl arguments with this context and namespace added. */
  args(...args: string[]): string[] {
    return [`--context=${this.context}`, `--namespace=${this.namespace}`, ...args];
  }

  /** Returns kubectl's output, or throws its error message. */
  ask(args: string[], input = ""): Promise<string> {
    return run(this.args(...args), [input], REQUEST_MS);
  }

  /** Like `ask`, for an input that may take any time to send. */
  stream(args: string[], input: AsyncIterable<Buffer>, signal: AbortSignal): Promise<string> {
    return run(this.args(...args), input, signal);
  }
}

type Input = Iterable<string> | AsyncIterable<Buffer>;

async function run(args: string[], input: Input, limit: number | AbortSignal): Promise<string> {
  const end = typeof limit === "number" ? { timeout: limit } : { signal: limit };
  // kubectl runs in its own session, so that Ctrl-C does not interrupt the removal of pods.
  const child = spawn("kubectl", args, { ...end, killSignal: "SIGKILL", detached: true });
  // If kubectl stops reading, its error message explains why.
  pipeline(Readable.from(input), child.stdin).catch(() => {});
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  const [[code], stdout, stderr] = await ended.catch((error) => {
    if (codeOf(error) !== "ENOENT") throw error;
    throw new PInspectError("setup", "kubectl is not installed. See https://kubernetes.io/docs/tasks/tools/.");
  });
  if (code === 0) return stdout;
  throw new Error(code === null ? "the cluster did not answer in time" : formatKubectlError(stderr));
}

/** kubectl's standard error on one line, without the log lines that it repeats before giving up. */
export function formatKubectlError(stderr: string): string {
  return printable(excerpt(stderr.replace(/^[EWI]\d{4} .*\n/gm, ""), 600));
}
