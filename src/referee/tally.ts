// Counts what one participant did, from the events alone.

import type { FileEntry } from "../base/files.ts";
import { listFileChanges, madeFiles } from "../base/files.ts";
import { matchIgnorePatterns } from "../base/ignore-list.ts";
import { applyDelta, listMissingFiles, overlayListings } from "../base/listings.ts";
import { type Event, type EventOf, MAIN, type Placement, SCRIPTED_HEADER } from "../format/events.ts";
import type { Price } from "../format/model.ts";
import type { Participant } from "../format/participant.ts";
import { isGitInternal } from "../format/repository.ts";
import type { Scaffold } from "../format/scaffold.ts";
import type { Tally } from "../format/tally.ts";
import { END_TOOL } from "../format/tools.ts";
import { createNetworkUseTest, type IsNetworkUse } from "./connections.ts";
import { HiddenEndings } from "./hidden-endings.ts";
import { Meter } from "./meter.ts";
import { ReplyCounter } from "./reply-counts.ts";
import { type ReadSpeech, speechReader } from "./speech.ts";
import { ToolCalls, type ToolOf, toolFinder } from "./tool-calls.ts";
import { Uptake } from "./uptake.ts";

/** What a tally of a participant needs to know besides its events. A judge has none of this. */
export interface TallySetting {
  /** The workspace at the start. */
  given: FileEntry[];
  /** Whether a changed file is left out of `filesMade` and `idleTurns`. */
  isIgnored(path: string): boolean;
  isNetworkUse: IsNetworkUse;
  toolOf: ToolOf;
  /** Null if the log's format did not follow what was used. */
  scaffold: Scaffold | null;
  readSpeech: ReadSpeech;
}

export function tallySetting(participant: Participant, scaffold: Scaffold, ignore: string[]): TallySetting {
  return {
    given: participant.workspace,
    isIgnored: matchIgnorePatterns(ignore),
    isNetworkUse: createNetworkUseTest(participant, scaffold),
    toolOf: toolFinder(participant.tools, scaffold),
    scaffold,
    readSpeech: speechReader(participant, scaffold),
  };
}

export class Tallier {
  readonly #tally: Tally;
  readonly #replies = new ReplyCounter();
  readonly #meter: Meter;
  /** This one does not see the tries that were repeated. */
  readonly #workMeter: Meter;
  #hasRetries = false;
  readonly #isIgnored: TallySetting["isIgnored"];
  readonly #isNetworkUse: IsNetworkUse;
  readonly #toolCalls: ToolCalls;
  readonly #uptake: Uptake | null;
  readonly #hiddenEndings: HiddenEndings;
  /** The connections that are the participant's network use. */
  readonly #used = new Set<number>();
  readonly #refused = new Set<number>();
  /** The calls that only let the program finish its turn. Each is paid for, but is a step only if the model works on. */
  readonly #closing = new Set<number>();
  /** The requests since the latest step. */
  readonly #uncounted: Placement[] = [];
  readonly #toolOf: ToolOf;
  #given: FileEntry[];
  /** The files of the latest relay to the participant. */
  #relayed: FileEntry[] = [];
  /** What the workspace held as the current turn began, if the turn before was listed. */
  #before: FileEntry[];
  /** The latest listing, and the turn that it followed. */
  #files: FileEntry[];
  #listedTurn = 0;
  /** The current turn has so far done nothing. */
  #idle = false;
  /** A fork is still in its prefix. */
  #replaying = false;

