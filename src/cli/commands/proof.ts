// The commands that let someone else check a record.
import type { Command } from "commander";
import type { VerifyOptions } from "../../audit/verify.ts";
import { jsonOption } from "../options.ts";
import { EXIT, type JsonFlag, type Terminal } from "../terminal.ts";

export function proofCommands(program: Command, terminal: Terminal): void {
  program
    .command("verify")
    .description("check the whole record offline and list every finding")
    .argument("<dir>", "the record")
    .option("--fingerprint <hash>", "the fingerprint that was published")
    .option("--seal <hash>", "a seal that was published")
    .addOption(jsonOption())
    .action(async (dir: string, flags: JsonFlag & VerifyOptions) => {
      const [{ verify }, { verifyLines }] = await Promise.all([
        import("../../audit/verify.ts"),
        import("../print/verify.ts"),
      ]);
      const verification = await verify(dir, flags);
      terminal.result(verification, flags, verifyLines);
      if (!verification.ok) process.exitCode = EXIT.failed;
    });
}
