import { deflateSync } from "node:zlib";
import { expect } from "@playwright/test";
import { Playground, project, run, test } from "./support.ts";

async function customise(playground: Playground): Promise<Buffer> {
  const { page } = playground;
  await playground.open(
    "blur.spv",
    run("spirv-as", ["--target-env", "vulkan1.0", "examples/blur/blur.spvasm", "-o", "-"]),
  );
  await playground.write(playground.rules, project("examples/remap_bindings/remap_bindings.rules").toString());
  await page.getByLabel("binding_offset").fill("7");
  await page.getByLabel("Optimiser").check();
  await page.getByLabel("Strict").check();
  await page.getByLabel("Target environment").selectOption("vulkan1.1");
  return playground.download();
}

async function expectCustomised(playground: Playground, result: Buffer): Promise<void> {
  expect(await playground.download()).toEqual(result);
  await expect(playground.page.getByLabel("binding_offset")).toHaveValue("7");
  await expect(playground.page.getByLabel("Strict")).toBeChecked();
  await expect(playground.page.getByLabel("Target environment")).toHaveValue("vulkan1.1");
}

test("a link holds the whole state", async ({ browser, page, playground }) => {
  const result = await customise(playground);
  await playground.button("Copy link").click();
  await expect(playground.button("Link copied")).toBeVisible();
  const other = new Playground(await browser.newPage());
  await other.page.goto(await page.evaluate(() => navigator.clipboard.readText()));
  await expectCustomised(other, result);

  // The address must not go on showing a state that is gone.
  await other.page.getByLabel("binding_offset").fill("8");
  await expect(other.page).not.toHaveURL(/#/);
  await other.page.close();
});

test("a reload, Back and a new visit lose nothing", async ({ context, page, playground }) => {
  const result = await customise(playground);
  await page.reload();
  await expectCustomised(playground, result);
  await playground.pick("strip_debug");
  await page.goBack();
  await expect(playground.file("blur.spv")).toBeVisible();
  await expectCustomised(playground, result);

  const visit = new Playground(await context.newPage());
  await visit.page.goto("./");
  await expectCustomised(visit, result);

  await playground.write(playground.rules, "// the last keystroke");
  await page.reload();
  await expect(playground.rules).toHaveText("// the last keystroke");
  const later = new Playground(await context.newPage());
  await later.page.goto("./");
  await expect(later.rules).toHaveText("// the last keystroke");
  await later.write(later.rules, "// another tab");
  await page.reload();
  await expect(playground.rules).toHaveText("// the last keystroke");
});

test("a damaged link says so", async ({ page, playground }) => {
  await playground.button("Copy link").click();
  await expect(playground.button("Link copied")).toBeVisible();
  const link = (bytes: Buffer): string => `./#1.${deflateSync(bytes).toString("base64url")}`;
  for (const damaged of [page.url().slice(0, -20), "./#2.abc", link(Buffer.of(0x80)), link(Buffer.alloc(100 << 20))]) {
    await page.goto(damaged);
    await expect(page.getByRole("alert")).toContainText("This link can't be read");
    await playground.button("Dismiss").click();
    await expect(playground.diff).toContainText("divide_by_shifting");
  }
});

test("a link of release 0.2 gives what it gave", async ({ page, playground }) => {
  await page.goto(`./${project("tests/released/0.2/link.txt").toString().trim()}`);
  await expect(playground.file("forms.rules")).toBeVisible();
  const expected = run("rewrite", ["apply", "/dev/null", "tests/released/0.2/output.spvasm", "-o", "-"]);
  expect(await playground.download()).toEqual(expected);
});
