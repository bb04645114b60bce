// Bundles the code of `verify` and `report` for a browser worker. The HTML report holds it, compressed.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { licencesOf } from "../licences.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));
const replacements = join(root, "src/viewer/app/checker/node");

/** Each Node module is replaced by the file of that name. A call of any other function ends the check. */
const nodeModules = {
  name: "node-modules",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: "node", sideEffects: false }));
    bundler.onLoad({ filter: /^node:/, namespace: "node" }, async ({ path }) => {
      const file = join(replacements, `${path.slice("node:".length)}.ts`);
      const replaced = existsSync(file) ? await listExports(file) : [];
      const lines = Object.keys(await import(path)).map((name, n) => {
        if (replaced.includes(name)) return `export { ${name} } from ${JSON.stringify(file)};`;
        return `function f${n}() { lacks("${path}.${name}"); } export { f${n} as ${name} };`;
      });
      return { contents: ['import { lacks } from "./lacks.ts";', ...lines].join("\n"), resolveDir: replacements };
    });
  },
};

/** Only one source file is imported for its effect, so the others are left out if their exports are not used. */
const pureSources = {
  name: "pure-sources",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.?\/.*\.tsx?$/ }, ({ path, resolveDir }) => {
      return { path: join(resolveDir, path), sideEffects: path.endsWith("/without-eval.ts") };
    });
    bundler.onResolve({ filter: /^dotenv$/ }, ({ path }) => ({ path, external: true, sideEffects: false }));
  },
};

async function listExports(file) {
  const { metafile } = await build({ entryPoints: [file], format: "esm", metafile: true, write: false });
  return Object.values(metafile.outputs)[0].exports;
}

const nodeFunctions = { Buffer: Object.keys(Buffer), buffer: Object.keys(Buffer.prototype), posix: Object.keys(posix) };
const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["src/viewer/app/checker/worker.ts"],
  inject: [join(replacements, "globals.ts")],
  define: { NODE_FUNCTIONS: JSON.stringify(JSON.stringify(nodeFunctions)) },
  plugins: [nodeModules, pureSources],
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox121", "safari17.5"],
  legalComments: "none",
  logOverride: { "empty-import-meta": "silent" },
  metafile: true,
  write: false,
});
const out = join(root, "dist/viewer/checker.js.gz");
mkdirSync(dirname(out), { recursive: true });
const licences = licencesOf(metafile).replaceAll("*/", "* /");
writeFileSync(out, gzipSync(`/*\n${licences}*/\n${outputFiles[0].text}`, { level: 9 }));
