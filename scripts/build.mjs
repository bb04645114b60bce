// Compiles src/ into dist/, then runs each bundling step in scripts/bundles/.
// package.json calls this as `postprepare`, which a git install runs too: `prepare` makes npm warn on every install.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
for (const step of existsSync("scripts/bundles") ? readdirSync("scripts/bundles") : [])
  await import(`./bundles/${step}`);
if (existsSync("dist/cli/main.js")) chmodSync("dist/cli/main.js", 0o755);
