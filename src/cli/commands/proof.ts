// The commands that let someone else check a record.
import type { Command } from "commander";
import type { AmendOptions } from "../../lock/amend.ts";
import type { PackOptions } from "../../share/pack.ts";
import type { VerifyOptions } from "../../verify/verify.ts";
import { jsonOption } from "../options.ts";
import { EXIT, type JsonFlag, type Terminal } from "../terminal.ts";
import { type RunFlags, runWithProgress, withRunFlags } from "./run.ts";

export function proofCommands(program: Command, terminal: Terminal): void {
  for (const add of [verifyCommand, packCommand, timestampCommand, amendCommand, rerunCommand, compareCommand]) {
    add(program, terminal);
  }
}

function verifyCommand(program: Command, terminal: Terminal): void {
  program
    .command("verify")
    .description("check the whole record offline, and say what it proves")
    .argument("<dir>", "the record")
    .option("--fingerprint <hash>", "check that the record's lock has this published fingerprint")
    .option("--seal <hash>", "check the record against this published seal")
    .option("--ca <file>", "root certificates of the timestamp authorities that you trust")
    .option("--parent <dir>", "the record that this record was forked from")
    .addOption(jsonOption())
    .action(async (dir: string, flags: JsonFlag & VerifyOptions) => {
      const [{ verify }, { verifyLines }] = await Promise.all([
        import("../../verify/verify.ts"),
        import("../print/verify.ts"),
      ]);
      const verification = await verify(dir, flags);
      terminal.result(verification, flags, verifyLines);
      if (!verification.ok) process.exitCode = EXIT.failed;
    });
}

function packCommand(program: Command, terminal: Terminal): void {
  program
    .command("pack")
    .description("pack a record into one zip file, which works with every command that only reads a record")
    .argument("<dir>", "the record")
    .option("--out <file>", "the zip file (default: DIR.zip)")
    .option("--replace", "overwrite the zip file if it exists")
    .addOption(jsonOption())
    .action(async (dir: string, flags: JsonFlag & PackOptions) => {
      const [{ pack }, { packLines }] = await Promise.all([import("../../share/pack.ts"), import("../print/proof.ts")]);
      terminal.result(await pack(dir, flags), flags, packLines);
    });
}

function timestampCommand(program: Command, terminal: Terminal): void {
  program
    .command("timestamp")
    .description("get a signed timestamp for an experiment's lock or a record's seal")
    .argument("<path>", "an experiment file or a record")
    .requiredOption("--authority <url>", "the URL of an RFC 3161 timestamp service, which receives only a hash")
    .addOption(jsonOption())
    .action(async (path: string, flags: JsonFlag & { authority: string }) => {
      const [{ timestamp }, { timestampLines }] = await Promise.all([
        import("../../share/timestamp.ts"),
        import("../print/proof.ts"),
      ]);
      const stamped = await timestamp(path, { ...flags, ...terminal.watch() });
      terminal.result(stamped, flags, () => timestampLines(stamped, path));
    });
}

function amendCommand(program: Command, terminal: Terminal): void {
  program
    .command("amend")
    .description("record a change to the measures, judges or analysis, add runs, or raise the budget")
    .argument("<dir>", "the record")
    .argument("<file>", "the edited experiment file")
    .requiredOption("--reason <text>", "the reason for the change, which is stored in the record")
    .addOption(jsonOption())
    .action(async (dir: string, file: string, flags: JsonFlag & AmendOptions) => {
      const [{ amend }, { amendmentLines }] = await Promise.all([
        import("../../lock/amend.ts"),
        import("../print/proof.ts"),
      ]);
      terminal.result(await amend(dir, file, { ...flags, ...terminal.watch() }), flags, (amendment) =>
        amendmentLines(amendment, dir, file),
      );
    });
}

function rerunCommand(program: Command, terminal: Terminal): void {
  const command = program
    .command("rerun")
    .description("run an experiment again, using only its record")
    .argument("<record>", "a record or a pack")
    .requiredOption(
      "--out <dir>",
      "a folder for the new record; give the original record's folder to resume that record",
    )
    .option("--fingerprint <hash>", "run only if the lock has this fingerprint")
    .option(
      "--trust",
      "let the lock use its own API addresses, network hosts, install commands and Dockerfile; run without --trust to list them",
    );
  withRunFlags(command).action(async (record: string, flags: RunFlags & { out: string }) => {
    const { rerun } = await import("../../run/rerun.ts");
    await runWithProgress(flags, terminal, (options) => rerun(record, options));
  });
}

function compareCommand(program: Command, terminal: Terminal): void {
  program
    .command("compare")
    .description("show two records side by side, such as a study and its rerun")
    .argument("<a>", "the first record")
    .argument("<b>", "the second record")
    .addOption(jsonOption())
    .action(async (a: string, b: string, flags: JsonFlag) => {
      const [{ compare }, { compareLines }] = await Promise.all([
        import("../../share/compare.ts"),
        import("../print/compare.ts"),
      ]);
      terminal.result(await compare(a, b), flags, compareLines);
    });
}
