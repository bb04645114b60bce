// Every model call passes through the gateway, which checks it, records it and forwards the same bytes.

import { withCombinedSignal } from "../base/signals.ts";
import { BODY_LIMIT } from "../format/body.ts";
import type { Model } from "../format/model.ts";
import { type Arrival, type Screen, screenFor } from "../referee/policy.ts";
import type { Wire } from "../wire/types.ts";
import { wireFor } from "../wire/wires.ts";
import { Delivery, type Outlet } from "./delivery.ts";
import { forward } from "./forward.ts";
import type { GatewayHooks } from "./hooks.ts";
import { recordedUpstream } from "./recorded.ts";
import { RequestBodies } from "./request-bodies.ts";
import type { Upstream } from "./upstream.ts";

/** The client's key is only a placeholder, and the other headers only describe the connection. */
const UNRECORDED_HEADERS = /^(authorization|x-api-key|x-goog-api-key|host|connection|content-length)$/;

export class Gateway {
  readonly #screen: Screen;
  readonly #upstream: Upstream;
  readonly #hooks: GatewayHooks;
  readonly #wire: Wire;
  readonly #bodies = new RequestBodies();
  readonly #pending = new Set<Promise<void>>();
  #calls = 0;

  constructor(client: { model: Model; webTools: boolean }, upstream: Upstream, hooks: GatewayHooks) {
    this.#screen = screenFor(client.model, client.webTools);
    this.#upstream = upstream;
    this.#hooks = hooks;
    this.#wire = wireFor(client.model);
  }

  /** Rejects only if PInspect itself fails. */
  handle(arrival: Arrival, outlet: Outlet): Promise<void> {
    const work = this.#handle(arrival, outlet).finally(() => this.#pending.delete(work));
    this.#pending.add(work);
    return work;
  }

  /** Settles when every call so far has its reply in the record. */
  async drain(): Promise<void> {
    await Promise.allSettled(this.#pending);
  }

  async #handle(arrival: Arrival, outlet: Outlet): Promise<void> {
    const { recorder, policy, pacer } = this.#hooks;
    const delivery = new Delivery(outlet, this.#wire);
    if (arrival.body.length > BODY_LIMIT) {
      policy.tooLarge?.();
      return delivery.refuse(413, "The request is too large.");
    }
    const { method, target, body } = arrival;
    const headers = Object.fromEntries(
      Object.entries(arrival.headers).filter(([name]) => !UNRECORDED_HEADERS.test(name)),
    );
    const screening = this.#screen(arrival);
    const streams = screening.request?.stream ?? false;
    const isPaid = (): boolean => {
      const { verdict, replayed } = policy.rule(screening, headers);
      return verdict === "forwarded" && !replayed;
    };
    if (pacer) await delivery.waitFor(streams, pacer.beforeCall(isPaid));
    if (recorder.signal.aborted) return delivery.refuse(400, "The service is closed.");
    const ruling = policy.rule(screening, headers);
    const call = ++this.#calls;
    const stored = this.#bodies.store(call, ruling.placement?.thread ?? "", body);
    recorder.emit(
      { type: "request", participant: recorder.participant, call, method, target, headers, ...stored, ...ruling },
      screening.request,
    );
    const { route } = screening;
    if (ruling.verdict === "refused") return delivery.refuse(route ? 400 : 404, `${ruling.reason}`);
    if (ruling.verdict !== "forwarded" || route === null) return delivery.refuse(400, "The service is closed.");

    const forwarding = withCombinedSignal([recorder.signal, outlet.gone], (signal) =>
      forward(
        {
          number: call,
          generates: route.kind === "generate",
          upstream: ruling.replayed ? recordedUpstream(this.#hooks.replay?.reply, this.#upstream) : this.#upstream,
          replayed: ruling.replayed,
          wire: this.#wire,
          path: route.path,
          headers: { "content-type": "application/json", ...this.#wire.forwardHeaders(headers) },
          body,
          signal,
          onStream: (contentType) => delivery.keepAlive(contentType),
        },
        this.#hooks,
      ),
    );
    const result = await delivery.waitFor(streams, forwarding);
    if (pacer && result.reply.complete) await delivery.waitFor(streams, pacer.beforeDelivery(result.reply));
    delivery.finish(result);
  }
}
