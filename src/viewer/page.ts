// The HTML document that both the server and the HTML report use.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { packagePath } from "../base/package.ts";

export interface HtmlShell {
  /** The Content-Security-Policy. It allows only the page's own script and style, and requests to its own server. */
  policy: string;
  /** Embedded resources go between `head` and `tail`. */
  head: string;
  tail: string;
}

export function buildHtmlShell(form: "server" | "file"): HtmlShell {
  const script = readFileSync(packagePath("dist/viewer/app.js"), "utf8");
  const style = readFileSync(packagePath("dist/viewer/app.css"), "utf8");
  const policy = [
    "default-src 'none'",
    `script-src ${hashSource(script)}`,
    `style-src ${hashSource(style)}`,
    `connect-src ${form === "server" ? "'self'" : "'none'"}`,
    // The file checks a pack in a worker, which inherits this policy and so cannot reach the network either.
    ...(form === "file" ? ["worker-src blob:"] : []),
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    `trusted-types ${form === "file" ? "pack-checker" : "'none'"}`,
  ].join("; ");
  const head = `<!doctype html>
<html lang="en" data-form="${form}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>PInspect</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>These pages need JavaScript. "pinspect report" prints the same results as text.</noscript>
<div id="app"></div>
`;
  return { policy, head, tail: `<script>${script}</script>\n</body>\n</html>\n` };
}

function hashSource(inline: string): string {
  return `'sha256-${createHash("sha256").update(inline).digest("base64")}'`;
}
