// What a model server's error means, whichever vendor wrote it.
import { excerpt } from "../base/text.ts";
import { countOf, fieldsOf, isBlank, sortedJson, textOf, tryJson } from "./json.ts";
import type { Fault } from "./types.ts";
import { waitIn } from "./wait.ts";

const BALANCE =
  /insufficient[_ ](quota|credits|balance|funds)|credit balance|billing_(error|hard_limit|not_active)|credits are depleted|specified (\w+ )?api usage limits/;
const KEY = /authentication_error|permission_error|invalid_api_key|api_key_invalid|api key (not valid|expired)/;
const MODEL =
  /model_not_found|not_found_error|(unknown|invalid|no such) model|not a valid model|model\b.{0,100}(not found|does not exist)/;
const CONTEXT =
  /context_length_exceeded|exceed_context_size|request_too_large|(prompt|input) (is )?too long|maximum (context|prompt|model) length|exceeds? .{0,40}context (window|size|length|limit)|context (size|length|window) (has been |was )?exceeded|input token count.{0,40}exceeds/;
const RATE = /rate_limit|resource_exhausted|too_many_requests/;
const REQUEST = /invalid_request|invalid_argument/;
/** `billing_policy` and `moderation` alone are request fields, which an ordinary complaint may name. */
const POLICY =
  /content_filter|invalid_prompt|\w(?<!billing)_policy|usage polic|content filtering|moderation_blocked|flagged/;

/** As Groq, Ollama and llama.cpp say that they could not parse what the model wrote. */
const MALFORMED_CALL = /tool_use_failed|output_parse_failed|error parsing tool call|failed to parse input at pos/;
const BLOCKED =
  /cyber_policy|workspace_policy_violation|organization_(on_hold|restricted)|account_deactivated|access_terminated|consumer_suspended|cmek_key_|unsupported_country|region_not_supported|user location is not supported|(account|organization|workspace|project|team)\b[^.]{0,40} (is|was|has been) (currently |temporarily )?(on hold|disabled|suspended|deactivated|blocked|banned|restricted)/;
const SPENDING_CAP =
  /spend(ing)?[_ ](limit|cap)|usage[_ ]limits?[_ ](reached|exceeded)|reached [^.]{0,30}usage limit|monthly [^.]{0,30}(limit|cap|quota|threshold|budget)|per[- _]?month|key limit exceeded|budget[_ ](has been )?exceeded/;
const DAILY_CAP = /per[- _]day|daily [^.]{0,30}(limit|cap|quota)/;
/** In seconds. A limit that lasts longer is a cap, which no run can wait out. */
const LONGEST_WAIT = 3600;

type Kind = Fault["kind"] | "refusal";

export interface Failure {
  fault: Fault;
  /** The vendor's filter turned the content down. */
  refusal: boolean;
}

/** `status` is 200 for an error inside a reply that names no status of its own. */
function kindOf(status: number, words: string): Kind {
  if (status === 402 || BALANCE.test(words)) return "balance";
  // Groq answers 413 to a request that is too large for the account's tokens per minute.
  if (status === 429 || (status === 413 && RATE.test(words))) return "rate";
  if (status === 413 || CONTEXT.test(words)) return "context";
  if (status >= 500 || status === 408 || status === 409) return "server";
  if (words.includes("model_not_found")) return "model";
  // OpenRouter answers 403 to a text that its moderation flags, which says nothing about the key.
  if (POLICY.test(words)) return "refusal";
  if (status === 401 || status === 403 || KEY.test(words)) return "key";
  if (status === 404 || MODEL.test(words)) return "model";
  if (RATE.test(words)) return "rate";
  return status >= 300 || REQUEST.test(words) ? "request" : "server";
}

/** Tells a malformed call and a blocked account from the faults that `kindOf` takes them for. */
function refined(kind: Kind, words: string, wait: number | null): Kind {
  if (MALFORMED_CALL.test(words)) return "call";
  if (kind === "balance" || kind === "context") return kind;
  // A limit of a minute may come with advice on monthly ones.
  const passes = kind === "rate" && /per[- _]?(min|sec)/.test(words);
  if (BLOCKED.test(words) || (SPENDING_CAP.test(words) && !passes)) return "account";
  if (kind !== "rate" && kind !== "key") return kind;
  const [, limit, requested] = /limit:? (\d+), requested:? (\d+)/.exec(words) ?? [];
  // Google names a wait of seconds for a daily quota too. Others' daily limits roll, and their wait is true.
  const daily = words.includes("perday") || (wait === null && DAILY_CAP.test(words));
  return daily || Number(requested) > Number(limit) || (wait ?? 0) > LONGEST_WAIT ? "account" : kind;
}

/** OpenRouter's own message says only that a host failed. What that host said is in `metadata.raw`. */
function causeIn(error: unknown): string {
  const { raw, provider_name: host } = fieldsOf(fieldsOf(error).metadata);
  if (isBlank(raw) || raw === "") return "";
  const said = errorOf(typeof raw === "string" ? (tryJson(raw) ?? raw) : raw);
  const message = textOf(fieldsOf(said).message) || textOf(said) || sortedJson(said);
  return textOf(host) ? `${host}: ${message}` : message;
}

function errorOf(body: unknown): unknown {
  const outer = Array.isArray(body) ? body[0] : body;
  return fieldsOf(outer).error ?? outer;
}

/** `body` is the parsed error body or event, or its text if it is not JSON. */
export function failureOf(status: number, body: unknown): Failure {
  const error = errorOf(body);
  const whole = typeof error === "string" ? error : sortedJson(error);
  const words = whole.slice(0, 4000).toLowerCase();
  const { code, message } = fieldsOf(error);
  const effective = status < 300 && countOf(code) >= 400 && countOf(code) < 600 ? countOf(code) : status;
  const wait = waitIn(words);
  const kind = refined(kindOf(effective, words), words, wait);
  const cause = causeIn(error);
  const said = (textOf(message) || whole) + (cause && ` (${cause})`);
  const fault: Fault = {
    kind: kind === "refusal" ? "request" : kind,
    message: excerpt(said, 1000) || `HTTP status ${status}`,
  };
  if (wait !== null && (kind === "rate" || kind === "server")) fault.retryAfter = wait;
  return { fault, refusal: kind === "refusal" };
}
