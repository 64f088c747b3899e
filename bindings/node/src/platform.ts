import { readFileSync } from "node:fs";

/** This machine's name in the binaries' names, such as `linux-x64-gnu`. */
export function platformName(): string {
  const name = `${process.platform}-${process.arch}`;
  if (process.platform !== "linux") return name;
  return `${name}-${usesMusl() ? "musl" : "gnu"}`;
}

function usesMusl(): boolean {
  try {
    return readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-");
  } catch {
    // A sandbox may hide /proc, and glibc is the usual one.
    return false;
  }
}
