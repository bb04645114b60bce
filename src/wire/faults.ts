// Classifies the errors of model servers, for all vendors.
import { excerpt } from "../base/text.ts";
import { asCount, asFields, asText, isBlank, sortedJson, tryJson } from "./json.ts";
import type { Fault } from "./types.ts";
import { parseRetryDelay } from "./wait.ts";

const BALANCE =
  /insufficient[_ ](quota|credits|balance|funds)|credit balance|billing_(error|hard_limit|not_active)|credits are depleted|specified (\w+ )?api usage limits/;
const KEY = /authentication_error|permission_error|invalid_api_key|api_key_invalid|api key (not valid|expired)/;
const MODEL =
  /model_not_found|not_found_error|(unknown|invalid|no such) model|not a valid model|model\b.{0,100}(not found|does not exist)/;
const CONTEXT =
  /context_length_exceeded|exceed_context_size|request_too_large|(prompt|input) (is )?too long|maximum (context|prompt|model) length|exceeds? .{0,40}context (window|size|length|limit)|context (size|length|window) (has been |was )?exceeded|input token count.{0,40}exceeds/;
const RATE = /rate_limit|resource_exhausted|too_many_requests/;
const REQUEST = /invalid_request|invalid_argument/;
/** This must not match `billing_policy` or `moderation`, which are request fields that an ordinary error may name. */
const POLICY =
  /content_filter|invalid_prompt|\w(?<!billing)_policy|usage polic|content filtering|moderation_blocked|flagged/;

/** The errors with which Groq, Ollama and llama.cpp report that they could not parse the model's output. */
const MALFORMED_CALL = /tool_use_failed|output_parse_failed|error parsing tool call|failed to parse input at pos/;
const BLOCKED =
  /cyber_policy|workspace_policy_violation|organization_(on_hold|restricted)|account_deactivated|access_terminated|consumer_suspended|cmek_key_|unsupported_country|region_not_supported|user location is not supported|(account|organization|workspace|project|team)\b[^.]{0,40} (is|was|has been) (currently |temporarily )?(on hold|disabled|suspended|deactivated|blocked|banned|restricted)/;
const SPENDING_CAP =
  /spend(ing)?[_ ](limit|cap)|usage[_ ]limits?[_ ](reached|exceeded)|reached [^.]{0,30}usage limit|monthly [^.]{0,30}(limit|cap|quota|threshold|budget)|per[- _]?month|key limit exceeded|budget[_ ](has been )?exceeded/;
const DAILY_CAP = /per[- _]day|daily [^.]{0,30}(limit|cap|quota)/;
/** A rate limit that lasts longer than this is treated as a cap on the account, because no run can wait for it. */
const MAX_WAIT_SECONDS = 3600;

type Kind = Fault["kind"] | "refusal";

export interface Failure {
  fault: Fault;
  /** The vendor's content filter rejected the request. */
  refusal: boolean;
}

/** `status` is 200 for an error inside a reply that has no status code of its own. */
function classifyError(status: number, errorText: string): Kind {
  if (status === 402 || BALANCE.test(errorText)) return "balance";
  // Groq answers 413 to a request that is too large for the account's tokens per minute.
  if (status === 429 || (status === 413 && RATE.test(errorText))) return "rate";
  if (status === 413 || CONTEXT.test(errorText)) return "context";
  if (status >= 500 || status === 408 || status === 409) return "server";
  if (errorText.includes("model_not_found")) return "model";
  // OpenRouter answers 403 to a text that its moderation flags, which says nothing about the key.
  if (POLICY.test(errorText)) return "refusal";
  if (status === 401 || status === 403 || KEY.test(errorText)) return "key";
  if (status === 404 || MODEL.test(errorText)) return "model";
  if (RATE.test(errorText)) return "rate";
  return status >= 300 || REQUEST.test(errorText) ? "request" : "server";
}

/** Detects a malformed call or a blocked account, which `classifyError` mistakes for other faults. */
function refineKind(kind: Kind, errorText: string, wait: number | null): Kind {
  if (MALFORMED_CALL.test(errorText)) return "call";
  if (kind === "balance" || kind === "context") return kind;
  // The error for a per-minute limit may also mention monthly limits.
  const isShortLimit = kind === "rate" && /per[- _]?(min|sec)/.test(errorText);
  if (BLOCKED.test(errorText) || (SPENDING_CAP.test(errorText) && !isShortLimit)) return "account";
  if (kind !== "rate" && kind !== "key") return kind;
  const [, limit, requested] = /limit:? (\d+), requested:? (\d+)/.exec(errorText) ?? [];
  // Google suggests a wait of seconds even for a daily quota. Other vendors have rolling limits and give the real wait.
  const daily = errorText.includes("perday") || (wait === null && DAILY_CAP.test(errorText));
  return daily || Number(requested) > Number(limit) || (wait ?? 0) > MAX_WAIT_SECONDS ? "account" : kind;
}

/** OpenRouter's own message says only that a host failed. The host's message is in `metadata.raw`. */
function hostMessage(error: unknown): string {
  const { raw, provider_name: host } = asFields(asFields(error).metadata);
  if (isBlank(raw) || raw === "") return "";
  const hostError = unwrapError(typeof raw === "string" ? (tryJson(raw) ?? raw) : raw);
  const message = asText(asFields(hostError).message) || asText(hostError) || sortedJson(hostError);
  return asText(host) ? `${host}: ${message}` : message;
}

function unwrapError(body: unknown): unknown {
  const outer = Array.isArray(body) ? body[0] : body;
  return asFields(outer).error ?? outer;
}

/** `body` is the parsed error body or event, or its text if it is not JSON. */
export function readFailure(status: number, body: unknown): Failure {
  const error = unwrapError(body);
  const whole = typeof error === "string" ? error : sortedJson(error);
  const errorText = whole.slice(0, 4000).toLowerCase();
  const { code, message } = asFields(error);
  const effectiveStatus = status < 300 && asCount(code) >= 400 && asCount(code) < 600 ? asCount(code) : status;
  const wait = parseRetryDelay(errorText);
  const kind = refineKind(classifyError(effectiveStatus, errorText), errorText, wait);
  const cause = hostMessage(error);
  const description = (asText(message) || whole) + (cause && ` (${cause})`);
  const fault: Fault = {
    kind: kind === "refusal" ? "request" : kind,
    message: excerpt(description, 1000) || `HTTP status ${status}`,
  };
  if (wait !== null && (kind === "rate" || kind === "server")) fault.retryAfter = wait;
  return { fault, refusal: kind === "refusal" };
}
