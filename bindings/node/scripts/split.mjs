// Lays out a release in npm/: a package for each snugfit.PLATFORM.node that is here, and a main package
// without binaries that depends on them optionally, so that npm installs only the one that fits.

import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { noticesIn } from "./notices.mjs";

const out = process.argv[2] ?? "npm";
const main = JSON.parse(readFileSync("package.json", "utf8"));
const { version, license, engines } = main;
const notices = noticesIn(".");

function write(manifest, files) {
  const directory = join(out, manifest.name);
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(directory, { recursive: true });
  for (const file of [...files, ...notices]) cpSync(file, join(directory, file), { recursive: true });
  writeFileSync(join(directory, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  console.log(directory);
}

const binaries = readdirSync(".").filter((file) => /^snugfit\..+\.node$/.test(file));
if (binaries.length === 0) throw new Error("there is no binary here; run `npm run build` first");

const optionalDependencies = {};
for (const binary of binaries) {
  const platform = binary.split(".")[1];
  const [os, cpu, abi] = platform.split("-");
  const libc = abi && [abi === "gnu" ? "glibc" : abi];
  const [name, description] = [`snugfit-${platform}`, `snugfit's binary for ${platform}.`];
  write({ name, version, description, license, engines, main: binary, os: [os], cpu: [cpu], libc }, [binary]);
  optionalDependencies[name] = version;
}
const unshipped = { scripts: undefined, devDependencies: undefined, prettier: undefined };
write({ ...main, ...unshipped, optionalDependencies }, ["dist", "README.md"]);
