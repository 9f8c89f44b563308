// Does to a request what context-pruning plugins do, on the orders in a file that a test writes.
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const ordersIn = (directory) => {
  const file = `${directory}/orders-__POSITION__.json`;
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
};

const server = async ({ directory }) => {
  return {
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const { remove, tag } = ordersIn(directory);
      const isRead = (part) => part.tool === "read" && part.state.status === "completed";
      const reads = messages.flatMap(({ parts }) => parts.filter(isRead));
      const holder = messages.findIndex(({ parts }) => parts.includes(reads[0]));
      if (remove === "clear" && reads.length) reads[0].state.output = "[Output removed]";
      if (remove === "drop" && reads.length) messages.splice(holder, 1);
      if (tag) for (const part of reads) part.state.output += "\n<id>m0001</id>";
      if (remove === "copy" && reads.length) messages.splice(0, messages.length, ...structuredClone(messages).toSpliced(holder, 1));
    },
    "tool.execute.after": async () => {
      if (!ordersIn(directory).hang) return;
      writeFileSync(`${directory}/hanging`, "");
      await new Promise(() => {});
    },
  };
};

const setup = async (host) => {
  await host.session?.hook("context", (event) => {
    const { remove, tag } = ordersIn(host.location.directory);
    const reads = event.messages.flatMap(({ content }) => content.filter((part) => part.name === "read" && part.result));
    const without = (messages) => messages.filter(({ content }) => !content.some(({ id }) => id === reads[0].id));
    if (remove === "clear" && reads.length) reads[0].result.value = "[Output removed]";
    if (remove === "drop" && reads.length) event.messages = without(event.messages);
    if (tag) for (const part of reads) part.result.value += "\n<id>m0001</id>";
    if (remove === "copy" && reads.length) event.messages = without(structuredClone(event.messages));
  });
};

export default { id: "stand-in-__POSITION__", server, setup };
