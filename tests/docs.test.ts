import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { marked } from "marked";
import { expect, test } from "vitest";

const root = fileURLToPath(new URL("..", import.meta.url));
const docs = readdirSync(join(root, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"));
const pages = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...docs.map((name) => `docs/${name}`)];

function tokensOf(markdown, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(markdown), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

const plain = (token) => token.tokens?.map(plain).join("") ?? token.text;

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(markdown) {
  const slugs = tokensOf(markdown, "heading").map((heading) =>
    plain(heading)
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, at) => {
    const earlier = slugs.slice(0, at).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

function brokenLinks(markdown, folder) {
  const links = tokensOf(markdown, "link", "image").map(({ href }) => href);
  return links.filter((link) => {
    if (URL.canParse(link)) return false;
    const [path, anchor] = link.split("#").map(decodeURIComponent);
    const target = resolve(folder, path);
    if (!existsSync(target)) return true;
    return anchor !== undefined && !anchorsOf(path ? readFileSync(target, "utf8") : markdown).includes(anchor);
  });
}

test("a missing file, image or anchor is found, in a table too", () => {
  const markdown = [
    "# What `lock` doesn't do",
    "# Twice\n# Twice",
    "[a](#what-lock-doesnt-do) [b](#twice-1) [c](docs) [d](https://example.org/#x) `[e](code.md)`",
    "[f](#twice-2) ![g](none.png)",
    "| x |\n|---|\n| [h](README.md#no-such-heading) |",
  ].join("\n\n");
  expect(brokenLinks(markdown, root)).toEqual(["#twice-2", "none.png", "README.md#no-such-heading"]);
});

test.each(pages)("the relative links of %s resolve", (page) => {
  const path = join(root, page);
  expect(brokenLinks(readFileSync(path, "utf8"), dirname(path))).toEqual([]);
});