  constructor(participant: string, price: Price | null, setting: Partial<TallySetting> = {}) {
    const { given = [], isIgnored = () => false, isNetworkUse = () => true, toolOf = () => undefined } = setting;
    this.#isNetworkUse = isNetworkUse;
    this.#isIgnored = isIgnored;
    this.#toolOf = toolOf;
    this.#toolCalls = new ToolCalls(toolOf);
    this.#uptake = setting.scaffold ? new Uptake(setting.scaffold) : null;
    this.#hiddenEndings = new HiddenEndings(setting.readSpeech ?? speechReader({ tools: [] }, undefined));
    this.#meter = new Meter(price);
    this.#workMeter = new Meter(price);
    this.#given = given;
    this.#files = given;
    this.#before = given;
    this.#tally = {
      participant,
      turns: 0,
      steps: 0,
      toolCalls: 0,
      called: [],
      invalidCalls: 0,
      idleTurns: 0,
      refusals: 0,
      forbidden: 0,
      unaccounted: 0,
      contextChanges: 0,
      filesMade: null,
      network: { attempts: 0, refused: 0, vendor: 0, sent: 0, received: 0 },
      ...this.#meter.reading,
      seconds: 0,
      waited: 0,
      scripted: false,
      hiddenEndings: 0,
      ...this.#replies.counts,
    };
  }

  get tally(): Tally {
    const { network, idleTurns } = this.#tally;
    const copies = { network: { ...network }, ...this.#meter.reading, ...this.#replies.counts, ...this.#uptake?.tally };
    const called = [...this.#toolCalls.called].filter((name) => name !== END_TOOL);
    const { invalidCalls } = this.#toolCalls;
    const hiddenEndings = this.#hiddenEndings.count;
    const { cost, knownCost } = this.#workMeter.reading;
    return {
      ...this.#tally,
      ...copies,
      ...(this.#hasRetries && { withoutRetries: { cost, knownCost } }),
      ...this.#workMeter.uncachedReading,
      called,
      invalidCalls,
      hiddenEndings,
      idleTurns: idleTurns + Number(this.#idle),
    };
  }

  /** Events of other participants are ignored. */
  see(event: Event): void {
    const tally = this.#tally;
    if (event.type === "relay" && event.to === tally.participant) this.#seeRelay(event);
    if (!("participant" in event) || event.participant !== tally.participant) return;
    if (event.type === "request" && event.placement?.thread === MAIN) this.#replaying = event.replayed === true;
    if (!("replayed" in event && event.replayed)) {
      this.#meter.see(event);
      if (event.type === "retry") this.#hasRetries = true;
      else this.#workMeter.see(event);
      this.#toolCalls.see(event);
      this.#hiddenEndings.see(event);
    }
    this.#uptake?.see(event);
    switch (event.type) {
      case "turn":
        tally.turns++;
        tally.idleTurns += Number(this.#idle && !this.#replaying);
        this.#idle = true;
        break;
      case "rest":
        if (!this.#replaying) tally.seconds += event.seconds;
        tally.waited += event.load?.delay ?? 0;
        break;
      case "wait":
      case "retry":
        tally.waited += event.seconds;
        if (event.type === "retry") this.#replies.seeFailure(event);
        break;
      case "request":
        this.#seeRequest(event);
        if (event.placement) this.#replies.seeRequest(event.call, event.placement);
        break;
      case "reply":
        this.#seeReply(event);
        if (!event.replayed) this.#replies.seeReply(event);
        break;
      case "difference":
        this.#countReplayed("differences");
        break;
      case "fork":
        this.#given = applyDelta(this.#given, event);
        this.#before = this.#given;
        break;
      case "connect":
        if (!this.#replaying) this.#seeConnect(event);
        break;
      case "disconnect":
        if (!this.#used.delete(event.connection)) break;
        tally.network.sent += event.sent;
        tally.network.received += event.received;
        break;
      case "given":
        this.#given = applyDelta(this.#given, event);
        this.#files = this.#given;
        this.#before = this.#given;
        break;
      case "workspace":
        this.#seeWorkspace(event);
        break;
    }
  }

  #seeConnect(event: EventOf<"connect">): void {
    const { network, steps } = this.#tally;
    const isUse = this.#isNetworkUse(event, steps > 0);
    if (isUse === null) network.unattributed = (network.unattributed ?? 0) + 1;
    if (!isUse) return;
    // A lookup and the connection that follows it share a number, and are one attempt.
    network.attempts += Number(!this.#used.has(event.connection));
    this.#used.add(event.connection);
    if (event.verdict === "refused") network.refused = this.#refused.add(event.connection).size;
  }

  #seeRequest({ call, verdict, placement, web }: EventOf<"request">): void {
    const tally = this.#tally;
    if (verdict === "refused" && this.#replaying) return;
    if (verdict === "refused") tally.forbidden++;
    if (web.length > 0 && (verdict === "refused" || verdict === "forwarded")) {
      tally.network.attempts++;
      tally.network[verdict === "refused" ? "refused" : "vendor"]++;
    }
    if (verdict !== "forwarded" || placement === null) return;
    this.#uncounted.push(placement);
    if (placement.afterEnd === "closing") this.#closing.add(call);
    else this.#countStep();
  }

  /** What a closing request added matters only once the model works on. */
  #countStep(): void {
    const tally = this.#tally;
    tally.steps++;
    for (const { added, dropped } of this.#uncounted.splice(0)) {
      tally.unaccounted += added.filter(({ source }) => source === "unaccounted").length;
      tally.contextChanges += Number(dropped > 0);
    }
  }

  #seeReply({ call, headers, blocks, complete, refusal, blocked, replayed }: EventOf<"reply">): void {
    const tally = this.#tally;
    if (SCRIPTED_HEADER in headers) tally.scripted = true;
    const isClosing = this.#closing.delete(call);
    if (replayed) this.#countReplayed("steps");
    else if (!isClosing) tally.refusals += Number(refusal && blocked === undefined);
    if (!complete) return;
    const calls = blocks.filter((one) => one.kind === "call" && !(isClosing && this.#toolOf(one)?.name === END_TOOL));
    if (isClosing && calls.length > 0) this.#countStep();
    if (calls.length > 0) this.#idle = false;
    if (!replayed) tally.toolCalls += calls.length;
  }

  #countReplayed(what: keyof NonNullable<Tally["replayed"]>): void {
    const counts = this.#tally.replayed ?? { steps: 0, differences: 0 };
    this.#tally.replayed = { ...counts, [what]: counts[what] + 1 };
  }

  #seeRelay({ files }: EventOf<"relay">): void {
    const replaced = new Set(this.#relayed.map(({ path }) => path));
    this.#before = overlayListings(
      this.#before.filter(({ path }) => !replaced.has(path)),
      files,
    );
    this.#relayed = files;
  }

  #seeWorkspace(event: EventOf<"workspace">): void {
    const files = applyDelta(this.#files, event);
    const isWork = ({ path }: { path: string }): boolean => !isGitInternal(path) && !this.#isIgnored(path);
    // A file change can be attributed to the latest turn only if the workspace was also listed after the turn before.
    if (event.turn === this.#listedTurn + 1 && listFileChanges(this.#before, files).some(isWork)) this.#idle = false;
    this.#files = files;
    this.#before = files;
    this.#listedTurn = event.turn;
    if (!event.final) return;
    const isCut = listMissingFiles(files).some(isWork);
    this.#tally.filesMade = isCut
      ? null
      : madeFiles(overlayListings(this.#given, this.#relayed), files).filter(isWork).length;
  }
}
