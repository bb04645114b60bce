// Bundles the command and the library, which start far sooner from a few files than from some 600. The package holds
// these and the types. The other compiled files serve the project's own scripts and tests.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licencesOf } from "../licences.mjs";

const root = new URL("../..", import.meta.url);
const { dependencies } = JSON.parse(readFileSync(new URL("package.json", root)));
/**
 * Libraries in `devDependencies` are inlined, and so are not installed with the package. `cli/text.ts` relies on that for
 * `string-width`. zod is inlined too, to start sooner, but it is installed because the package's types refer to it.
 */
const external = Object.keys(dependencies).filter((name) => name !== "zod");

const { metafile } = await build({
  absWorkingDir: fileURLToPath(root),
  entryPoints: ["src/cli/main.ts", "src/index.ts", "src/viewer/worker.ts"],
  outdir: "dist",
  allowOverwrite: true,
  // As deep as `base/package.ts`, which finds the package from its own place.
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  external,
  metafile: true,
  platform: "node",
  target: "node20",
  format: "esm",
  // For the dependencies that are CommonJS.
  banner: {
    js: 'import { createRequire as requireFor } from "node:module"; const require = requireFor(import.meta.url);',
  },
});
writeFileSync(new URL("dist/licences.txt", root), licencesOf(metafile));
