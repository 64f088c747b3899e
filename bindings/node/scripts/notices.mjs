import { readdirSync } from "node:fs";

/** The licence files that go into each package. A release has one more than a clone. */
export function noticesIn(directory) {
  return readdirSync(directory).filter((file) => file.startsWith("LICENSE-") || file === "NOTICE.md");
}
