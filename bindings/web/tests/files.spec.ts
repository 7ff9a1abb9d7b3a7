import { mkdirSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { complaint, project, run, test } from "./support.ts";

const WELCOME = ["apply", "bindings/web/page/welcome/welcome.rules"];
const blur = (): Buffer => run("spirv-as", ["--target-env", "vulkan1.0", "examples/blur/blur.spvasm", "-o", "-"]);

test("a dropped binary is rewritten, and spirv-val accepts the downloads", async ({ page, playground }) => {
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(bytes)], "blur.spv"));
      return transfer;
    },
    [...blur()],
  );
  await playground.rules.dispatchEvent("drop", { dataTransfer });
  await expect(playground.module).toContainText("%main");
  await page.getByLabel("Optimiser").check();

  const binary = await playground.download();
  run("spirv-val", ["--target-env", "vulkan1.0", "-"], binary);
  expect(binary).toEqual(run("rewrite", [...WELCOME, "-r", "builtin:opt", "-"], blur()));
  const text = await playground.download("Download assembly");
  const again = run("spirv-as", ["--target-env", "vulkan1.0", "--preserve-numeric-ids", "-", "-o", "-"], text);
  expect(again.subarray(20)).toEqual(binary.subarray(20));
});

test("a binary can be edited as text, and keeps its version", async ({ page, playground }) => {
  await playground.open("blur.spv", blur());
  await page.getByLabel("Target environment").selectOption("vulkan1.3");
  await playground.module.press("Control+End");
  await page.keyboard.insertText("; a comment");
  run("spirv-val", ["--target-env", "vulkan1.0", "-"], await playground.download());
});

test("files give the same however they were saved", async ({ playground }) => {
  const forWindows = (text: Buffer): Buffer =>
    Buffer.from(`\ufeff${text.toString().replaceAll("\n", "\r\n")}`, "utf16le");
  const [rules, module] = ["examples/remap_bindings/remap_bindings.rules", "examples/remap_bindings/shader.spvasm"];
  await playground.open("a.rules", forWindows(project(rules)));
  await playground.open("a.spvasm", forWindows(project(module)));
  expect(await playground.download()).toEqual(run("rewrite", ["apply", rules, module, "-o", "-"]));
  expect(await playground.download("Save")).toEqual(project(rules));
  await playground.open("swapped.spv", blur().swap32());
  expect(await playground.download()).toEqual(run("rewrite", ["apply", rules, "-"], blur().swap32()));
});

test("a file that isn't SPIR-V gets the command's error, and nothing is lost", async ({ page, playground }, {
  outputDir,
}) => {
  mkdirSync(outputDir, { recursive: true });
  const files = {
    "picture.png": project("docs/vkcube.png"),
    "blur.comp": project("examples/blur/blur.comp"),
    "empty.spv": Buffer.of(),
    "short.spv": blur().subarray(0, 1001),
  };
  for (const [name, contents] of Object.entries(files)) {
    writeFileSync(`${outputDir}/${name}`, contents);
    const printed = complaint(["apply", "builtin:opt", name], outputDir).replaceAll("`", "");
    const words = printed.replace(/\n *╰─▶/g, ":").replace(/×|help:/g, "");
    await playground.upload(name, contents);
    await expect(page.getByRole("alert").getByRole("paragraph")).toHaveText(words);
  }
  await playground.upload("vast.spv", Buffer.alloc(33 << 20));
  await expect(page.getByRole("alert")).toContainText("limit of 32 MiB");
  await expect(playground.diff).toContainText("divide_by_shifting");
});

test("assembly with an error opens, so that it can be mended", async ({ playground }) => {
  await playground.open("typo.spvasm", Buffer.from("; a\r\n; b\r\nOpCapability Shadre\r\n"));
  await expect(playground.module.locator(".cm-lintRange-error")).toHaveText("Shadre");
});

test("a pipeline is refused as a whole", async ({ page, playground }) => {
  await playground.pick("prune_varyings");
  await playground.write(playground.rules, 'check a: OpEntryPoint(Fragment, ..) => error "not this stage"');
  await expect(playground.report).toContainText("the stage last.spvasm has failed");
  await expect(playground.button("Download .spv")).toBeDisabled();
  await page.getByRole("tab", { name: "last.spvasm" }).click();
  await expect(playground.report).toContainText("a not this stage");
});
