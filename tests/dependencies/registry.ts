// A loopback server that is both an npm registry and a Python index, with invented packages.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { zipSync } from "fflate";
import { create } from "tar";
import { cleanups } from "../support/cleanups.ts";
import { scratch } from "../support/study.ts";

export const TOKEN = "mirror-token-5c1e7a90";

function tarball(files) {
  const folder = scratch();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, "package", path)), { recursive: true });
    writeFileSync(join(folder, "package", path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return create({ cwd: folder, gzip: true, portable: true, sync: true }, ["package"]).read();
}

/** Every request needs the token. `env` is that of a user whose settings files name this mirror. */
export async function startRegistry() {
  const routes = new Map();
  const requests = [];
  const accepted = [`Bearer ${TOKEN}`, `Basic ${Buffer.from(`ann:${TOKEN}`).toString("base64")}`];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const [type, body] = routes.get(request.url) ?? [];
    if (!accepted.includes(request.headers.authorization)) response.writeHead(401).end();
    else response.writeHead(body ? 200 : 404, { "content-type": type ?? "text/plain" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanups.push(() => server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const home = scratch();
  writeFileSync(
    join(home, ".npmrc"),
    `registry=http://${host}/\n//${host}/:_authToken=\${MIRROR_TOKEN}\nprefix=/nowhere\n`,
  );
  mkdirSync(join(home, ".pip"));
  writeFileSync(join(home, ".pip/pip.conf"), `[global]\nindex-url = http://ann:${TOKEN}@${host}/simple/\n`);

  const publishNpm = (manifest, files = {}) => {
    const { name, version } = manifest;
    const bytes = tarball({ "package.json": JSON.stringify(manifest), ...files });
    const path = `/${name}/-/${name}-${version}.tgz`;
    const dist = { tarball: `http://${host}${path}`, shasum: createHash("sha1").update(bytes).digest("hex") };
    const listing = { name, "dist-tags": { latest: version }, versions: { [version]: { ...manifest, dist } } };
    routes
      .set(path, ["application/octet-stream", bytes])
      .set(`/${name}`, ["application/json", JSON.stringify(listing)]);
  };
  const publishWheel = (name, code, requires = []) => {
    const info = `${name}-1.0.dist-info`;
    const files = {
      [`${name}.py`]: code,
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n${requires.map((one) => `Requires-Dist: ${one}\n`).join("")}`,
      [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      [`${info}/RECORD`]: "",
    };
    const wheel = `${name}-1.0-py3-none-any.whl`;
    const bytes = zipSync(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])));
    routes
      .set(`/${wheel}`, ["application/zip", bytes])
      .set(`/simple/${name.replaceAll("_", "-")}/`, ["text/html", `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`]);
  };
  return { host, requests, env: { HOME: home, MIRROR_TOKEN: TOKEN }, publishNpm, publishWheel };
}
