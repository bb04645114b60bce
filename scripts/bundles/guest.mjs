// Bundles the guest into one file. A subject can read it, so comments and source paths are left out.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

await build({
  absWorkingDir: fileURLToPath(new URL("../..", import.meta.url)),
  entryPoints: ["src/sandbox/guest/main.ts"],
  outfile: "dist/guest.cjs",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  format: "cjs",
});
