// A sandbox's name server. It gives each allowed name a loopback address that stands in for it.
import { isLocalHost } from "../../referee/addresses.ts";
import { STAND_IN_PREFIX } from "../guest/protocol.ts";
import { type Query, readQuery, TYPE_A, writeReply } from "./dns.ts";

const STAND_INS = 65_000;
const OWN_NAMES = ["localhost.localdomain", "ip6-localhost", "ip6-loopback"];

export interface ResolverHooks {
  /** Called once for each lookup, however many queries it takes. Says whether the name may be reached. */
  decide(name: string, processes: string[]): Promise<boolean>;
  /** Called before a client is given a stand-in address. */
  expectConnection(name: string, address: string): Promise<void>;
}

/** The lookups of one name by one program. */
interface Lookups {
  /** For each type of record, how many queries asked for it. */
  asked: Map<number, number>;
  latest: { number: number; isAllowed: Promise<boolean> } | null;
}

export class Resolver {
  readonly #hooks: ResolverHooks;
  readonly #lookups = new Map<string, Lookups>();
  readonly #unanswered = new Map<string, Promise<string | null>>();
  readonly #addresses = new Map<string, string>();
  readonly #names = new Map<string, string>();

  constructor(hooks: ResolverHooks) {
    this.#hooks = hooks;
  }

  /** Returns the name that an address stands in for. */
  nameOf(address: string): string | undefined {
    return this.#names.get(address);
  }

  /** Returns the reply to a packet, or null if the packet is not a query. */
  async answer(packet: Buffer, processes: string[]): Promise<Buffer | null> {
    const query = readQuery(packet);
    if (query === null) return null;
    // A client sends a query again if its answer is slow.
    const key = `${query.id} ${query.type} ${query.name}`;
    const address = this.#unanswered.get(key) ?? this.#resolve(query, processes);
    this.#unanswered.set(key, address);
    return writeReply(query, await address.finally(() => this.#unanswered.delete(key)));
  }

  async #resolve(query: Query, processes: string[]): Promise<string | null> {
    const { name, type } = query;
    if (isLocalHost(name) || OWN_NAMES.includes(name)) return "127.0.0.1";
    // Servers and tools ask for the name of an address without being told to, and that reaches no host.
    if (/^$|(^|\.)(in-addr|ip6)\.arpa$/.test(name) || !(await this.#isAllowed(query, processes))) return null;
    const address = this.#addresses.get(name) ?? this.#newStandIn(name);
    if (address !== null && type === TYPE_A) await this.#hooks.expectConnection(name, address);
    return address;
  }

  /** One lookup asks for several types of record, such as A and AAAA. Only asking for a type again starts another. */
  #isAllowed({ name, type }: Query, processes: string[]): Promise<boolean> {
    const key = JSON.stringify([name, processes]);
    const lookups: Lookups = this.#lookups.get(key) ?? { asked: new Map(), latest: null };
    this.#lookups.set(key, lookups);
    const number = (lookups.asked.get(type) ?? 0) + 1;
    lookups.asked.set(type, number);
    if (lookups.latest === null || number > lookups.latest.number) {
      lookups.latest = { number, isAllowed: this.#hooks.decide(name, processes) };
    }
    return lookups.latest.isAllowed;
  }

  #newStandIn(name: string): string | null {
    const index = this.#names.size + 1;
    if (index > STAND_INS) return null;
    const address = `${STAND_IN_PREFIX}.${index >> 8}.${index & 255}`;
    this.#addresses.set(name, address);
    this.#names.set(address, name);
    return address;
  }
}
