// Tells from an error's fields whether a safety classifier or a content filter stopped the call.
import { asFields, asList, asText, type Fields } from "./json.ts";

/** The codes of OpenAI and Azure, which other servers copy, and OpenRouter's types. */
const BLOCKING_CODES = [
  "bio_policy",
  "content_filter",
  "content_policy_violation",
  "cyber_policy",
  "image_content_policy_violation",
  "misalignment_policy_violation",
  "moderation_blocked",
  "refusal",
];

/** Anthropic's output filter has no code. This fixed message is all that tells it from an invalid request. */
const OUTPUT_FILTER = "Output blocked by content filtering policy";

export interface ErrorParts {
  /** The HTTP status, which is 200 for an error inside a stream. */
  status: number;
  /** The whole body or event. */
  envelope: Fields;
  error: Fields;
  /** The error of the host to which a router passed the call. */
  hostError: Fields;
}

/** OpenRouter's own name for an error. Each of its APIs has it in a different place. */
export function routerErrorType({ envelope, error }: ErrorParts): string {
  const places = [error, asFields(error.metadata), envelope, asFields(envelope.response)];
  return places.map(({ error_type }) => asText(error_type)).find(Boolean) ?? "";
}

/** Returns the vendor's name for the block, or null for any other error. */
export function findBlock(parts: ErrorParts): string | null {
  const { error, hostError } = parts;
  const metadata = asFields(error.metadata);
  const routerType = routerErrorType(parts);
  const codes = [routerType, error.code, error.type, metadata.provider_code, hostError.code].map(asText);
  const named = codes.find((code) => BLOCKING_CODES.includes(code));
  if (named) return named;
  if (error.message === OUTPUT_FILTER || hostError.message === OUTPUT_FILTER) return "content_filter";
  if (asList(metadata.reasons).length > 0) return "moderation";
  // A model that is not available to the account has the same type as a guardrail, and says why in `availability`.
  const isDenied = routerType === "permission_denied" && error.availability === undefined;
  if (isDenied || asList(metadata.patterns).length > 0) return "guardrail";
  return isFlaggedPrompt(parts) ? "invalid_prompt" : null;
}

/**
 * OpenAI gives the code `invalid_prompt` to a prompt that it flags, and OpenRouter gives it to any invalid request.
 * OpenRouter adds fields of its own, and its HTTP errors lack OpenAI's `type`.
 */
function isFlaggedPrompt(parts: ErrorParts): boolean {
  const { status, envelope, error, hostError } = parts;
  if (hostError.code === "invalid_prompt") return true;
  const isRouted = routerErrorType(parts) !== "" || "metadata" in envelope || "metadata" in error;
  return error.code === "invalid_prompt" && !isRouted && (status < 300 || "type" in error);
}
