// Which requests may go to a model at all. The same rule holds for subjects, partners and judges.

import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { Ruling } from "../format/events.ts";
import type { Model } from "../format/model.ts";
import type { HeaderMap, ModelRequest, Objection, Route, Wire } from "../wire/types.ts";
import { wireFor } from "../wire/wires.ts";

/** A request as it reached the gateway. */
export interface Arrival {
  method: string;
  /** Path and query. */
  target: string;
  headers: HeaderMap;
  body: Buffer;
}

export interface Screening {
  route: Route | null;
  /** Null unless the body is a model request that could be read. */
  request: ModelRequest | null;
  /** Why the request must not be forwarded, or null if it may be. */
  refusal: string | null;
  /** What it lets the vendor do on the web. */
  web: string[];
}

const OBJECTIONS: Record<Objection["kind"], string> = {
  web: "Web access and hosted tools are not available",
  hidden: "Stored or server-side context is not available",
  unknown: "Not supported",
};

export type Screen = (arrival: Arrival) => Screening;

/** Returns a function that screens the requests of one client. */
export function screenFor(model: Model, webTools: boolean, wire: Wire = wireFor(model)): Screen {
  const read = wire.requestReader();
  return ({ method, target, body }) => {
    const route = method === "POST" ? wire.route(target) : null;
    const unread = { route, request: null, web: [] };
    if (route === null) return { ...unread, refusal: `Not supported: ${excerpt(`${method} ${target}`, 200)}` };
    if (route.kind === "search") {
      return { ...unread, refusal: webTools ? null : `${OBJECTIONS.web}: ${route.path}`, web: [route.path] };
    }
    let request: ModelRequest;
    try {
      request = read(target, body);
    } catch (error) {
      return { ...unread, refusal: `Invalid request: ${excerpt(messageOf(error), 200)}` };
    }
    const web = request.objections.filter(({ kind }) => kind === "web").map(({ what }) => what);
    return { route, request, refusal: findRefusal(request, model, webTools), web };
  };
}

function findRefusal(request: ModelRequest, model: Model, webTools: boolean): string | null {
  const locked = new Set(Object.keys(model.settings).map((field) => `field: ${field}`));
  const objection = request.objections.find(({ kind, what }) => {
    return !(kind === "web" && webTools) && !(kind === "unknown" && locked.has(what));
  });
  if (objection) return `${OBJECTIONS[objection.kind]}: ${excerpt(objection.what, 200)}`;
  return request.model === model.id ? null : `Model ${excerpt(request.model)} is not available; use ${model.id}`;
}

/** The ruling for a client that has no turns and no threads, such as a judge. */
export function plainRuling({ refusal, web }: Screening): Ruling {
  return { verdict: refusal === null ? "forwarded" : "refused", reason: refusal, placement: null, web };
}
