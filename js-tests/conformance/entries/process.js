// Node, Deno and Bun.
import { runSuite } from '../suite.js';

const settings = JSON.parse(globalThis.Deno?.args[0] ?? process.argv[2]);
console.log(JSON.stringify(await runSuite(settings)));
