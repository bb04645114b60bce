// Finds or builds the locked image, and derives from it the images that sandboxes run.
import { chmod, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { PInspectError } from "../../base/errors.ts";
import { writeFiles } from "../../base/extract.ts";
import { type FileEntry, modeOf, type StreamBlob } from "../../base/files.ts";
import { canonical, sha256 } from "../../base/hash.ts";
import { asGiven } from "../../base/listings.ts";
import { printable } from "../../base/text.ts";
import type { LockedSandbox, SandboxSettings } from "../../format/sandbox.ts";
import { GUEST, guestSource, RESOLV_CONF, UID, USER, WRITABLE } from "../environment.ts";
import { byDigest, DEFAULT_IMAGE, NODE_IMAGE } from "../image-names.ts";
import { mirror } from "../mirror.ts";
import { getSandboxFolders } from "../places.ts";
import { HOME, NODE, type Notify, PROGRAM, type ProgramFolder } from "../types.ts";
import { LOGIN_SCRIPT } from "../variables.ts";
import { type Client, type ClientResult, runClient } from "./client.ts";

const Image = z.object({
  Id: z.string().transform((id) => `sha256:${id.replace("sha256:", "")}`),
  RepoDigests: z.array(z.string()).nullish(),
  Architecture: z.string(),
  Config: z
    .object({
      Env: z.array(z.string()).nullish(),
      Volumes: z.record(z.string(), z.unknown()).nullish(),
      WorkingDir: z.string().nullish(),
      User: z.string().nullish(),
      Entrypoint: z.array(z.string()).nullish(),
    })
    .nullish(),
});
export type Image = z.infer<typeof Image>;

/** What is needed to build images: an engine, a folder for build contexts, and a callback for progress messages. */
export interface Builder {
  client: Client;
  scratch: string;
  notify: Notify;
  /** Gives the files of a build context. */
  streamBlob?: StreamBlob | undefined;
}

/** With a host in the name, a missing image is never looked for on a public registry. */
const REPOSITORY = "localhost/pinspect";

/** Needs only bash, so that it works on any distribution. Its arguments are the folders to create. */
const PREPARE = `set -e
PATH=$PATH:/usr/bin:/bin
/usr/bin/env -i ${NODE} --version
mkdir -p -- "$@"
rm "$0"
`;

/** Adds the sandbox's user, replacing any user in the image that has the same name or id. */
const ADD_USER = `replace() {
  local kept= name x id rest
  if [ -e $1 ]; then while IFS=: read -r name x id rest || [ -n "$name" ]; do
    [ "$name" = ${USER} ] || [ "$id" = ${UID} ] || kept+="$name:$x:$id:$rest"$'\\n'
  done <$1; fi
  echo "$kept$2" >$1
}
replace /etc/passwd ${USER}:x:${UID}:${UID}::${HOME}:/bin/bash
replace /etc/group ${USER}:x:${UID}:`;

/** Where Harbor's tasks expect to write. */
const LOGS = ["/logs/agent", "/logs/artifacts", "/logs/verifier"];

/**
 * Resolves the image or Dockerfile to a digest. The registry's digest is preferred, so that others can pull the image.
 */
export async function resolveImage(
  builder: Builder,
  settings: SandboxSettings,
): Promise<{ image: string | null; digest: string; found: Image }> {
  if (settings.dockerfile !== null) {
    const found = await buildUserDockerfile(builder, settings.dockerfile, settings.context);
    return { image: null, digest: found.Id, found };
  }
  const image = settings.image ?? DEFAULT_IMAGE;
  const found = await findOrPullImage(builder, image);
  for (const reference of found.RepoDigests ?? []) {
    const digest = reference.slice(reference.indexOf("@") + 1);
    if (await inspect(builder, byDigest(image, digest))) return { image, digest, found };
  }
  return { image, digest: found.Id, found };
}

/** Finds the image with the locked digest, even if its tag now points to another image. */
export async function lockedImage(builder: Builder, locked: LockedSandbox): Promise<Image> {
  const { image, dockerfile, context, digest } = locked;
  const missing = `${builder.client} does not have the locked image (${digest})`;
  const remedy = "Load that image, or lock the experiment again with --replace.";
  if (!digest || !/^sha256:[0-9a-f]{64}$/.test(digest)) throw new PInspectError("setup", `${missing}. ${remedy}`);
  const local = await inspect(builder, digest);
  if (local) return local;
  if (dockerfile === null)
    return findOrPullImage(builder, byDigest(image ?? DEFAULT_IMAGE, digest), `${missing}. ${remedy}`);
  const built = await buildUserDockerfile(builder, dockerfile, context);
  if (built.Id === digest) return built;
  throw new PInspectError("setup", `${missing}, and the Dockerfile now builds ${built.Id}. ${remedy}`);
}

/** Adds Node, the guest and the user to an image. Returns the name of the new image, which is cached. */
export async function runtimeImage(builder: Builder, base: Image, sandbox: LockedSandbox): Promise<string> {
  const guest = guestSource();
  const { workspace, home } = getSandboxFolders(sandbox);
  const folders = [PROGRAM, ...(sandbox.root ? [workspace, home, "/tmp", ...LOGS] : WRITABLE)];
  const prepare = sandbox.root ? PREPARE : PREPARE + ADD_USER;
  const from = `${REPOSITORY}/base:${base.Id.slice(7, 39)}`;
  const dockerfile = [
    `FROM ${NODE_IMAGE} AS node`,
    `FROM ${from}`,
    "USER 0:0",
    `COPY --from=node /usr/local/bin/node ${NODE}`,
    "COPY prepare /prepare",
    `RUN ${JSON.stringify(["/bin/bash", "-p", "/prepare", ...folders])}`,
    `COPY guest ${GUEST}`,
    `COPY login ${LOGIN_SCRIPT.path}`,
    // Docker covers this file with its own.
    "COPY resolv.conf /etc/resolv.conf",
  ].join("\n");
  const name = `${REPOSITORY}/runtime:${sha256(`${dockerfile}${prepare}${sha256(guest)}`).slice(0, 32)}`;
  if (await inspect(builder, name)) return name;
  await findOrPullImage(builder, NODE_IMAGE);
  builder.notify("Adding Node to the sandbox image (only this once)");
  await runClient(builder.client, ["tag", base.Id, from]);
  const { ok, lastLines } = await build(builder, ["--network=none", "--tag", name], dockerfile, async (context) => {
    await writeFile(join(context, "prepare"), prepare);
    for (const [file, content] of Object.entries({ guest, login: LOGIN_SCRIPT.text, "resolv.conf": RESOLV_CONF })) {
      await writeFile(join(context, file), content);
      await chmod(join(context, file), 0o644);
    }
  });
  if (ok) return name;
  throw new PInspectError(
    "setup",
    `This image cannot be made into a sandbox. It needs bash, coreutils, libstdc++ and glibc 2.28 or later, so Alpine and other musl images do not work; start from Debian or Ubuntu. ${builder.client} said:\n${lastLines}`,
  );
}

/**
 * Adds an agent program to a runtime image. Returns the name of the new image, which is cached by the program's key.
 */
export async function programImage(builder: Builder, runtime: string, program: ProgramFolder): Promise<string> {
  const name = `${REPOSITORY}/agent:${sha256(`${runtime} ${program.key}`).slice(0, 32)}`;
  if (await inspect(builder, name)) return name;
  builder.notify(`Adding ${program.key} to the sandbox image (only this once)`);
  const { ok, lastLines } = await build(
    builder,
    ["--tag", name],
    `FROM ${runtime}\nCOPY program ${PROGRAM}`,
    (context) => {
      return mirror(program.path, join(context, "program"));
    },
  );
  if (ok) return name;
  throw new PInspectError(
    "setup",
    `Cannot add ${program.key} to the image. Check that ${builder.client} has disk space. It said:\n${lastLines}`,
  );
}

async function inspect({ client }: Builder, name: string): Promise<Image | null> {
  const { ok, stdout } = await runClient(client, ["image", "inspect", "--", name]);
  return ok ? Image.parse(JSON.parse(stdout)[0]) : null;
}

async function findOrPullImage(builder: Builder, name: string, failureMessage?: string): Promise<Image> {
  // Podman would treat some other names as paths to read.
  if (!/^\w[\w.:/@-]*$/.test(name)) {
    throw new PInspectError(
      "input",
      `${JSON.stringify(name)} is not an image name. Write one such as ${DEFAULT_IMAGE}.`,
    );
  }
  const local = await inspect(builder, name);
  if (local) return local;
  builder.notify(`Pulling ${name}`);
  const { lastLines } = await runClient(builder.client, ["pull", "--quiet", name], Infinity);
  const pulled = await inspect(builder, name);
  if (pulled) return pulled;
  const advice = `Cannot pull ${name}. Check the name, your connection and \`${builder.client} login\`.`;
  throw new PInspectError("setup", `${failureMessage ?? advice} ${builder.client} said:\n${lastLines}`);
}

/** The build context contains only the locked files, so the build cannot see the user's other files. */
async function buildUserDockerfile(builder: Builder, dockerfile: string, files: FileEntry[] = []): Promise<Image> {
  const key = files.length > 0 ? canonical([dockerfile, files]) : dockerfile;
  const name = `${REPOSITORY}/dockerfile:${sha256(key).slice(0, 32)}`;
  const cached = await inspect(builder, name);
  if (cached) return cached;
  builder.notify("Building the sandbox's Dockerfile");
  const { lastLines } = await build(builder, ["--tag", name], dockerfile, (context) =>
    writeContext(builder, files, context),
  );
  const built = await inspect(builder, name);
  if (built) return built;
  const advice = files.length > 0 ? "" : " If it copies files, name their folder in `sandbox.context`.";
  throw new PInspectError(
    "setup",
    `The sandbox's Dockerfile does not build.${advice} ${builder.client} said:\n${lastLines}`,
  );
}

/** COPY keeps modes, so they must not depend on the umask. */
async function writeContext({ streamBlob }: Builder, files: FileEntry[], context: string): Promise<void> {
  if (files.length === 0) return;
  if (!streamBlob) throw new Error("the files of the build context are not available");
  const [lost] = writeFiles(asGiven(files), streamBlob, context).skipped;
  if (lost)
    throw new PInspectError("setup", printable(`Cannot copy ${lost.path} into the build context: ${lost.reason}.`));
  for (const entry of files) {
    if (entry.type === "folder") await chmod(join(context, entry.path), 0o755);
    if (entry.type === "file") await chmod(join(context, entry.path), modeOf(entry) & 0o755);
  }
}

async function build(
  builder: Builder,
  options: string[],
  dockerfile: string,
  fill: (context: string) => Promise<void>,
): Promise<ClientResult> {
  await mkdir(builder.scratch, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(builder.scratch, "build-"));
  const [file, context] = [join(folder, "Dockerfile"), join(folder, "context")];
  try {
    await mkdir(context);
    await writeFile(file, dockerfile);
    await fill(context);
    return await runClient(builder.client, ["build", "--force-rm", "--file", file, ...options, context], Infinity);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
