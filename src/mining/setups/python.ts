// Proposes the commands for a Python project.
import { parse } from "smol-toml";
import { messageOf, refuse } from "../../base/errors.ts";
import { asFields } from "../../wire/json.ts";
import type { StudyFile } from "../files.ts";
import { roleOf } from "../paths.ts";
import type { Project, Setup } from "./types.ts";

/** The usual names for the extras, groups and requirements files that tests need. */
const FOR_TESTS = ["test", "tests", "testing", "dev"];
const REQUIREMENTS = /^(requirements[-_/](tests?|testing|dev)|(tests?|dev)[-_/]requirements|requirements)\.txt$/;
const TOOLS = "~/.local/share/python-tools";
/** The stand-ins have no Git tags from which a build could take the version. */
const PRETEND_VERSION = { SETUPTOOLS_SCM_PRETEND_VERSION: "0.0.0", PDM_BUILD_SCM_VERSION: "0.0.0" };
const VERSION_LINE = /^(__version__|VERSION|version)\s*(:[^=\n]+)?=\s*["'][^"'\n]*["']/gm;

export function proposeForPython(project: Project): Setup | null {
  if (!project.paths.some((path) => path.endsWith(".py"))) return null;
  const { install, env } = proposeInstall(project);
  const usesTags = ["pyproject.toml", "setup.py", "setup.cfg"].some((path) => /scm|vcs/.test(project.read(path) ?? ""));
  const options = '-q --continue-on-collection-errors --maxfail=0 --junitxml="$CHECK_JUNIT"';
  return {
    install,
    env: { PATH: "/workspace/.venv/bin:$HOME/.local/bin:$PATH", ...(usesTags && PRETEND_VERSION), ...env },
    runner: { plain: "pytest", command: `python -m pytest ${options} "$@"` },
    standIns: listStandIns(project),
  };
}

/** The project itself is installed as a link to the workspace, so that its commands and metadata exist. */
function proposeInstall(project: Project): Pick<Setup, "install" | "env"> {
  const { paths } = project;
  const settings = readPyproject(project);
  const forTests = (table: unknown): string[] => FOR_TESTS.filter((name) => name in asFields(table));
  const extras = forTests(asFields(settings.project)["optional-dependencies"]);
  const groups = forTests(settings["dependency-groups"]);
  const tool = (name: string): string =>
    `python3 -m venv ${TOOLS} && ${TOOLS}/bin/pip install ${name} && mkdir -p ~/.local/bin && ln -s ${TOOLS}/bin/${name} ~/.local/bin/`;
  if (paths.includes("uv.lock")) {
    const options = [...extras.map((name) => ` --extra ${name}`), ...groups.map((name) => ` --group ${name}`)];
    const sync = `uv sync --frozen --compile-bytecode --link-mode=copy${options.join("")}`;
    // Without this variable, `uv run` would ask the package index before each command.
    return { install: [tool("uv"), sync], env: { UV_NO_SYNC: "1" } };
  }
  const createEnvironment = "python3 -m venv --upgrade-deps .venv";
  if (paths.includes("poetry.lock")) {
    return { install: [tool("poetry"), createEnvironment, "poetry install --all-extras"], env: {} };
  }
  const isPackage = paths.includes("setup.py") || "project" in settings || "build-system" in settings;
  // `setup.py` and `setup.cfg` may declare extras too, and pip only warns about those that do not exist.
  const wanted = "project" in settings ? extras : FOR_TESTS;
  const items = [
    ...(isPackage ? [wanted.length > 0 ? `-e '.[${wanted.join(",")}]'` : "-e ."] : []),
    ...groups.map((name) => `--group ${name}`),
    ...paths.filter((path) => REQUIREMENTS.test(path)).map((path) => `-r ${path}`),
  ];
  const install = (...options: string[]): string => ["pip install", ...options, ...items, "pytest"].join(" ");
  // pip refuses the date if the index does not say when files were uploaded.
  const dated = `${install(`--uploaded-prior-to ${project.cutoff}`)} || ${install()}`;
  return { install: [createEnvironment, dated], env: {} };
}

function readPyproject({ read }: Project): Record<string, unknown> {
  try {
    return parse(read("pyproject.toml") ?? "");
  } catch (error) {
    return refuse(
      `The repository's pyproject.toml is not valid TOML. Fix it and commit the change.\n${messageOf(error)}`,
    );
  }
}

/** A build needs these files to exist. They hold nothing but the version, so that no task can get later code from them. */
function listStandIns({ paths, read }: Project): StudyFile[] {
  const texts = paths.filter((path) =>
    /^(readme|licen[cs]e|copying|changes|changelog|history|authors)[^/]*$/i.test(path),
  );
  const modules = paths.filter(
    (path) => /^((src|lib)\/)?(\w+\/(__init__|_*version_*|__about__)|\w+)\.py$/.test(path) && roleOf(path) === "source",
  );
  const stub = (path: string): string =>
    ['"""Stands in for the module during the install."""', ...(read(path)?.match(VERSION_LINE) ?? []), ""].join("\n");
  return [...texts.map((path) => ({ path, content: "" })), ...modules.map((path) => ({ path, content: stub(path) }))];
}
