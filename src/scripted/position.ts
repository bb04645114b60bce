// A request does not show which conversation it belongs to, so PInspect tells its own scripted server in a header.
import type { HeaderMap } from "../wire/types.ts";
import type { Scene } from "./script.ts";

const HEADER = "x-scripted-position";

export function withPosition<Request extends { headers: HeaderMap }>(
  request: Request,
  { turn, conversation }: { turn: number; conversation: number },
): Request {
  return { ...request, headers: { ...request.headers, [HEADER]: `${turn} ${conversation}` } };
}

export function readPosition(headers: HeaderMap): Pick<Scene, "runTurn" | "conversation"> {
  const [runTurn = null, conversation = null] = headers[HEADER]?.split(" ").map(Number) ?? [];
  return { runTurn, conversation };
}
