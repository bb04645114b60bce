// Splits shell text into the simple commands that it runs, so that a comment, a quoted message or a file's new contents
// are not mistaken for a command.
import { posix } from "node:path";
import { type Command, parse } from "unbash";

export interface SimpleCommand {
  /** The words without their quotes, and without redirections or leading variable assignments. */
  words: string[];
  /** The script file that the command stands in, or null. */
  file: string | null;
}

/** Returns the text of a file that a command names, or null. */
export type ReadScript = (path: string) => string | null;

const SHELLS = /^(ba|da|z|k)?sh$/;
const SHELL_SCRIPT = /^(?!#!)|^#![^\n]*\b(ba|da|z|k)?sh\b/;
const MAX_DEPTH = 5;

/** Follows `bash -c`, `eval`, a shell's here-document and the shell scripts that `readScript` finds. */
export function listCommands(text: string, readScript: ReadScript): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  const followed = new Set<string>();
  const add = (source: string, file: string | null, depth: number): void => {
    for (const node of depth < MAX_DEPTH ? commandNodes(source) : []) {
      const words = wordsOf(node);
      commands.push({ words, file });
      const { inline, path } = findNestedShell(words, node);
      if (inline !== undefined) add(inline, file, depth + 1);
      if (path === undefined || followed.has(path)) continue;
      followed.add(path);
      const script = readScript(path);
      if (script !== null && !script.includes("\0") && SHELL_SCRIPT.test(script)) add(script, path, depth + 1);
    }
  };
  add(text, null, 0);
  return commands;
}

/**
 * Whether the pattern matches from the start of one of the command's words. Quoted sentences, and whatever `echo` and
 * `printf` print, are only data, so a match cannot start in them.
 */
export function matchesCommand({ words }: SimpleCommand, { source, flags }: RegExp): boolean {
  const pattern = new RegExp(source, `${flags}y`);
  const [program = "", ...rest] = words;
  const line = [posix.basename(program), ...rest].join(" ");
  const matchesAt = (text: string, index: number): boolean => {
    pattern.lastIndex = index;
    return pattern.test(text);
  };
  if (matchesAt(line, 0) || matchesAt(words.join(" "), 0)) return true;
  if (program === "echo" || program === "printf") return false;
  let start = posix.basename(program).length + 1;
  return rest.some((word) => {
    const [first, name] = [start, start + word.lastIndexOf("/") + 1];
    start += word.length + 1;
    return !/\s/.test(word) && (matchesAt(line, first) || matchesAt(line, name));
  });
}

/** Serializing the tree visits every node, including those of command substitutions, which are parsed on demand. */
function commandNodes(source: string): Command[] {
  const nodes: Command[] = [];
  JSON.stringify(parse(source), (key, node) => {
    if (node?.type === "Command" && node.name) nodes.push(node);
    return key === "text" || (key === "value" && typeof node === "string") ? undefined : node;
  });
  return nodes;
}

function wordsOf({ name, suffix }: Command): string[] {
  const args = suffix.flatMap((one) => (one.type === "Word" ? one.value : one.type === "Assignment" ? one.text : []));
  return [name?.value ?? "", ...args];
}

/** A shell may be started through another program, as in `timeout 60 bash -c ...`. */
function findNestedShell(
  words: string[],
  { suffix }: Command,
): { inline?: string | undefined; path?: string | undefined } {
  const [program = ""] = words;
  if (program === "echo" || program === "printf") return {};
  if (program === "eval") return { inline: words.slice(1).join(" ") };
  if (program === "source" || program === ".") return { path: words[1] };
  const shell = words.findIndex((word) => SHELLS.test(posix.basename(word)));
  if (shell === -1) return program.includes("/") ? { path: program } : {};
  const rest = words.slice(shell + 1);
  const flag = rest.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word));
  if (flag !== -1) return { inline: rest[flag + 1] };
  const path = rest.find((word) => !word.startsWith("-"));
  const input = suffix.find((one) => one.type === "HereDoc" || one.type === "HereString");
  return path ? { path } : { inline: input?.type === "HereDoc" ? input.body.text : input?.target?.value };
}
