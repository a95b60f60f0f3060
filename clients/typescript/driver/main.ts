import { commands, disconnect, failed } from "./commands.js";

// Not readline, which also ends a line at U+2028, a character that JSON may hold.
async function* lines(): AsyncGenerator<string> {
  let unfinished = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    const parts = `${unfinished}${chunk}`.split("\n");
    unfinished = parts.pop() ?? "";
    yield* parts;
  }
  if (unfinished) yield unfinished;
}

for await (const line of lines()) {
  const { do: name, ...args } = JSON.parse(line);
  const command = commands[name];
  if (!command) throw new Error(`There is no command ${name}.`);
  console.log(JSON.stringify(await command(args as never).catch(failed)));
}
disconnect();
