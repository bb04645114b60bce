// Bundles the small programs that the Kubernetes engine runs in pods with `node -e`.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

await build({
  absWorkingDir: fileURLToPath(new URL("../..", import.meta.url)),
  entryPoints: ["src/sandbox/kubernetes/inside/*.ts"],
  outdir: "dist/pod",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  format: "cjs",
});
