import type { Command } from "commander";
import type { Terminal } from "../terminal.ts";

export function viewCommand(_program: Command, _terminal: Terminal): void {}
