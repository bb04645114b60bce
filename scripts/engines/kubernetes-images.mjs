// Fills the test cluster's registry. It has no way out, so a local Debian stands in for each public image.
// Usage: kubernetes-images.mjs ROOT_FILE_SYSTEM.tar
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { DEFAULT_IMAGE, NODE_IMAGE } from "../../dist/sandbox/image-names.js";

const REGISTRY = "http://127.0.0.1:5000/v2";
const OCI = "application/vnd.oci.image";

async function send(url, method, type, body) {
  const response = await fetch(url, { method, body, headers: { "content-type": type } });
  if (!response.ok) throw new Error(`${method} ${url}: ${await response.text()}`);
  return response;
}

async function upload(repository, mediaType, content) {
  const digest = `sha256:${hash("sha256", content)}`;
  const started = await send(`${REGISTRY}/${repository}/blobs/uploads/`, "POST", "text/plain");
  await send(`${started.headers.get("location")}&digest=${digest}`, "PUT", "application/octet-stream", content);
  return { mediaType, digest, size: content.length };
}

async function push(image, contents, command) {
  const [repository, tag] = image.replace("docker.io/", "").split(":");
  const layers = await Promise.all(contents.map((content) => upload(repository, `${OCI}.layer.v1.tar`, content)));
  const settings = {
    os: "linux",
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    config: { Cmd: command, Env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"] },
    rootfs: { type: "layers", diff_ids: layers.map(({ digest }) => digest) },
  };
  const config = await upload(repository, `${OCI}.config.v1+json`, Buffer.from(JSON.stringify(settings)));
  const mediaType = `${OCI}.manifest.v1+json`;
  const manifest = JSON.stringify({ schemaVersion: 2, mediaType, config, layers });
  await send(`${REGISTRY}/${repository}/manifests/${tag}`, "PUT", mediaType, manifest);
}

const debian = readFileSync(process.argv[2]);
const node = execFileSync(
  "tar",
  ["-c", "--transform", "s,.*,usr/local/bin/node,", "-C", dirname(process.execPath), basename(process.execPath)],
  { maxBuffer: 2 ** 30 },
);
await push("docker.io/library/pause:1", [debian], ["sleep", "infinity"]);
await push(DEFAULT_IMAGE, [debian], ["bash"]);
await push(NODE_IMAGE, [debian, node], ["node"]);
