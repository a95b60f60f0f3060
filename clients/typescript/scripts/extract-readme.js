// Writes each code block of the README to a file named after its section, such as quick-start-1.ts.
// Usage: extract-readme.js FOLDER
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const GIVEN_CLIENT = 'declare const client: import("rearview-client").RearviewClient;\n';

const [folder] = process.argv.slice(2);
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });

const readme = readFileSync(new URL("../README.md", import.meta.url), "utf8");
for (const section of readme.split(/^## /m)) {
  const name = section.split("\n")[0].toLowerCase().replaceAll(" ", "-");
  const blocks = [...section.matchAll(/^```(\w+)\n(.*?)^```/gms)];
  for (const [index, [, language, code]] of blocks.entries()) {
    const preamble = language === "ts" && !code.includes("const client") ? GIVEN_CLIENT : "";
    writeFileSync(join(folder, `${name}-${index + 1}.${language}`), preamble + code);
  }
}
