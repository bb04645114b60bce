// Follows which of its instruction files, skills and MCP servers a participant uses.
import type { Event } from "../format/events.ts";
import type { Scaffold } from "../format/scaffold.ts";
import type { Tally } from "../format/tally.ts";
import { serverOf } from "../format/tools.ts";
import { flattenCalls, isSameTool } from "./flat-calls.ts";
import { LoadedFiles, linesOfBody } from "./loaded-files.ts";

/** What a participant with this scaffold could use. */
export function listOffered({ projectFiles, tools }: Scaffold): NonNullable<Tally["used"]> {
  return {
    files: projectFiles.filter(({ text }) => linesOfBody(text).length > 0).map(({ path }) => path),
    servers: [...new Set(tools.flatMap(({ name }) => serverOf(name) ?? []))],
  };
}

export class Uptake {
  readonly #scaffold: Scaffold;
  readonly #files: LoadedFiles;
  readonly #offeredServers: Set<string | null>;
  readonly #servers = new Set<string>();

  constructor(scaffold: Scaffold) {
    this.#scaffold = scaffold;
    this.#files = new LoadedFiles(scaffold.projectFiles, scaffold.commands);
    this.#offeredServers = new Set(scaffold.tools.flatMap(({ name }) => serverOf(name) ?? []));
  }

  get tally(): Pick<Tally, "used"> {
    if (this.#scaffold.projectFiles.length + this.#offeredServers.size === 0) return {};
    return { used: { files: this.#files.loaded, servers: [...this.#servers] } };
  }

  /** Call this with each of the participant's own events. */
  see(event: Event): void {
    if (event.type === "request" && event.placement) this.#files.see(event.placement);
    if (event.type !== "reply" || !event.complete || event.replayed) return;
    if (this.#offeredServers.size === 0) return;
    const { tools } = this.#scaffold;
    const calls = event.blocks.flatMap(({ kind, name = "", text }) => (kind === "call" ? { name, input: text } : []));
    for (const { name, script } of flattenCalls(calls)) {
      const tool = tools.find(({ listed }) => (script === undefined ? listed === name : isSameTool(listed, name)));
      const server = tool ? serverOf(tool.name) : null;
      if (server !== null) this.#servers.add(server);
    }
  }
}
