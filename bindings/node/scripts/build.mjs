// Builds the addon for this machine, in the Cargo profile that the argument names, and puts it in the package.

import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";

import { platformName } from "../dist/platform.js";
import { noticesIn } from "./notices.mjs";

const profile = process.argv[2] ?? "release";
// A build for tests takes the targets of `cargo test --workspace`, so that it reuses that build.
const targets = profile === "dev" ? ["--workspace", "--all-targets"] : [];
const messages = execFileSync(
  "cargo",
  ["build", "--locked", ...targets, "--profile", profile, "--message-format", "json-render-diagnostics"],
  { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], maxBuffer: Infinity },
);
const library = messages
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .filter((message) => message.target?.name === "snugfit_node" && !message.profile.test)
  .flatMap((message) => message.filenames ?? [])
  .find((file) => /\.(so|dylib|dll)$/.test(file));

const binary = `snugfit.${platformName()}.node`;
// Writing over a binary would crash any process that has it loaded.
rmSync(binary, { force: true });
copyFileSync(library, binary);
for (const notice of noticesIn("../..")) copyFileSync(`../../${notice}`, notice);
