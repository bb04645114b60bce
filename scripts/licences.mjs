// The licences that must accompany the libraries inside a bundle.
import { readdirSync, readFileSync } from "node:fs";

/** `metafile` is esbuild's. Libraries that left no code in the output are left out. */
export function licencesOf(metafile) {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  const folders = inputs.flatMap(([path, { bytesInOutput }]) => {
    return (bytesInOutput > 0 && /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)) || [];
  });
  return [...new Set(folders)].sort().map(describeLicence).join("\n");
}

function describeLicence(folder) {
  const url = new URL(`../${folder}/`, import.meta.url);
  const { name, license } = JSON.parse(readFileSync(new URL("package.json", url)));
  const file = readdirSync(url).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} (${license})\n${file ? readFileSync(new URL(file, url), "utf8").replaceAll("\r", "") : ""}`;
}
