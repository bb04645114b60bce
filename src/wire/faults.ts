// Classifies the errors of model servers, for all vendors.
import { excerpt } from "../base/text.ts";
import { getOwn } from "../base/values.ts";
import { type ErrorParts, findBlock, routerErrorType } from "./blocking.ts";
import { asCount, asFields, asText, isBlank, sortedJson, tryJson } from "./json.ts";
import type { Fault } from "./types.ts";
import { parseRetryDelay } from "./wait.ts";

const BALANCE =
  /insufficient[_ ](quota|credits|balance|funds)|credit balance|billing_(error|hard_limit|not_active)|credits are depleted|specified (\w+ )?api usage limits/;
const KEY =
  /authentication_error|permission_error|invalid_api_key|api_key_invalid|api key (not valid|expired)|anthropic-workspace-id/;
const MODEL =
  /model_not_found|not_found_error|(unknown|invalid|no such) model|not a valid model|model\b.{0,100}(not found|does not exist)/;
const CONTEXT =
  /context_length_exceeded|exceed_context_size|request_too_large|(prompt|input) (is )?too long|maximum (context|prompt|model) length|exceeds? .{0,40}context (window|size|length|limit)|context (size|length|window) (has been |was )?exceeded|input token count.{0,40}exceeds/;
const RATE = /rate_limit|resource_exhausted|too_many_requests/;
const REQUEST = /invalid_request|invalid_argument/;

/** The errors with which Groq, Ollama and llama.cpp report that they could not parse the model's output. */
const MALFORMED_CALL = /tool_use_failed|output_parse_failed|error parsing tool call|failed to parse input at pos/;
const BLOCKED =
  /workspace_policy_violation|organization_(on_hold|restricted)|account_deactivated|access_terminated|consumer_suspended|cmek_key_|unsupported_country|region_not_supported|user location is not supported|(account|organization|workspace|project|team)\b[^.]{0,40} (is|was|has been) (currently |temporarily )?(on hold|disabled|suspended|deactivated|blocked|banned|restricted)/;
const SPENDING_CAP =
  /spend(ing)?[_ ](limit|cap)|usage[_ ]limits?[_ ](reached|exceeded)|reached [^.]{0,30}usage limit|monthly [^.]{0,30}(limit|cap|quota|threshold|budget)|per[- _]?month|key limit exceeded|budget[_ ](has been )?exceeded/;
const DAILY_CAP = /per[- _]day|daily [^.]{0,30}(limit|cap|quota)/;
/** A rate limit that lasts longer than this is treated as a cap on the account, because no run can wait for it. */
const MAX_WAIT_SECONDS = 3600;

/** The status of each of OpenRouter's error types that its Responses API reports as a mere `server_error`. */
const ROUTER_STATUSES: Readonly<Record<string, number>> = {
  invalid_request: 400,
  invalid_prompt: 400,
  authentication: 401,
  payment_required: 402,
  permission_denied: 403,
  not_found: 404,
  payload_too_large: 413,
  unprocessable: 422,
};

type Kind = Fault["kind"];

export interface Failure {
  fault: Fault;
  /** The vendor's name for the classifier or filter that stopped the call, if one did. */
  blocked: string | null;
}

/** `status` is 200 for an error inside a reply that has no status code of its own. */
function classifyError(status: number, errorText: string): Kind {
  if (status === 402 || BALANCE.test(errorText)) return "balance";
  // Groq answers 413 to a request that is too large for the account's tokens per minute.
  if (status === 429 || (status === 413 && RATE.test(errorText))) return "rate";
  if (status === 413 || CONTEXT.test(errorText)) return "context";
  if (status >= 500 || status === 408 || status === 409) return "server";
  if (errorText.includes("model_not_found")) return "model";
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

/** OpenRouter's own message says only that a host failed. The host's error is in `metadata.raw`. */
function findHostError(error: unknown): unknown {
  const { raw } = asFields(asFields(error).metadata);
  if (isBlank(raw) || raw === "") return undefined;
  return unwrapError(typeof raw === "string" ? (tryJson(raw) ?? raw) : raw);
}

function describeError(error: unknown, hostError: unknown): string {
  const messageIn = (one: unknown): string => asText(asFields(one).message) || asText(one) || sortedJson(one);
  const own = error === "" ? "" : messageIn(error);
  if (hostError === undefined) return own;
  const host = asText(asFields(asFields(error).metadata).provider_name);
  return `${own} (${host && `${host}: `}${messageIn(hostError)})`;
}

function unwrapError(body: unknown): unknown {
  const outer = Array.isArray(body) ? body[0] : body;
  return asFields(outer).error ?? outer;
}

/** An error inside a reply with status 200 may say which status it stands for. */
function effectiveStatus(parts: ErrorParts): number {
  const code = asCount(parts.error.code);
  if (parts.status >= 300) return parts.status;
  return code >= 400 && code < 600 ? code : (getOwn(ROUTER_STATUSES, routerErrorType(parts)) ?? parts.status);
}

function findKind(parts: ErrorParts, errorText: string, wait: number | null): Kind {
  // OpenRouter limits what a small balance may have in flight. The limit passes as the other calls end.
  if (asFields(parts.error.metadata).limit_source === "openrouter_in_flight_budget") return "rate";
  if (routerErrorType(parts) === "context_length_exceeded") return "context";
  return refineKind(classifyError(effectiveStatus(parts), errorText), errorText, wait);
}

/** `body` is the parsed error, or its text if it is not JSON. `envelope` is the event or body in which it was found. */
export function readFailure(status: number, body: unknown, envelope: unknown = body): Failure {
  const error = unwrapError(body);
  const hostError = findHostError(error);
  const parts = { status, envelope: asFields(envelope), error: asFields(error), hostError: asFields(hostError) };
  const errorText = (typeof error === "string" ? error : sortedJson(error)).slice(0, 4000).toLowerCase();
  const wait = parseRetryDelay(errorText);
  const kind = findKind(parts, errorText, wait);
  const message = excerpt(describeError(error, hostError), 1000) || `HTTP status ${status}`;
  const block = findBlock(parts);
  // A guardrail may also cap what a key can spend, and then it stops every call.
  const isCap = block === "guardrail" && (kind === "account" || kind === "balance");
  if (block !== null && !isCap) return { fault: { kind: "request", message }, blocked: block };
  const canWait = wait !== null && (kind === "rate" || kind === "server");
  const fromHost = kind === "request" && hostError !== undefined;
  return {
    fault: { kind, message, ...(canWait && { retryAfter: wait }), ...(fromHost && { fromHost }) },
    blocked: null,
  };
}
