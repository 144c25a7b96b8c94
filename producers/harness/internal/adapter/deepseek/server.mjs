// A dsh plugin that starts the SDK's JSON-RPC server. That package is not among those that dsh
// can load by name, and only the running program knows where it is installed.
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const sdk = "@deepseek-ai/dsh-sdk-jsonrpc-server";
let path;
try {
  path = createRequire(realpathSync(process.argv[1])).resolve(sdk);
} catch {
  console.error(`${sdk} is not installed beside dsh; see docs/harnesses/deepseek.md in ebo`);
  process.exit(1);
}
const server = await import(pathToFileURL(path));

export const { name, inject, Config } = server;

// Left to itself the server would take a prompt while dsh is still loading its tools.
export function apply(ctx, config) {
  ctx.get("loader").await().then(() => server.apply(ctx, config));
}
