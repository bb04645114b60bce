// What a failed reply means for the work that asked for it.
import { excerpt } from "../base/text.ts";
import type { EventOf, Stop } from "../format/events.ts";
import type { Model } from "../format/model.ts";
import { WORKSPACE_HEADER, workspaceVariable } from "../models/keys.ts";

const LARGER_WINDOW_ADVICE =
  "Start its server with a larger window (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size; LM Studio: the context length), and run the same command again";

/** Returns the stop for a provider failure that outlasted the gateway's retries, or null for any other failure. */
export function stopForProviderFault(reply: EventOf<"reply">, model: Model): Stop | null {
  const { status, broken, cause, fault, outage } = reply;
  const said = fault ? `: ${excerpt(fault.message, 300)}` : "";
  const stop = (detail: string): Stop =>
    outage ? { end: "interrupted", cause: "outage", detail } : { end: "error", detail };
  if (broken === "abandoned") return null;
  if (broken === "unreachable")
    return stop(`the server of model ${model.name} at ${model.url} could not be reached (${cause})`);
  if (broken === "withheld") {
    const detail = `A reply of model ${model.name} held the key in ${model.keyEnv}, so it was neither recorded nor delivered. Replace the key, keep it out of all that the model is given, and run the same command again. If it is a placeholder, use a short one such as "none".`;
    return { end: "error", setup: true, detail };
  }
  if (broken !== null) return stop(`the reply of model ${model.name} was ${broken}${cause ? ` (${cause})` : ""}`);
  const isTransient = fault === null || fault.kind === "rate" || fault.kind === "server";
  return isTransient ? stop(`the server of model ${model.name} answered ${status}${said}`) : null;
}

/** The stop for a call that a safety classifier or a content filter ended. Asking again would be a way around it. */
export function blockedStop({ blocked, fault }: EventOf<"reply">, { name }: Model): Stop {
  const said = fault ? `: ${excerpt(fault.message, 300)}` : "";
  return { end: "blocked", detail: `the provider of model ${name} blocked a call (${blocked})${said}` };
}

/**
 * Returns the stop for a failure that will affect every call until the user fixes something. A rejected request counts
 * only if it is the `first` request, which contains only locked content. `relock` tells the user how to apply a change
 * to the model.
 */
export function setupFault(
  { status, fault }: EventOf<"reply">,
  model: Model,
  { first, relock = "lock again" }: { first: boolean; relock?: string },
): Stop | null {
  if (fault === null) return null;
  const said = `(${status}: ${excerpt(fault.message, 300)})`;
  const { name, id, url, keyEnv } = model;
  const stop = (detail: string): Stop => ({ end: "error", setup: true, detail });
  switch (fault.kind) {
    case "key":
      if (keyEnv !== null && fault.message.includes(WORKSPACE_HEADER)) {
        return stop(
          `The key in ${keyEnv} needs the id of a workspace ${said}. Set ${workspaceVariable(keyEnv)} where the key is set, and run the same command again.`,
        );
      }
      return keyEnv === null
        ? stop(
            `The server of model ${name} wants a key ${said}. Name its variable in models.${name}.key_env, and ${relock}.`,
          )
        : stop(
            `The key in ${keyEnv} was refused for model ${name} ${said}. Set a valid key, and run the same command again.`,
          );
    case "balance":
      return stop(
        `The account for model ${name} has no balance left ${said}. Top it up, and run the same command again.`,
      );
    case "account":
      return stop(
        `The account for model ${name} is blocked or has reached a cap ${said}. Have the provider lift it, wait until it ends, or set another account's key, and run the same command again.`,
      );
    case "context":
      return first
        ? stop(
            `The first request alone does not fit the context window of model ${name} ${said}. ${LARGER_WINDOW_ADVICE}; or shorten what the model is given, or choose another model, and ${relock}.`,
          )
        : null;
    case "model":
      return stop(
        `${url} does not know the model ${id} ${said}. Correct the id or url of models.${name}, and ${relock}.`,
      );
    case "request":
      return first ? stop(`${url} rejected the first request ${said}. Correct models.${name}, and ${relock}.`) : null;
    default:
      return null;
  }
}

/** Checks the first complete reply for server problems that would affect every run. */
export function unfitServer(
  { headers, usage }: EventOf<"reply">,
  { name, api }: Model,
  needs: { stream: boolean; metered: boolean },
): Stop | null {
  const stop = (fault: string): Stop => ({ end: "error", setup: true, detail: `The server of model ${name} ${fault}` });
  if (needs.stream && api !== "gemini" && !/event-stream/i.test(headers["content-type"] ?? "")) {
    return stop(
      "did not stream a reply that was asked for as a stream. Turn streaming on there, or use another server.",
    );
  }
  return needs.metered && usage === null
    ? stop(
        "reports no token counts, so limits on tokens and cost cannot be enforced. Remove those limits and any budget, and lock again.",
      )
    : null;
}

/** The server counted `counted` input tokens for a text that has at least `fewest`. */
export function droppedInput({ name }: Model, counted: number, fewest: number): Stop {
  const detail = `The server of model ${name} dropped part of what it was sent, without an error: it counted ${counted} input tokens for a text of at least ${fewest}. ${LARGER_WINDOW_ADVICE}; or use another server, and lock again.`;
  return { end: "error", setup: true, detail };
}

export function unreachable({ name, url }: Model, cause = "no answer"): string {
  return `Cannot reach the server of model ${name} at ${url} (${cause}). Start it or check the network, and run the same command again; if the address is wrong, correct it and lock again.`;
}
