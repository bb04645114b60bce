// Prepares an agent program's part of the home, at the start of a run and again before each new conversation.
import type { FileEntry } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { getSandboxFolders } from "../sandbox/places.ts";
import { HOME, type Sandbox } from "../sandbox/types.ts";
import { listEnabledPlugins, mergeFiles, parseSettings, readTexts } from "./own-settings.ts";
import type { Program, Setup } from "./types.ts";

/** If the user has a folder in the place of a link, the target's files are copied into it. Gemini CLI skips linked files. */
const LINK = `if [ -d "$1" ]; then [ ! -d "$2" ] || cp -RL -- "$2/." "$1"; else mkdir -p -- "\${1%/*}" && ln -sfn -- "$2" "$1"; fi`;
/** The most that is kept of the user's files for a new conversation, in MiB. */
const MAX_KEPT = 1024;

export interface ProgramHome {
  /** The setup, with what the user's settings add to it. */
  setup: Setup;
  /** Removes the program's state and the paths in `sessions`, and leaves the program as it first was. */
  reset(sessions: string[]): Promise<void>;
}

export async function prepareHome(program: Program, given: Setup, sandbox: Sandbox): Promise<ProgramHome> {
  // An arm that `amend` adds takes its agent from the locked arms, which had no home to keep.
  const agent = given.home ? { ...given.agent, keepsHome: true as const } : given.agent;
  const { setup, files } = await withOwnSettings(program, { ...given, agent }, sandbox);
  const { home } = getSandboxFolders(setup.sandbox);
  const { state = [], temporary, plugins } = program;
  const blobs = new Map<string, Buffer>();
  const keep = (content: Buffer): string => {
    const hash = sha256(content);
    blobs.set(hash, content);
    return hash;
  };
  const put = async (entries: FileEntry[]): Promise<void> => {
    if (entries.length > 0) await sandbox.put(HOME, entries, (hash) => [blobs.get(hash) ?? Buffer.alloc(0)]);
  };
  const shell = (script: string, args: string[]): Promise<unknown> =>
    sandbox.exec({ argv: ["bash", "-c", script, "bash", ...args], outputBytes: 0, seconds: 120 });
  const configure = async (): Promise<void> => {
    await put(
      Object.entries(files).map(([path, text]): FileEntry => {
        const content = Buffer.from(text);
        return { type: "file", path, sha256: keep(content), size: content.length, executable: false };
      }),
    );
    for (const [path, target] of Object.entries(program.links?.(setup) ?? {})) {
      if (setup.agent.keepsHome) await shell(LINK, [`${home}/${path}`, target]);
      else await put([{ type: "link", path, target }]);
    }
    // `lock` refuses a plug-in that is missing after this.
    if (plugins?.install && setup.plugins?.length) await shell(plugins.install, setup.plugins);
  };

  let own: FileEntry[] = [];
  if (setup.agent.keepsHome && setup.messages?.some(({ newConversation }) => newConversation)) {
    const keepPieces: Parameters<Sandbox["collect"]>[1] = async (pieces) => {
      const all: Uint8Array[] = [];
      for await (const piece of pieces) all.push(piece);
      return keep(Buffer.concat(all));
    };
    const listed = await sandbox.collect(HOME, keepPieces, { disk: MAX_KEPT, paths: state });
    own = listed.filter(({ type }) => type !== "skipped");
  }
  await configure();
  return {
    setup,
    async reset(sessions) {
      await removePaths(sandbox, [...state.map((path) => `${home}/${path}`), ...sessions], temporary);
      await put(own);
      await configure();
    },
  };
}

/** `home`, `install` and `setup` can all write settings, so they are read from the sandbox. */
async function withOwnSettings(
  program: Program,
  given: Setup,
  sandbox: Sandbox,
): Promise<{ setup: Setup; files: Record<string, string> }> {
  const { personal, definitions } = program;
  if (!given.agent.keepsHome || !personal) return { setup: given, files: program.files(given) };
  const ours = Object.keys(program.files(given)).map((path) => `~/${path}`);
  const read = given.agent.projectFiles ? (definitions?.files ?? []) : [];
  const texts = await readTexts(sandbox, given, [...new Set([...ours, ...read])]);
  const settings = read.map((path) => parseSettings(path, texts.get(path) ?? (path.endsWith(".toml") ? "" : "{}")));
  const setup = { ...given, plugins: listEnabledPlugins(program, settings) };
  return { setup, files: mergeFiles(program.files(setup), texts, personal) };
}

/** Deletes the paths, including read-only folders. */
async function removePaths(sandbox: Sandbox, paths: string[], patterns: string[] = []): Promise<void> {
  const script = `set -- "$@" ${patterns.join(" ")}; for path; do [ -L "$path" ] || chmod -R u+rwX -- "$path"; done 2>/dev/null; rm -rf -- "$@"`;
  const { code, stderr } = await sandbox.exec({
    argv: ["bash", "-c", script, "rm", ...paths],
    outputBytes: 1000,
    seconds: 60,
  });
  if (code !== 0) throw new Error(`the last conversation could not be removed: ${stderr.toString().trim()}`);
}
