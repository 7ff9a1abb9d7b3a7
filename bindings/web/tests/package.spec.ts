// The npm package, installed from its archive as a user would.

import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { build, preview } from "vite";
import { PROJECT, project, run } from "./support.ts";

const WEB = join(PROJECT, "bindings/web");
let folder: string;

test.describe.configure({ mode: "default" });

test.beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), "rewrite-"));
  const archive = run("npm", ["pack", "--silent", "--pack-destination", folder], "", WEB).toString().trim();
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  run("npm", ["install", "--offline", "--no-audit", `./${archive}`], "", folder);
  symlinkSync(join(PROJECT, "examples"), join(folder, "examples"));
});

test.afterAll(() => rmSync(folder, { recursive: true }));

function node(script: string): Buffer {
  return run("node", ["--input-type=module"], script, folder);
}

test("it has the version of the command", () => {
  const { version } = JSON.parse(readFileSync(join(folder, "node_modules/spirv-rewrite/package.json"), "utf8")) as {
    version: string;
  };
  expect(run("rewrite", ["--version"]).toString()).toBe(`rewrite ${version}\n`);
});

test("the examples of its page print what is shown", () => {
  const examples = [
    ...project("docs/javascript.md")
      .toString()
      .matchAll(/```js\n(.*?)```\s*```text\n(.*?)```/gs),
  ];
  expect(examples.length).toBeGreaterThan(0);
  for (const [, script = "", shown] of examples) expect(node(script).toString()).toBe(shown);
});

test("the program of release 0.2 has the right types, and gives what it gave", () => {
  cpSync(join(PROJECT, "tests/released/0.2"), folder, { recursive: true });
  const flags = [
    "--strict",
    "--module",
    "nodenext",
    "--types",
    "node",
    "--typeRoots",
    join(WEB, "node_modules/@types"),
  ];
  run(join(WEB, "node_modules/.bin/tsc"), [...flags, "program.mts"], "", folder);
  expect(run("node", ["program.mjs"], "", folder)).toEqual(
    run("rewrite", ["apply", "/dev/null", "output.spvasm", "-o", "-"], "", folder),
  );
});

test("values reach the rules as they are, or are refused", () => {
  const script = String.raw`
    import assert from "node:assert/strict";
    import { readFileSync } from "node:fs";
    import { RuleSet } from "spirv-rewrite";
    const text = "option a: list = [] option b: table = [] record seen(a: any, b: any)" +
      " rule r: OpMemoryModel => { seen(a, b[[1, 2]]); }";
    const [rules, shader] = [new RuleSet({ name: "a.rules", text }), readFileSync("examples/blur/blur.spvasm")];
    const a = [true, -3, 0.5, -0, 2n ** 64n - 1n, 'a "{b}" \\'];
    assert.deepEqual(rules.apply(shader, { options: { a, b: new Map([[[1, 2], 7]]) } }).records[0].fields, { a, b: 7 });
    const { module } = rules.apply(shader);
    const shifted = new Uint32Array([0, ...new Uint32Array(module.buffer)]).subarray(1);
    assert.deepEqual(rules.apply(shifted).module, module);
    for (const settings of [{ a: 1 }, { only: [] }, { options: { b: { 1: 2 } } }, { options: new Map() }, { options: { a: undefined } }]) {
      assert.throws(() => rules.apply(shader, settings), TypeError);
    }
    a.push(a);
    assert.throws(() => rules.apply(shader, { options: { a } }), RangeError);
    assert.throws(() => rules.apply([1, 2]), TypeError);
    assert.throws(() => rules.apply(shader, { options: { c: 1 } }), { kind: "options" });
    assert.throws(() => new RuleSet("my.rules"), /WebAssembly has no disk/);
    console.log("all hold");`;
  expect(node(script).toString()).toBe("all hold\n");
});

test("a seed makes the same choices as in the command", () => {
  const mutations = readdirSync(join(PROJECT, "rules/fuzz")).filter((it) =>
    /^(make_vector_op|set_memory).*(?<!test).rules$/.test(it),
  );
  const paths = mutations.map((it) => `builtin:fuzz/${it}`);
  expect(paths).toHaveLength(2);
  const script = `
    import { readFileSync } from "node:fs";
    import { RuleSet } from "spirv-rewrite";
    const rules = new RuleSet(${JSON.stringify(paths)}, { seed: 7 });
    process.stdout.write(rules.apply(readFileSync("examples/blur/blur.spvasm")).module);`;
  const words = ["apply", ...paths.join(" -r ").split(" "), "--seed", "7", "examples/blur/blur.spvasm", "-o", "-"];
  expect(node(script)).toEqual(run("rewrite", words));
});

test("a bundler takes it into a browser", async ({ page }) => {
  const script = `
    import { RuleSet } from "spirv-rewrite";
    import shader from "./examples/blur/blur.spvasm?raw";
    document.title = new RuleSet("builtin:opt").apply(shader).module.join();`;
  writeFileSync(join(folder, "main.js"), script);
  writeFileSync(join(folder, "index.html"), '<script type="module" src="./main.js"></script>');
  const config = {
    root: folder,
    configFile: false,
    logLevel: "error",
    preview: { host: "127.0.0.1", port: 0 },
  } as const;
  await build(config);
  const server = await preview(config);
  await page.goto(server.resolvedUrls?.local[0] ?? "");
  await expect(page).toHaveTitle(
    run("rewrite", ["apply", "builtin:opt", "examples/blur/blur.spvasm", "-o", "-"]).join(),
  );
  await server.close();
});
