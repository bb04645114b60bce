import { readFileSync } from "node:fs";
import { packagePath } from "../../base/package.ts";

/** The path of Node in its official image. */
const IMAGE_NODE = "/usr/local/bin/node";

/** The command that runs one of the programs in inside/. */
export function insideCommand(name: "program-server" | "init-volumes" | "probe", node = IMAGE_NODE): string[] {
  return [node, "-e", readFileSync(packagePath(`dist/pod/${name}.cjs`), "utf8")];
}
