// Bundles the viewer's browser app into one script and one style sheet, which every page holds inline.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("../..", import.meta.url));
const licences = ["preact", "marked", "diff"].map((name) => {
  return `/* ${name}\n${readFileSync(join(root, "node_modules", name, "LICENSE"), "utf8").replaceAll("\r", "")}*/`;
});

await build({
  absWorkingDir: root,
  entryPoints: [
    { in: "src/viewer/app/main.tsx", out: "app" },
    { in: "src/viewer/app/styles/index.css", out: "app" },
  ],
  outdir: "dist/viewer",
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox121", "safari17.5"],
  banner: { js: licences.join("\n") },
});

// After "<!--", which Markdown's patterns hold, an HTML parser takes "<script" for a tag even inside a script.
const script = join(root, "dist/viewer/app.js");
writeFileSync(script, readFileSync(script, "utf8").replaceAll("<script", "<\\x73cript"));
